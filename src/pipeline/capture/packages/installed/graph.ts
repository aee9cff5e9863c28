// What is installed, read as Node finds it. That is the same whether npm, pnpm or Yarn put it there.
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { TreeFile } from '../../../../bundle/tree.ts';
import { tryParseJson } from '../../../../core/json.ts';
import { contains, pathFrom } from '../../../../core/paths.ts';
import { decodeText } from '../../../../core/text.ts';
import { installsInImage } from '../../../../ecosystem/node/lockfile.ts';
import { localPath, type Member } from '../node-members.ts';

const ranges = z.record(z.string(), z.string()).catch({});
const systems = z
  .union([z.string(), z.array(z.string())])
  .optional()
  .catch(undefined);
const names = z.array(z.string()).catch([]);
export const installedSchema = z.object({
  name: z.string().catch(''),
  version: z.string().catch('0.0.0'),
  bin: z.union([z.string(), ranges]).default({}),
  scripts: ranges,
  dependencies: ranges,
  optionalDependencies: ranges,
  peerDependencies: ranges,
  bundleDependencies: names,
  bundledDependencies: names,
  os: systems,
  cpu: systems,
});

/** One copy of a package, or one of the project's own packages. */
export interface Installed {
  manifest: z.infer<typeof installedSchema>;
  /** Its real folder. A binary for the image's system may not be on this machine. */
  dir?: string;
  /** By the name under which it is imported. */
  needs: Map<string, Installed>;
  archive?: TreeFile;
}

export interface Graph {
  /** By folder, with the project's root first. */
  members: Map<string, Installed>;
  packages: Installed[];
  /** Where a name leads to a folder of the project: that folder, by the link's path. Both are from the root. */
  ownLinks: Map<string, string>;
}

export function readGraph(root: string, members: Member[]): Graph {
  const byDir = new Map<string, Installed>();
  const isOwn = (dir: string): boolean => contains(root, dir) && !pathFrom(root, dir).includes('node_modules');
  const need = (from: Installed, name: string): void => {
    const dir = locate(from.dir as string, name);
    const found = dir && !isOwn(dir) ? (byDir.get(dir) ?? readPackage(dir, name)) : undefined;
    if (!dir || !found) return;
    const { os, cpu } = found.manifest;
    if (Object.hasOwn(from.manifest.optionalDependencies, name) && !installsInImage({ optional: true, os, cpu }))
      return;
    byDir.set(dir, found);
    from.needs.set(name, found);
  };

  const folders = new Set(['', ...members.map(({ folder }) => folder)]);
  const own = new Map([...folders].map((folder) => [folder, emptyPackage(join(root, folder, '.'))]));
  const ownLinks = new Map<string, string>();
  for (const { folder, wants } of members) {
    for (const [name, specifier] of Object.entries(wants)) {
      const dir = locate(join(root, folder), name);
      if (dir && isOwn(dir)) ownLinks.set(`${folder}node_modules/${name}`, pathFrom(root, dir));
      else if (!folders.has(`${localPath(folder, specifier)}/`)) need(own.get(folder) as Installed, name);
    }
  }
  const follow = (): void => {
    for (const each of byDir.values()) for (const name of wantedBy(each)) if (!each.needs.has(name)) need(each, name);
  };
  follow();
  // What was installed and never declared. One for a single system is left to what needs it.
  for (const name of namesIn(join(root, 'node_modules'))) {
    const dir = join(root, 'node_modules', name);
    if (!byDir.has(dir) && locate(root, name) === dir && !readPackage(dir, name)?.manifest.os)
      need(own.get('') as Installed, name);
  }
  follow();
  return { members: own, packages: [...byDir.values()], ownLinks };
}

export function emptyPackage(dir?: string): Installed {
  return { manifest: installedSchema.parse({}), dir, needs: new Map() };
}

export function bundledIn({ manifest }: Installed): string[] {
  return [...manifest.bundleDependencies, ...manifest.bundledDependencies];
}

export function rangesOf({ manifest }: Installed): Record<string, string> {
  return { ...manifest.peerDependencies, ...manifest.dependencies, ...manifest.optionalDependencies };
}

function wantedBy(each: Installed): string[] {
  return Object.keys(rangesOf(each)).filter((name) => !bundledIn(each).includes(name));
}

function locate(from: string, name: string): string | undefined {
  const candidate = join(from, 'node_modules', name);
  if (existsSync(join(candidate, 'package.json'))) return realpathSync(candidate);
  return dirname(from) === from ? undefined : locate(dirname(from), name);
}

function readPackage(dir: string, name: string): Installed | undefined {
  const manifest = tryParseJson(decodeText(readFileSync(join(dir, 'package.json'))), installedSchema);
  return manifest && { manifest: { ...manifest, name: manifest.name || name }, dir, needs: new Map() };
}

function namesIn(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder).filter((name) => !name.startsWith('.')) : [];
  const inScope = (scope: string): string[] => namesIn(join(folder, scope)).map((name) => `${scope}/${name}`);
  return entries.sort().flatMap((name) => (name.startsWith('@') ? inScope(name) : name));
}
