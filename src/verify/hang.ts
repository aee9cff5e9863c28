// No clock alone tells a hang from a slow machine. The patched code's own time, on this machine and now, does.
import type { Tree } from '../bundle/tree.ts';
import type { Guard } from '../bundle/verdict.ts';
import { HANG } from '../signature/trace.ts';
import type { ScenarioRun } from '../trials/scenario-runs.ts';
import { guardUnless } from './findings.ts';
import type { RunPhase } from './phases.ts';

/** A command hangs if it is still running after this many times as long as the patched one takes. */
export const HANG_MARGIN = 5;
/** A pause of the machine must not outlast the margin of a quick command. */
const SHORTEST_WAIT_MS = 5000;

/** How long to wait for a run that is not expected to end. */
export function patienceAfter(patched: ScenarioRun[]): number {
  return Math.max(SHORTEST_WAIT_MS, ...patched.map(({ durationMs }) => durationMs * HANG_MARGIN));
}

/** The unpatched command runs once more, after the patched runs, so that a load that has passed explains nothing. */
export async function hangGuard(run: RunPhase, tree: Tree, after: ScenarioRun[]): Promise<Guard> {
  const { runs } = await run({ tree, count: 1, timeoutMs: patienceAfter(after) });
  const hangs = runs[0]?.failure?.exception_type === HANG;
  const complaint =
    !hangs && `given longer, the unpatched command ${runs[0]?.ending ?? 'never ran'}, so it does not hang`;
  return guardUnless('never_ends', 'failed', complaint);
}
