import { type ExecutionOptions, notice } from '../../../core/options.ts';
import type { Release } from '../../../ecosystem/authoring.ts';
import type { Dating } from '../../../ecosystem/dating.ts';
import type { Sufficient } from '../gate/gate.ts';
import type { Stated } from '../place.ts';
import type { Ledger } from './facts.ts';

interface Outcome {
  packages: Release[];
  direct: string[];
  datings: Map<string, Dating>;
}

/** Says of every locked package whether an input states its version, or how it was chosen. */
export function recordVersions(
  { authoring, versions, runtime }: Sufficient,
  { packages, direct, datings }: Outcome,
  ledger: Ledger,
  options: ExecutionOptions,
): void {
  if (!versions) return;
  const conflict = (subject: string, taken: Stated, other: Stated): void => {
    const [here, there] = [taken, other].map(({ version, file, line }) => `${version} at ${file}:${line}`);
    const summary = `${subject} is ${here}, and ${there}. The first was preferred.`;
    ledger.conflict(summary, taken, other);
    notice(options, `Conflict: ${summary}`);
  };
  if (runtime) for (const other of versions.againstRuntime()) conflict(authoring.ecosystem.runtimeName, runtime, other);

  const day = versions.date?.time.slice(0, 10);
  if (versions.date && packages.length > 0) ledger.observe('date', `The ticket is of ${day}`, versions.date);
  const how = (name: string): string => describeDating(datings.get(name), day);
  const unstated = new Map<string, string[]>();
  for (const { name, version, isTop } of packages) {
    const inLock = versions.locked.get(name)?.find((each) => each.version === version);
    const stated = isTop && direct.includes(name) ? versions.versionOf(name) : (inLock ?? versions.versionOf(name));
    if (!stated) {
      unstated.set(how(name), [...(unstated.get(how(name)) ?? []), `${name} ${version}`]);
      continue;
    }
    ledger.observe('package', `${name} ${stated.version}`, stated);
    if (isTop && stated === versions.versionOf(name))
      for (const other of versions.against(name)) conflict(name, stated, other);
    if (!authoring.admits(stated.version, version))
      ledger.infer(
        `${name} is stated as ${stated.version}, which could not be had with the rest; ${version} was taken.`,
      );
    else if (!authoring.isExact(stated.version))
      ledger.infer(`${name} is stated as ${stated.version}; ${version} is ${how(name)}.`);
  }
  for (const [way, list] of unstated)
    ledger.infer(`No input states the versions of these, so each is ${way}: ${list.join(', ')}.`);
}

function describeDating(dating: Dating | undefined, day: string | undefined): string {
  if (dating === 'date') return `the newest that fits as of ${day ?? 'today'}`;
  if (dating === 'dependent')
    return 'the newest that fitted once the runtime and the packages that need it had come out';
  if (dating === 'later') return 'the first that fits, since none did at the time';
  const why = day ? `the registry shows none that fitted on ${day}` : 'no input has a date';
  return `the newest that fits today, since ${why}`;
}

/** No input shows that a build which the user names is the customer's. */
export function recordBuilds({ builds = [], versionOf }: Sufficient, packages: Release[], ledger: Ledger): void {
  for (const { name, version, archive } of builds) {
    const stated = versionOf(name)?.version;
    const source = archive ? `${archive.filename}, which is now in repro/vendor/` : "the registry's";
    const differs = stated && stated !== version ? ` The inputs state ${stated}.` : '';
    ledger.infer(`${name} ${version} was named with --with, and is ${source}.${differs}`);
    for (const other of packages.filter((each) => each.name === name && !each.isTop))
      ledger.infer(`Another package does not accept that ${name}, and keeps its own copy of ${other.version}.`);
  }
}
