import type { FetchOptions } from '../../../../ecosystem/authoring.ts';
import type { Sufficient } from '../../gate/gate.ts';
import { isTool, type NamedPackages } from './named.ts';
import { areAlike } from './pointers.ts';

const MOST_LOOKED_INTO = 100;

/** For each name that no input states, the stated package that is imported by it, if there is one. */
export async function findRenamed(
  { authoring, versionOf }: Sufficient,
  names: string[],
  { chosen, listed }: NamedPackages,
  runtimeVersion: string,
  options: FetchOptions,
): Promise<Map<string, string>> {
  const renamed = new Map<string, string>();
  const unstated = names.filter((name) => !versionOf(name));
  const others = [...new Set([...chosen, ...listed])].filter((name) => !names.includes(name) && !isTool(name));
  const likely = others.filter((other) => chosen.includes(other) || unstated.some((name) => areAlike(name, other)));
  const unlikely = others.filter((other) => !likely.includes(other)).slice(0, MOST_LOOKED_INTO);
  for (const candidates of [likely, unlikely]) {
    const open = unstated.filter((name) => !renamed.has(name));
    if (!authoring.providedBy || open.length === 0 || candidates.length === 0) continue;
    const requirements = Object.fromEntries(candidates.map((name) => [name, versionOf(name)?.version ?? '*']));
    const provided = await authoring.providedBy(requirements, runtimeVersion, options);
    for (const name of open) {
      const provider = candidates.find((candidate) => provided.get(candidate)?.includes(name));
      if (provider) renamed.set(name, provider);
    }
  }
  return renamed;
}
