import type { Tree } from '../bundle/tree.ts';
import { AUTHORINGS } from './authorings.ts';

export interface VersionChange {
  name: string;
  /** Absent for a package that is new. */
  from?: string;
  to: string;
}

/** Between two states of `repro/`, of the packages that it asks for itself. */
export async function versionChanges(before: Tree, after: Tree): Promise<VersionChange[]> {
  const authoring = AUTHORINGS.find(({ ecosystem }) => ecosystem.lockFiles.every((name) => before.has(name)));
  if (!authoring) return [];
  const old = await authoring.lockedPackages(before);
  return (await authoring.lockedPackages(after)).flatMap(({ name, version, isDirect }) => {
    const from = old.find((each) => each.name === name && each.isTop)?.version;
    return isDirect && from !== version ? { name, from, to: version } : [];
  });
}
