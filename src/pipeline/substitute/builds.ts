import type { Tree } from '../../bundle/tree.ts';
import { ContentError, FaultcaseError } from '../../core/errors.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import type { Authoring, Build } from '../../ecosystem/authoring.ts';
import { AUTHORINGS } from '../../ecosystem/authorings.ts';
import { readBuilds } from '../ticket/builds.ts';
import { relocked } from './lock.ts';

export type GivenBuilds = Map<Authoring, Build[]>;

/** What `--with` names, in each language in which it can be read. */
export async function readGivenBuilds(specs: string[], options: ExecutionOptions): Promise<GivenBuilds> {
  const understood = new Map(AUTHORINGS.map((authoring) => [authoring, [] as string[]]));
  for (const spec of specs) {
    const errors: FaultcaseError[] = [];
    for (const [authoring, known] of understood) {
      try {
        await readBuilds([spec], authoring, options);
        known.push(spec);
      } catch (error) {
        if (!(error instanceof FaultcaseError)) throw error;
        errors.push(error);
      }
    }
    const error = errors.at(/\.whl$/i.test(spec) ? -1 : 0);
    if (error && errors.length === understood.size) throw error;
  }
  const builds: GivenBuilds = new Map();
  for (const [authoring, known] of understood) builds.set(authoring, await readBuilds(known, authoring, options));
  return builds;
}

/** The lock files and `vendor/` with these builds. Throws `ContentError` where another version would still be loaded. */
export async function swapIn(
  lock: Tree,
  builds: Build[],
  authoring: Authoring,
  options: ExecutionOptions,
): Promise<Tree> {
  const others = async (repro: Tree): Promise<string[]> =>
    (await authoring.lockedPackages(repro)).flatMap(({ name, version }) =>
      builds.some((each) => each.name === name && !authoring.admits(each.version, version)) ? `${name} ${version}` : [],
    );
  if (builds.every(({ archive }) => !archive) && (await others(lock)).length === 0) return lock;
  step(options, `Locking and vendoring ${builds.map(({ name, version }) => `${name} ${version}`).join(', ')}`);
  const swapped = await relocked(lock, authoring.swapIn(lock, builds, options));
  ContentError.throwIfAny((await others(swapped)).map((release) => `another package keeps ${release}`));
  return swapped;
}
