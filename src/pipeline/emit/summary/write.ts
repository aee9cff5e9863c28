import { join } from 'node:path';
import { CAUSE_HEADING } from '../../../bundle/cause.ts';
import { readTree } from '../../../bundle/disk.ts';
import { PATHS } from '../../../bundle/layout.ts';
import { readTextIfAny, sha256, type Tree } from '../../../bundle/tree.ts';
import type { Verdict } from '../../../bundle/verdict.ts';
import { writeAtomically } from '../../../core/atomic.ts';
import { type ExecutionOptions, notice } from '../../../core/options.ts';
import { listOf } from '../analysis.ts';
import { rewritten } from '../case.ts';
import { replyToFindings, STILL_WORKING, saveReply } from '../reply.ts';
import { readFindings } from './findings.ts';
import { type Summary, summarise } from './summary.ts';

const WRITTEN_HASH = 'analysis/summary.sha256';
const HEADINGS = [CAUSE_HEADING, 'Fix', 'What was tested', 'What is not certain'];
/** Those sections, or else the place for them. */
const SUMMARY = new RegExp(String.raw`(?:^## (?:${HEADINGS.join('|')})\n(?:(?!## ).*\n)*)+|^(?=## )`, 'm');

/** Brings `reply.md` and the start of the analysis up to date with this verdict. */
export async function writeSummary(out: string, verdict: Verdict, options: ExecutionOptions): Promise<void> {
  const bundle = await readTree(out);
  const findings = await readFindings(bundle, verdict, { ...options, out });
  if (!findings) {
    await saveReply(out, STILL_WORKING, options);
    // A broken machine disproves nothing.
    if (!verdict.error) await saveSections(out, bundle, '', options);
    return;
  }
  const summary = summarise(findings);
  await saveReply(out, replyToFindings(summary, findings, await readTextIfAny(bundle, PATHS.patch)), options);
  await saveSections(out, bundle, renderSections(summary), options);
}

function renderSections({ cause, fix, tested, guessed }: Summary): string {
  const bodies = [`${cause}\n`, `${fix}\n`, listOf(tested), listOf(guessed)];
  return bodies.map((body, at) => body && `## ${HEADINGS[at]}\n\n${body}\n`).join('');
}

/** Unless the user has edited those that are there. */
async function saveSections(out: string, bundle: Tree, sections: string, options: ExecutionOptions): Promise<void> {
  const analysis = await readTextIfAny(bundle, PATHS.analysis);
  const earlier = analysis && SUMMARY.exec(analysis)?.[0];
  if (!analysis || earlier === undefined || earlier === sections) return;
  if (earlier && sha256(earlier) !== (await readTextIfAny(bundle, WRITTEN_HASH))) {
    notice(options, `The start of ${PATHS.analysis} has your edits, so it was not brought up to date.`);
    return;
  }
  const files = await rewritten(
    bundle,
    PATHS.analysis,
    analysis.replace(SUMMARY, () => sections),
  );
  for (const [path, text] of Object.entries({ ...files, [WRITTEN_HASH]: sha256(sections) }))
    await writeAtomically(join(out, path), text, 0o644);
}
