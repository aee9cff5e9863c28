import { z } from 'zod';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { MISSING_KINDS, type Missing, type Refusal } from '../../bundle/refusal.ts';
import { readTextIfAny, type Tree } from '../../bundle/tree.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { notice } from '../../core/options.ts';
import { remove } from '../../core/paths.ts';
import { codeBlock, proseWithCode } from '../../core/text.ts';
import { replyToRefusal } from '../emit/refusal-reply.ts';
import { saveReply } from '../emit/reply.ts';
import { composeRefusal, refusalFiles } from '../refuse.ts';
import { resumeBundle } from '../resume.ts';
import type { RunResult } from '../run-options.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import { withoutCitations } from './claims.ts';
import type { Desk } from './desk.ts';
import { readDraftJson } from './stage.ts';
import { DRAFT } from './workspace.ts';

const LONGEST_DIAGNOSIS = 6000;
const sentence = z.string().trim().min(1).max(1000);
const refusalSchema = z.strictObject({
  missing: z
    .array(
      z.strictObject({ kind: z.enum(MISSING_KINDS), why: sentence, how_to_collect: sentence.transform(proseWithCode) }),
    )
    .max(12)
    .default([]),
  hypotheses: z.array(sentence).max(12).default([]),
  diagnosis: z.string().trim().min(1).max(LONGEST_DIAGNOSIS).optional(),
});
const noFixSchema = z.object({ why: sentence });

/** Ends the job as the author's `refusal.json` asks. */
export async function giveUp(desk: Desk, written: Tree): Promise<RunResult> {
  if (desk.state.stage === 'fix') {
    const { why } = await readDraftJson(written, DRAFT.refusal, noFixSchema);
    await desk.workspace.discard(DRAFT.refusal);
    return endWithoutFix(desk, `The author found no fix: ${why}`, why);
  }
  const { missing, hypotheses, diagnosis } = await readDraftJson(written, DRAFT.refusal, refusalSchema);
  const { stopped } = desk.state;
  await desk.workspace.discard(DRAFT.refusal);
  const refused = new Refused(...(missing.length > 0 ? missing : (stopped?.missing ?? [])));
  return refuse(
    desk,
    refused.suspecting([...new Set([...hypotheses, ...(stopped?.hypotheses ?? [])])]),
    diagnosis,
    missing,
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

async function endWithoutFix(desk: Desk, why: string, reason?: string): Promise<RunResult> {
  const { workspace, options, author } = desk;
  const { out } = workspace;
  notice(options, why);
  const draft: Tree = await workspace.readDraft().catch(() => new Map());
  const said = [await readTextIfAny(draft, DRAFT.analysis), reason].filter((text) => text?.trim());
  if (said.length > 0) {
    const quoted = codeBlock(desk.scrub(said.join('\n\n'), false).slice(0, 4 * LONGEST_DIAGNOSIS));
    const text = `# Untested diagnosis\n\nWritten by ${author}, who gave no fix that passed. No run has shown it to be right.\n\n${quoted}\n`;
    await writeAtomically(workspace.at(PATHS.diagnosis), text, 0o644);
    notice(options, `The author's diagnosis, which is untested, is in ${PATHS.diagnosis}.`);
  }
  return { outcome: 'bundle', out, verdict: await resumeBundle(undefined, await desk.verifying(out)) };
}

/** An author's draft is kept. A judge has made nothing, so only the refusal is left, as with `builtin`. */
async function refuse(
  desk: Desk,
  refused: Refused,
  diagnosis = desk.state.judgement,
  written: Missing[] = [],
): Promise<RunResult> {
  const { workspace, state, options } = desk;
  const text = diagnosis && withoutCitations(desk.scrub(diagnosis, false).slice(0, LONGEST_DIAGNOSIS));
  const refusal: Refusal = {
    ...composeRefusal(refused, await desk.evidence()),
    ...(text && { diagnosis: { by: desk.author, tested: false, text } }),
  };
  for (const [name, text] of Object.entries(await refusalFiles(refusal)))
    await writeAtomically(workspace.at(name), text, 0o644);
  await saveReply(workspace.out, replyToRefusal(refusal, written), options);
  if (state.stage === 'judge') {
    await workspace.close();
    for (const folder of [PATHS.input, PATHS.repro, 'analysis']) await remove(workspace.at(folder));
  }
  return { outcome: 'refusal', out: workspace.out, refusal };
}
