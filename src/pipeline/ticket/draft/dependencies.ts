import type { Manifest } from '../../../bundle/manifest.ts';
import type { Tree } from '../../../bundle/tree.ts';
import { ContentError } from '../../../core/errors.ts';
import { type ExecutionOptions, notice, step } from '../../../core/options.ts';
import { collectArchives, collectRegistry } from '../gate/collect.ts';
import type { Sufficient } from '../gate/gate.ts';
import { Refused } from '../gate/refusal.ts';
import type { App } from './app.ts';
import type { Ledger } from './facts.ts';
import { recordBuilds, recordVersions } from './version-facts.ts';

const ORIGINS = {
  local: 'a local file or folder',
  git: 'git',
  url: 'an address',
  private_registry: 'a private registry',
};

export interface Dependencies {
  locked: Tree;
  privatePackages: NonNullable<Manifest['private_packages']>;
}

/** Locks and vendors the packages that the code imports, at the versions that the inputs state. */
export async function lockDependencies(
  evidence: Sufficient,
  app: App,
  runtimeVersion: string,
  ledger: Ledger,
  options: ExecutionOptions,
): Promise<Dependencies> {
  const { authoring, versionOf, versions, builds = [] } = evidence;
  const isGiven = (name: string): boolean => builds.some(({ provides }) => provides.includes(name));
  const programs = app.files.map(({ program }) => program);
  const imported = programs.flatMap(({ packages }) => packages).filter((name) => !isGiven(name));
  const requirements = Object.fromEntries([
    ...imported.sort().map((name) => [name, versionOf(name)?.version ?? '*']),
    ...builds.map(({ name, version }) => [name, version]),
  ]);
  const names = Object.keys(requirements);
  const pins = [...(versions?.locked ?? [])].filter(([name]) => !isGiven(name));
  const foreign = (name: string): string[] => {
    const { origin, file, line } = versions?.foreign(name) ?? {};
    return origin && !isGiven(name) ? [`${name} is installed from ${ORIGINS[origin]} (${file}:${line}).`] : [];
  };
  if (names.length > 0) step(options, `Locking and vendoring ${names.join(', ')}`);
  const undated = new Set<string>();
  let locked: Tree;
  try {
    locked = await authoring.lock(
      {
        requirements,
        builds,
        programs,
        runtimeVersion,
        stated: (name) => (isGiven(name) ? undefined : versionOf(name)?.version),
        pins: new Map(pins.map(([name, all]) => [name, all.map(({ version }) => version)])),
        asOf: versions?.date && { time: versions.date.time, undated },
      },
      options,
    );
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    const why = [...names.flatMap(foreign), error.message].join(' ');
    const own = names.filter((name) => foreign(name).length > 0);
    // A list of versions would say again what the inputs already do.
    if (own.length > 0) {
      notice(options, `Once you have an archive of ${own.join(' and ')}, name it with --with.`);
      throw new Refused({ kind: 'source_file', why, how_to_collect: collectArchives(own, authoring) });
    }
    const isStated = names.every((name) => authoring.isExact(requirements[name]));
    const how_to_collect = isStated ? collectRegistry(authoring) : authoring.collect.packages;
    throw new Refused({ kind: 'sdk_versions', why, how_to_collect });
  }
  const packages = await authoring.lockedPackages(locked);
  const chosen = packages.filter(({ name, isTop }) => !(isTop && isGiven(name)));
  recordVersions(evidence, { packages: chosen, imported: names, undated }, ledger, options);
  recordBuilds(evidence, packages, ledger);

  const held = [...new Set(packages.map(({ name }) => name))].filter(
    // To name an archive is to agree to its being shared.
    (name) => !builds.some((build) => build.name === name && build.archive),
  );
  const scoped = (await authoring.privateAmong?.(held, options)) ?? [];
  const privatePackages: Dependencies['privatePackages'] = [];
  for (const name of held) {
    const stated = versions?.foreign(name);
    if (stated?.origin) {
      ledger.observe('private_package', `${name} is from ${ORIGINS[stated.origin]}`, stated);
      ledger.infer(`${foreign(name)} The bundle holds your registry's package of that name, which may differ.`);
    }
    const origin = scoped.includes(name) ? 'private_registry' : stated?.origin;
    if (origin) privatePackages.push({ name, origin });
  }
  if (scoped.length > 0)
    notice(
      options,
      `From a private registry, and now in repro/vendor/: ${scoped.join(', ')}. Share the bundle with care.`,
    );
  return { locked, privatePackages };
}
