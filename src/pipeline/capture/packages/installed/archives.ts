// An archive for each installed package: the registry's where the installed files are the same, else one made of them.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import semver from 'semver';
import { fileAt, type TreeFile, underFolder } from '../../../../bundle/tree.ts';
import { tryParseJson } from '../../../../core/json.ts';
import type { ExecutionOptions } from '../../../../core/options.ts';
import { isFile } from '../../../../core/paths.ts';
import { filesIn, packFiles } from '../../../../ecosystem/node/archive.ts';
import { publishedArchives } from '../../../../ecosystem/node/fetch.ts';
import { MANIFEST } from '../../../../ecosystem/node/lockfile.ts';
import { isSecretName } from '../../../../scrub/around.ts';
import { Scrubber } from '../../../../scrub/scrubber.ts';
import { credentialsIn, holdsSecrets, isTestData, requireNoneLive } from '../../secrets.ts';
import { bundledIn, type Installed, installedSchema } from './graph.ts';

/** A package lists its binaries for every system, and only this machine's are installed. */
const FOR_THE_IMAGE = /linux-?(?:x64|arm64|64)(?!.*musl)/;
export const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];

/** Gives each its archive, and its binaries for the image. Resolves to those that had to be packed from their files. */
export async function addArchives(packages: Installed[], options: ExecutionOptions): Promise<Installed[]> {
  const published = await publishedArchives(packages.map(specOf), options);
  const packed: Installed[] = [];
  for (const each of packages) {
    options.signal?.throwIfAborted();
    const archive = published.get(specOf(each));
    const isSame = archive !== undefined && (await isInstalledFrom(archive, each));
    each.archive = isSame ? archive : await packInstalled(each, archive !== undefined, options);
    if (!isSame) packed.push(each);
  }
  await addBinaries(packages, options);
  return packed;
}

export function specOf({ manifest }: Installed): string {
  return `${manifest.name}@${manifest.version}`;
}

/** False for a fork, a patched package, and one whose install script has built or fetched something. */
async function isInstalledFrom(archive: TreeFile, each: Installed): Promise<boolean> {
  const paths = new Set<string>();
  for await (const [path, published] of filesIn(archive, () => true)) {
    paths.add(posix.normalize(path));
    const file = join(each.dir as string, path);
    if (isFile(file) && !isSameFile(published, readFileSync(file))) return false;
  }
  const hasScript = paths.has('binding.gyp') || INSTALL_SCRIPTS.some((name) => name in each.manifest.scripts);
  return !hasScript || ownPaths(each).every((path) => paths.has(path));
}

/** Installers mend a program's line ends, and a script may swap its launcher for this machine's binary. */
function isSameFile(published: Buffer, installed: Buffer): boolean {
  if (published.equals(installed)) return true;
  const [before, after] = [published, installed].map((bytes) => bytes.toString('latin1').replaceAll('\r', ''));
  return published.toString('latin1', 0, 2) === '#!' && (before === after || installed.includes(0));
}

async function packInstalled(each: Installed, isPublished: boolean, { scrub }: ExecutionOptions): Promise<TreeFile> {
  const files = new Map<string, TreeFile>();
  for (const path of ownPaths(each).filter((path) => !isSecretName(path))) {
    const file = join(each.dir as string, path);
    files.set(path, await fileAt(file, (statSync(file).mode & 0o100) !== 0));
  }
  // A linked folder is somebody's work, with whatever lies about in it, and so is what was never published.
  if (!isPublished || !each.dir?.split(sep).includes('node_modules')) {
    for (const path of files.keys()) if (!isTestData(path) && (await holdsSecrets(files, path))) files.delete(path);
    const named = underFolder(`node_modules/${each.manifest.name}/`, files);
    requireNoneLive((await credentialsIn(named, new Scrubber(scrub), scrub)).live);
  }
  return packFiles(files);
}

function ownPaths(each: Installed, folder = ''): string[] {
  const entries = readdirSync(join(each.dir as string, folder), { withFileTypes: true });
  return entries.flatMap((entry) => {
    const path = posix.join(folder, entry.name);
    if (entry.name === '.git' || (path === 'node_modules' && bundledIn(each).length === 0)) return [];
    if (entry.isDirectory()) return ownPaths(each, path);
    return isFile(join(each.dir as string, path)) ? path : [];
  });
}

async function addBinaries(packages: Installed[], options: ExecutionOptions): Promise<void> {
  const lacking = packages.flatMap((each) =>
    Object.entries(each.manifest.optionalDependencies).flatMap(([name, range]) => {
      const version = FOR_THE_IMAGE.test(name) && semver.validRange(range) && semver.minVersion(range);
      return version && !each.needs.has(name) ? [{ each, name, spec: `${name}@${version}` }] : [];
    }),
  );
  if (lacking.length === 0) return;
  const added = new Map<string, Installed>();
  const specs = lacking.map(({ spec }) => spec);
  for (const [spec, archive] of await publishedArchives(specs, options))
    for await (const [, bytes] of filesIn(archive, (path) => path === MANIFEST)) {
      const manifest = tryParseJson(bytes.toString(), installedSchema);
      if (manifest?.os) added.set(spec, { manifest, archive, needs: new Map() });
    }
  for (const { each, name, spec } of lacking) if (added.has(spec)) each.needs.set(name, added.get(spec) as Installed);
  await addBinaries([...added.values()], options);
}
