import { isPlainPath } from '../../bundle/patch-parse.ts';
import { fileOf, type Tree, type TreeFile } from '../../bundle/tree.ts';
import { MB } from '../../core/limits.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';

const MOST_BYTES = 128 * MB;

/** The text files of the vendored packages, by `NAME@VERSION/PATH`. Where not all fit, those that the code imports come first. */
export async function readSources(authoring: Authoring, repro: Tree, withheld: string[]): Promise<Tree> {
  const releases = (await authoring.lockedPackages(repro)).sort((a, b) => Number(b.isDirect) - Number(a.isDirect));
  const sources = new Map<string, TreeFile>();
  let room = MOST_BYTES;
  for (const release of releases.filter(({ name }) => !withheld.includes(name))) {
    for await (const [name, bytes] of authoring.filesOf(repro, release)) {
      const path = `${release.name}@${release.version}/${name}`;
      if (!isPlainPath(path) || path.endsWith('.map') || bytes.includes(0) || sources.has(path)) continue;
      room -= bytes.length;
      if (room < 0) return sources;
      sources.set(path, fileOf(bytes));
    }
  }
  return sources;
}
