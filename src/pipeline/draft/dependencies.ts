import type { Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import type { Sufficient } from '../gate/gate.ts';
import { Refused } from '../gate/refusal.ts';
import type { App } from './app.ts';
import type { Ledger } from './facts.ts';

/** Locks and vendors the packages that the code imports, at the versions that the inputs state. */
export async function lockDependencies(
  evidence: Sufficient,
  app: App,
  runtimeVersion: string,
  ledger: Ledger,
  options: ExecutionOptions,
): Promise<Tree> {
  const { authoring, versionOf } = evidence;
  const programs = app.files.map(({ program }) => program);
  const names = [...new Set(programs.flatMap(({ packages }) => packages))].sort();
  const requirements = Object.fromEntries(names.map((name) => [name, versionOf(name)?.version ?? '*']));
  if (names.length > 0) step(options, `Locking and vendoring ${names.join(', ')}`);
  let locked: Tree;
  try {
    locked = await authoring.lock(
      { requirements, programs, runtimeVersion, stated: (name) => versionOf(name)?.version },
      options,
    );
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw new Refused({ kind: 'sdk_versions', why: error.message, how_to_collect: authoring.collect.packages });
  }
  const unstated: string[] = [];
  for (const [name, version] of Object.entries(await authoring.lockedVersions(locked))) {
    const stated = versionOf(name);
    if (stated) ledger.observe('package', `${name} ${stated.version}`, stated);
    if (!stated && !names.includes(name)) unstated.push(`${name} ${version}`);
    else if (!stated) ledger.infer(`No input states the version of ${name}, so ${version} was taken.`);
    else if (stated.version === version || stated.version.endsWith(`==${version}`)) continue;
    else if (names.includes(name) || !authoring.isExact?.(stated.version))
      ledger.infer(`${name} is stated as ${stated.version}; ${version} is the newest that fits.`);
    else
      ledger.infer(
        `${name} is stated as ${stated.version}, which could not be had with the rest; ${version} was taken.`,
      );
  }
  if (unstated.length > 0)
    ledger.infer(`No input states the versions of these, so the newest that fit were taken: ${unstated.join(', ')}.`);
  return locked;
}
