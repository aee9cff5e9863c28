import { z } from 'zod';
import { WORKSPACE } from '../../bundle/layout.ts';
import { treeOf } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { readClaims } from './claims.ts';
import { readDraftJson, type Stage } from './stage.ts';
import { DRAFT } from './workspace.ts';

const judgementSchema = z.strictObject({
  sufficient: z.literal(true, `expected true. To abstain, write ${DRAFT.refusal} in its place`),
  why: z.string(),
});

/** Whether the inputs suffice. */
export const judge: Stage = {
  job: 'judge whether the inputs suffice',
  writes: [DRAFT.judgement, DRAFT.refusal],
  async accept(desk, draft) {
    const { why } = await readDraftJson(draft, DRAFT.judgement, judgementSchema);
    const { problems } = await readClaims(`${WORKSPACE.draft}${DRAFT.judgement}: why`, why, desk);
    ContentError.throwIfAny(problems);
    const { state, workspace } = desk;
    state.judgement = why;
    await workspace.discard(DRAFT.judgement);
    await workspace.begin('reproduce', treeOf(state.first_draft ?? {}));
    return undefined;
  },
};
