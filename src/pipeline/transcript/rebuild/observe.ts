import { type ExecutionOptions, step } from '../../../core/options.ts';
import type { CommandOutput } from '../../../signature/command/criteria.ts';
import { linesIn } from '../../../signature/command/failures.ts';
import type { Capture } from '../../capture/capture.ts';
import { stageOf } from '../../capture/compose.ts';
import { conceal } from '../../capture/conceal.ts';
import { packagesFor } from '../../capture/language.ts';
import { stagedOutput } from '../../capture/run-staged.ts';
import { CUT } from '../read/shell/views.ts';

/** Runs a command whose output the transcript does not hold whole, through a runner. Undefined where a limit stopped it. */
export async function observe(given: Capture, options: ExecutionOptions): Promise<CommandOutput | undefined> {
  const packages = packagesFor(given, options.baseImage);
  const { capture } = await conceal(given, undefined, packages, options.scrub);
  const stage = await stageOf(capture, given.files, packages, options);
  step(options, 'Running the command, whose whole output is not in the transcript');
  return stagedOutput(capture, stage, options);
}

/** Whether our own run printed what a part of the agent's output shows. Times and the runtime's own frames differ. */
export function bearsOut(whole: CommandOutput, part: string): boolean {
  const linesOf = (output: CommandOutput): string[] =>
    linesIn(output)
      .map(({ message }) => message)
      .filter((line) => !line.includes('node:'))
      .map((line) => line.replace(/\S*\/(?=[^\s/]+)|(?<=duration_ms|Start at|Duration).*/g, ''));
  const ours = new Set(linesOf(whole));
  // A cut may fall inside the lines next to it.
  const rows = part.split('\n');
  const uncut = rows.filter((_, i) => !rows.slice(Math.max(0, i - 2), i + 3).some((row) => CUT.test(row)));
  const theirs = linesOf({ stdout: uncut.join('\n'), stderr: '' });
  return ours.has(theirs[0] ?? '') && theirs.filter((line) => ours.has(line)).length >= theirs.length * 0.8;
}
