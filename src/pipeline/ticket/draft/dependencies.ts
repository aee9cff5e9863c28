import type { Manifest } from '../../../bundle/manifest.ts';
import type { Tree } from '../../../bundle/tree.ts';
import { ContentError } from '../../../core/errors.ts';
import { type ExecutionOptions, notice, step } from '../../../core/options.ts';
import type { LockRequest, Release } from '../../../ecosystem/authoring.ts';
import type { Dating } from '../../../ecosystem/dating.ts';
import type { Sufficient } from '../gate/gate.ts';
import type { App } from './app.ts';
import type { Ledger } from './facts.ts';
import { runIsolated } from './packages/isolated.ts';
import { lockWanted } from './packages/lock-wanted.ts';
import { describeOrigin, explainUnavailable, ORIGINS } from './packages/unavailable.ts';
import { wantedPackages } from './packages/wanted.ts';
import { recordBuilds, recordVersions } from './version-facts.ts';

export interface Dependencies {
  locked: Tree;
  privatePackages: NonNullable<Manifest['private_packages']>;
}

/** Locks and vendors the packages that the code imports or the ticket names, at the versions that the inputs state. */
export async function lockDependencies(
  evidence: Sufficient,
  app: Pick<App, 'files'>,
  runtimeVersion: string,
  ledger: Ledger,
  options: ExecutionOptions,
): Promise<Dependencies> {
  const { authoring, versionOf, versions, builds = [] } = evidence;
  const isGiven = (name: string): boolean => builds.some(({ provides }) => provides.includes(name));
  const wanted = await wantedPackages(evidence, app, runtimeVersion, options);
  const pins = [...(versions?.locked ?? [])].filter(([name]) => !isGiven(name));
  const datings = new Map<string, Dating>();
  const request: LockRequest = {
    requirements: Object.fromEntries([
      ...wanted.needed.map((name) => [name, versionOf(name)?.version ?? '*']),
      ...builds.map(({ name, version }) => [name, version]),
    ]),
    builds,
    programs: app.files.map(({ program }) => program),
    runtimeVersion,
    statedRuntime: evidence.runtime?.version,
    stated: (name) => (isGiven(name) ? undefined : versionOf(name)?.version),
    pins: new Map(pins.map(([name, all]) => [name, all.map(({ version }) => version)])),
    asOf: { time: evidence.installedAt ?? versions?.date?.time, datings },
    absent: wanted.absent,
    runIsolated: (repro) => runIsolated(repro, authoring.ecosystem, runtimeVersion, options),
  };
  const names = new Set([...wanted.needed, ...wanted.named, ...(evidence.recording ? [] : wanted.traced)]);
  if (names.size > 0) step(options, `Locking and vendoring ${[...names].join(', ')}`);
  const { locked, requirements, leftOut } = await lockWanted(authoring, request, wanted, options).catch((error) => {
    throw error instanceof ContentError ? explainUnavailable(evidence, wanted.needed, error, options) : error;
  });

  const packages = await authoring.lockedPackages(locked);
  const chosen = packages.filter(({ name, isTop }) => !(isTop && isGiven(name)));
  recordVersions(evidence, { packages: chosen, direct: Object.keys(requirements), datings }, ledger, options);
  recordBuilds(evidence, packages, ledger);
  const lacking = leftOut.filter((name) => !packages.some((each) => each.name === name));
  if (lacking.length > 0)
    ledger.infer(`The inputs name these packages, which could not be had, and are left out: ${lacking.join(', ')}.`);
  return { locked, privatePackages: await findPrivate(evidence, packages, ledger, options) };
}

async function findPrivate(
  evidence: Sufficient,
  packages: Release[],
  ledger: Ledger,
  options: ExecutionOptions,
): Promise<Dependencies['privatePackages']> {
  const { authoring, versions, builds = [] } = evidence;
  const held = [...new Set(packages.map(({ name }) => name))].filter(
    // To name an archive is to agree to its being shared.
    (name) => !builds.some((build) => build.name === name && build.archive),
  );
  const scoped = (await authoring.privateAmong?.(held, options)) ?? [];
  const privatePackages: Dependencies['privatePackages'] = [];
  for (const name of held) {
    const stated = versions?.foreign(name);
    if (stated?.origin) ledger.observe('private_package', `${name} is from ${ORIGINS[stated.origin]}`, stated);
    const described = describeOrigin(evidence, name);
    if (described)
      ledger.infer(`${described} The bundle holds your registry's package of that name, which may differ.`);
    const origin = scoped.includes(name) ? 'private_registry' : stated?.origin;
    if (origin) privatePackages.push({ name, origin });
  }
  if (scoped.length > 0)
    notice(
      options,
      `From a private registry, and now in repro/vendor/: ${scoped.join(', ')}. Share the bundle with care.`,
    );
  return privatePackages;
}
