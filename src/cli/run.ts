import { usageError } from '../core/errors.ts';
import { type RunResult, runPipeline } from '../pipeline/run.ts';
import { renderRun } from '../report/run-text.ts';
import { exitCodeOf } from '../verify/decide.ts';
import type { Action, Response } from './command.ts';
import { parseHints } from './hints.ts';
import { parsePick } from './pick.ts';
import { respondToQueue } from './queue.ts';

export const action: Action = async ({ args, flags, options }) => {
  const { out, patch, adapter = 'builtin', force, resume } = flags;
  if (typeof out !== 'string' || out === '') throw usageError('No output folder was given.', 'Add `-o FOLDER`.');
  if (adapter !== 'builtin') throw usageError(`There is no adapter "${adapter}".`, 'The one adapter is builtin.');
  const given = {
    ...options,
    ...parseHints(flags),
    out,
    patch: patch as string | undefined,
    pick: parsePick(flags.pick),
    force: force === true,
    resume: resume === true,
  };
  if (typeof flags.each !== 'string') return respondToRun(await runPipeline(args, given));
  if (args.length > 0) throw usageError('--each takes its tickets from its folder, so it cannot go with other inputs.');
  return respondToQueue(flags.each, given, (result) => respondToRun(result).exit);
};

export function respondToRun(result: RunResult): Response {
  const { outcome, out } = result;
  const text: Response['text'] = (paint) => renderRun(result, paint);
  if (outcome === 'refusal') return { exit: 3, json: { outcome, out, ...result.refusal }, text };
  if (outcome === 'rejected')
    return { exit: 1, json: { outcome, out, result: 'FAILED_STATIC', static_problems: result.problems }, text };
  const exit = result.verdict.result === 'FAILED_NO_PATCH' ? 5 : exitCodeOf(result.verdict);
  return { exit, json: { outcome, out, ...result.verdict }, text };
}
