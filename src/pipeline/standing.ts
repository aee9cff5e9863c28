// How much a result is worth, so that a worse one never replaces a better.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { kindOf } from '../bundle/kind.ts';
import { PATHS } from '../bundle/layout.ts';
import { readSavedVerdict } from '../bundle/read.ts';
import { sha256 } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { infrastructureError } from '../core/errors.ts';
import { type ExecutionOptions, step } from '../core/options.ts';
import { verifyBundle } from '../verify/verify.ts';
import type { Outcome } from './make.ts';
import { STANDINGS, type Standing } from './run-options.ts';

export function isWorse(one: Standing, other: Standing): boolean {
  return STANDINGS.indexOf(one) < STANDINGS.indexOf(other);
}

export function standingOf(result: Outcome): Standing {
  if (result === 'unfinished') return 'unfinished work';
  if (result.outcome === 'bundle') return standingOfVerdict(result.verdict);
  return result.outcome === 'rejected' ? 'a reproduction' : 'a refusal';
}

/** Of what an earlier run left in `out`. A fix that no saved verdict speaks of is verified to find out. */
export async function standingIn(out: string, options: ExecutionOptions): Promise<Standing> {
  if (kindOf(out) === 'workspace') return 'unfinished work';
  const patch = await readFile(join(out, PATHS.patch)).catch(() => undefined);
  const saved = await readSavedVerdict(out);
  if (!patch) return saved?.reproduced === false ? 'unfinished work' : 'a reproduction';
  if (saved?.patch_sha256 === sha256(patch)) return standingOfVerdict(saved);
  step(options, 'Verifying the earlier fix, before it is replaced');
  const own = { patch: undefined, reproOnly: false, baseImage: undefined, write: false };
  const verdict = await verifyBundle(out, { ...options, runner: options.runner ?? 'auto', ...own });
  if (verdict.error) throw infrastructureError(verdict.error.message, verdict.error.hint);
  return standingOfVerdict(verdict);
}

function standingOfVerdict({ result, reproduced }: Verdict): Standing {
  if (result === 'VERIFIED') return 'a verified fix';
  if (result === 'FAILED_UNPROVEN') return 'an unproven fix';
  return reproduced ? 'a reproduction' : 'unfinished work';
}
