import { z } from 'zod';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { MISSING_KINDS } from '../../bundle/refusal.ts';
import type { Tree } from '../../bundle/tree.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { formatJson } from '../../core/json.ts';
import { notice } from '../../core/options.ts';
import { remove } from '../../core/paths.ts';
import { proseWithCode } from '../../core/text.ts';
import { replyToRefusal, saveReply } from '../emit/reply.ts';
import { composeRefusal } from '../refuse.ts';
import { resumeBundle } from '../resume.ts';
import type { RunResult } from '../run-options.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import type { Desk } from './desk.ts';
import { readDraftJson } from './stage.ts';
import { DRAFT } from './workspace.ts';

const sentence = z.string().trim().min(1).max(1000);
const refusalSchema = z.object({
  missing: z
    .array(
      z.strictObject({ kind: z.enum(MISSING_KINDS), why: sentence, how_to_collect: sentence.transform(proseWithCode) }),
    )
    .min(1)
    .max(12),
  hypotheses: z.array(sentence).max(12).default([]),
});
const noFixSchema = z.object({ why: sentence });

/** Ends the job as the author's `refusal.json` asks. */
export async function giveUp(desk: Desk, written: Tree): Promise<RunResult> {
  if (desk.state.stage === 'fix') {
    const { why } = await readDraftJson(written, DRAFT.refusal, noFixSchema);
    await desk.workspace.discard(DRAFT.refusal);
    return endWithoutFix(desk, `The author found no fix: ${why}`);
  }
  const { missing, hypotheses } = await readDraftJson(written, DRAFT.refusal, refusalSchema);
  await desk.workspace.discard(DRAFT.refusal);
  return refuse(
    desk,
    new Refused(...missing).suspecting([...new Set([...hypotheses, ...(desk.state.stopped?.hypotheses ?? [])])]),
  );
}

/** Ends the job once the attempts are used up. What `builtin` found stands. */
export function runOut(desk: Desk): Promise<RunResult> {
  const { stage, stopped } = desk.state;
  const why = `No attempt was accepted (--max-repairs ${desk.maxRepairs}). The last is in ${WORKSPACE.draft}, and --resume with a higher limit goes on.`;
  if (stage === 'fix') return endWithoutFix(desk, why);
  notice(desk.options, why);
  return refuse(desk, new Refused(...(stopped?.missing ?? [])).suspecting(stopped?.hypotheses ?? []));
}

async function endWithoutFix(desk: Desk, why: string): Promise<RunResult> {
  const { out } = desk.workspace;
  notice(desk.options, why);
  return { outcome: 'bundle', out, verdict: await resumeBundle(undefined, await desk.verifying(out)) };
}

/** An author's draft is kept. A judge has made nothing, so only the refusal is left, as with `builtin`. */
async function refuse(desk: Desk, refused: Refused): Promise<RunResult> {
  const { workspace, state, options } = desk;
  const refusal = composeRefusal(refused, await desk.evidence());
  await writeAtomically(workspace.at(PATHS.refusal), formatJson(refusal), 0o644);
  await saveReply(workspace.out, replyToRefusal(refusal), options);
  if (state.stage === 'judge') {
    await workspace.close();
    for (const folder of [PATHS.input, PATHS.repro, 'analysis']) await remove(workspace.at(folder));
  }
  return { outcome: 'refusal', out: workspace.out, refusal };
}
