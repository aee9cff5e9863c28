// A bundle that does not verify may be our doing. This finds what a second try should do otherwise.
import type { Tree } from '../../../bundle/tree.ts';
import type { Verdict } from '../../../bundle/verdict.ts';
import { ContentError } from '../../../core/errors.ts';
import type { ExecutionOptions } from '../../../core/options.ts';
import type { CommandOutput } from '../../../signature/command/criteria.ts';
import type { Signature } from '../../../signature/failure.ts';
import type { Capture } from '../capture.ts';
import type { Stage } from '../compose.ts';
import { stagedOutput } from '../run-staged.ts';

/** One try, with the capture and the project after its fix as they are in the bundle. */
export interface Tried {
  capture: Capture;
  fixed?: Tree;
  signature: Signature;
  stage: Stage;
  verdict: Verdict;
}

/** It says why, and gives what to change. */
export type Remedy = (tried: Tried, options: ExecutionOptions) => Promise<Partial<Capture> | undefined>;

/** What the command prints in the runner, with these changes. Undefined where it does not run to its end. */
export async function outputWith(
  { capture, stage }: Tried,
  changes: Partial<Capture>,
  options: ExecutionOptions,
): Promise<CommandOutput | undefined> {
  return stagedOutput({ ...capture, ...changes }, stage, options).catch((error): undefined => {
    if (!(error instanceof ContentError)) throw error;
  });
}
