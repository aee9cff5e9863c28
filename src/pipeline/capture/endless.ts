// A command that never ends has to be stopped. How soon is learned from the fixed code, which does end.
import type { Manifest } from '../../bundle/manifest.ts';
import { DEFAULT_RUN_LIMITS } from '../../core/limits.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { isHang } from '../../signature/command/judge.ts';
import { HANG_MARGIN } from '../../verify/hang.ts';
import type { Stage } from './compose.ts';
import type { Concealed } from './conceal.ts';
import { stillRunning } from './host/run.ts';
import { runStaged } from './run-staged.ts';

/** Enough for the tests to be reported. Where it is not, the verifier gives them the whole timeout. */
const LINGER_MARGIN = 3;

/** The bundle's limits. Throws where nothing tells a hang from a slow command. */
export async function limitsOf(
  { capture, fixed }: Concealed,
  stage: Stage,
  options: ExecutionOptions,
): Promise<Manifest['limits'] | undefined> {
  const { output, limits } = capture;
  if (!output.isStopped) return limits;
  const { timeoutMs: waitedMs = DEFAULT_RUN_LIMITS.timeoutMs } = options;
  if (fixed) step(options, 'The command did not end, so it is timed with the fix');
  const run = fixed && (await runStaged({ ...capture, files: fixed }, stage, options));
  const margin = isHang(output) ? HANG_MARGIN : LINGER_MARGIN;
  const stopMs = run && run.stopped !== 'timeout' ? run.durationMs * margin : Infinity;
  if (stopMs <= waitedMs) return { ...limits, stop_seconds: Math.ceil(stopMs / 1000) };
  if (isHang(output)) throw stillRunning(options);
  return limits;
}
