import { join } from 'node:path';
import { PATHS } from '../bundle/layout.ts';
import { isOurLimit } from '../bundle/refusal.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { acceptable } from '../bundle/verdict.ts';
import type { RunResult } from '../pipeline/run.ts';
import { renderDryRun, renderJudged, renderUsage, renderWaiting } from './adapter-text.ts';
import { commandLine, outcomeWord, type Paint, plain, shellWord } from './terminal.ts';
import { renderBentTests, renderTranscript } from './transcript-text.ts';
import { renderCause, renderVerdict } from './verdict-text.ts';

/** `place` are the flags that each suggested command must keep. */
export function renderRun(result: RunResult, place: string[], paint: Paint): string {
  if (result.outcome === 'dry_run') return renderDryRun(result, paint);
  const spent = result.adapter && renderUsage(result.adapter);
  const listed = result.transcript && renderTranscript(result.transcript, paint);
  return [...(listed ? [`${listed}\n`] : []), renderOutcome(result, place, paint), ...(spent ? [spent] : [])].join(
    '\n',
  );
}

function renderOutcome(result: Exclude<RunResult, { outcome: 'dry_run' }>, place: string[], paint: Paint): string {
  const command = (...words: string[]): string => commandLine([...words, ...place]);
  const resume = command('faultcase', 'run', '-o', result.out, '--resume');
  if (result.outcome === 'workspace') return renderWaiting(result, resume, paint);
  if (result.outcome === 'judged') return renderJudged(result, resume, paint);
  const out = shellWord(result.out);
  const addFix = `${resume} --patch FILE`;
  const watch = `See what it prints with: ${command('faultcase', 'replay', result.out)}`;
  const kept =
    result.kept &&
    `${out} holds ${result.kept}, so it was left as it was. To keep this result too, use another folder.`;
  if (result.outcome === 'refusal') {
    const { diagnosis, missing, recorder } = result.refusal;
    const headline = isOurLimit(missing)
      ? 'This is a limit of faultcase, not of the inputs.'
      : 'These inputs are not enough.';
    return [
      `${outcomeWord(paint, 'yellow', 'NOT REPRODUCIBLE')}  ${headline}`,
      ...missing.flatMap(({ kind, why, how_to_collect }) => [
        `  ${kind}: ${plain(why)}`,
        `    ${plain(how_to_collect)}`,
      ]),
      ...(diagnosis ? [plain(`Untested diagnosis, by ${diagnosis.by}: ${diagnosis.text}`)] : []),
      kept ??
        `The list is in ${shellWord(join(result.out, PATHS.refusal))}${result.captured ? '' : `, and a draft answer in ${PATHS.reply} beside it`}.`,
      ...(recorder && !kept
        ? [`It asks for a recording, so attach ${shellWord(join(result.out, recorder.file))} to it.`]
        : []),
    ].join('\n');
  }
  if (result.outcome === 'rejected') {
    return [
      `${outcomeWord(paint, 'red', 'FAILED_STATIC')}  ${result.problems.map(plain).join('\n  also     ')}`,
      kept ?? `The bundle in ${out} did not take the change. Mend it, then: ${addFix}`,
    ].join('\n');
  }
  const { verdict } = result;
  if (kept) {
    const accept = acceptable(verdict) ? [`Accept this fix in its place with: ${addFix} --accept`] : [];
    return [renderVerdict(verdict, paint), kept, ...accept].join('\n');
  }
  const next: Partial<Record<typeof verdict.result, string>> = {
    FAILED_NO_PATCH: `Add a fix with: ${addFix}`,
    FAILED_PRE: watch,
    FAILED_POST: `${watch} --patched\nTry another fix with: ${addFix}\nIf this one is right, the scenario asks too much: edit repro/failing_test.* or repro/fixture.json, and --resume.`,
    FAILED_VARIATION: `Try another fix with: ${addFix}`,
    FAILED_UNPROVEN: acceptable(verdict) ? `Accept it with: ${resume} --accept` : `Then: ${resume}`,
    ...(result.captured && {
      FAILED_PRE: `${watch}\nAdd what it lacks with --include, --env, --setup or --record.`,
      FAILED_POST: endsOtherwise(verdict)
        ? `${watch} --patched\nIf the command passes with this fix on your machine, the bundle lacks something: add it with --include, --env, --setup or --record, or raise the limit that stopped it.\nIf not, give the mended fix with: ${addFix}`
        : `Try another fix with: ${addFix}`,
    }),
    ...(result.transcript && {
      FAILED_PRE: `${watch}\nIf it lacks a file, add --repo with the project's folder.`,
      FAILED_STATIC: renderBentTests(result.transcript),
    }),
    INFRA_ERROR: `Verify it with: ${command('faultcase-verify', result.out)}`,
  };
  return [
    ...renderCause(result.cause, paint),
    renderVerdict(verdict, paint, verdict.result === 'FAILED_NO_PATCH' ? 'REPRODUCED' : undefined),
    `The bundle is in ${out === '.' ? 'this folder' : out}.${result.captured ? '' : ` A draft answer to the customer is in its ${PATHS.reply}.`}`,
    ...(next[verdict.result] ? [next[verdict.result]] : []),
  ].join('\n');
}

/** With the patch, a run fails in another way than before, which need not be the patch's doing. */
function endsOtherwise({ pre, post }: Verdict): boolean {
  return (
    post.length === 0 || post.some(({ reason, observed }) => reason && observed?.message !== pre[0]?.observed?.message)
  );
}
