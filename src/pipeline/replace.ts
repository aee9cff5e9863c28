// A result that would replace an earlier one is made elsewhere, and moves in only when it is complete and no worse.
import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { readTree, writeTree } from '../bundle/disk.ts';
import { kindOf } from '../bundle/kind.ts';
import { PATHS, WORKSPACE } from '../bundle/layout.ts';
import { ContentError, usageError } from '../core/errors.ts';
import type { ExecutionOptions } from '../core/options.ts';
import { withScratch } from '../core/scratch.ts';
import { publishFolder, update } from './emit/output.ts';
import type { Outcome } from './make.ts';
import type { RunResult } from './run-options.ts';
import { isWorse, standingIn, standingOf } from './standing.ts';

type Target = ExecutionOptions & { out: string };

/** For `--force`. `work` writes a whole run into the folder that it is given. */
export function replacingRun<Options extends Target, Result extends Outcome>(
  options: Options,
  work: (options: Options) => Promise<Result>,
): Promise<Result | RunResult> {
  const { out } = options;
  if ((kindOf(out) ?? 'refusal') === 'refusal') return work(options);
  return withScratch(async (scratch) => {
    const fresh = join(scratch, basename(resolve(out)));
    const result = await work({ ...options, out: fresh }).catch((error): RunResult => {
      if (!(error instanceof ContentError && kindOf(fresh))) throw error;
      return { outcome: 'rejected', out, problems: error.problems };
    });
    return unlessWorse(result, options, () => publishFolder(out, true, (to) => cp(fresh, to, { recursive: true })));
  });
}

/** For `--resume --patch`. `work` changes the bundle in the folder that it is given. */
export function replacingFix<Options extends Target>(
  options: Options,
  work: (options: Options) => Promise<RunResult>,
): Promise<RunResult> {
  const { out } = options;
  if (!existsSync(join(out, PATHS.patch)) || existsSync(join(out, WORKSPACE.state))) return work(options);
  return withScratch(async (scratch) => {
    const [before, copy] = [await readTree(out), join(scratch, basename(resolve(out)))];
    await writeTree(before, copy);
    const result = await work({ ...options, out: copy });
    return unlessWorse(result, options, async () => update(before, await readTree(copy), out));
  });
}

async function unlessWorse<Result extends Outcome>(
  result: Result,
  options: Target,
  replace: () => Promise<void>,
): Promise<Result> {
  const { out } = options;
  const standing = standingOf(result);
  const earlier = standing === 'a verified fix' ? standing : await standingIn(out, options);
  const kept = isWorse(standing, earlier) ? earlier : undefined;
  options.signal?.throwIfAborted();
  if (!kept) await replace();
  else if (promisesOutput(result))
    throw usageError(
      `${out} holds ${kept} and the new result does not, so it was left as it was.`,
      'Give -o a new folder, or delete this one first.',
    );
  return result === 'unfinished' ? result : Object.assign(result, { out }, kept && { kept });
}

/** Its exit code would tell a script to go on with the output, which is not this result. */
function promisesOutput(result: Outcome): boolean {
  if (result === 'unfinished') return true;
  return result.outcome === 'bundle' && ['VERIFIED_REPRO_ONLY', 'FAILED_NO_PATCH'].includes(result.verdict.result);
}
