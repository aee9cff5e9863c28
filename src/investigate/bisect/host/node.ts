import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { readText, type Tree } from '../../../bundle/tree.ts';
import { ContentError } from '../../../core/errors.ts';
import { tryParseJson } from '../../../core/json.ts';
import { type ExecutionOptions, notice } from '../../../core/options.ts';
import { excerpt } from '../../../core/text.ts';
import { LOCK, lockSchema, MANIFEST } from '../../../ecosystem/node/lockfile.ts';
import { foldersUp } from '../../../pipeline/capture/capture.ts';
import { nodePackages } from '../../../pipeline/capture/packages/node.ts';
import { memberLinks, membersOf } from '../../../pipeline/capture/packages/node-members.ts';
import { NODE_LOCKS } from '../../../pipeline/capture/packages/node-versions.ts';
import type { Locked } from '../../../pipeline/capture/packages/packages.ts';
import { installer } from './installer.ts';
import type { Installed, Site } from './site.ts';

const BEARS_ON_INSTALL = /^(?:(?:dev|peer|optional)?[dD]ependencies|overrides|resolutions|pnpm|workspaces)$/;

export function lockNode({ place, command }: Site, files: Tree, options: ExecutionOptions): Promise<Locked> {
  const capture = { files, folder: place.folder, command, output: { stdout: '', stderr: '' } };
  return nodePackages.lock(capture, process.versions.node, options);
}

/** Every node_modules that the user's packages could come from. */
export function allNodeModules({ working, place }: Site): string[] {
  return [...new Set([...packageFolders(working.files), ...foldersUp(place.folder)])].map(
    (folder) => `${folder}node_modules`,
  );
}

/** Gives a commit the user's packages where it asks for the same, and otherwise those of its own lock. */
export async function nodeForCommits(
  site: Site,
  { scratch, hasSetup }: { scratch: string; hasSetup: boolean },
  options: ExecutionOptions,
): Promise<(files: Tree) => Promise<Installed>> {
  const { place, working } = site;
  const install = installer(nodePackages.authoring.ecosystem, undefined, scratch, options);
  const isStale = await isInstallStale(site);
  return async (files) => {
    const members = await membersOf(files, place.folder);
    const own = new Set([...foldersUp(place.folder), ...members.map(({ folder }) => folder)]);
    const changed: string[] = [];
    for (const folder of new Set([...own, ...packageFolders(working.files)]))
      if ((await askedIn(files, folder)) !== (await askedIn(working.files, folder))) changed.push(folder);
    // Another project of the repository gets no packages rather than the wrong ones.
    const unfit = changed.map((folder) => `${folder}node_modules`);
    if (!isStale && !changed.some((folder) => own.has(folder))) return { absent: unfit };
    const absent = [...unfit, ...[...own].map((folder) => `${folder}node_modules`)];
    const key = JSON.stringify(await Promise.all([...own].map((folder) => askedIn(files, folder))));
    try {
      const nodeModules = await install(key, async () => {
        const { files: lock, notes } = await lockNode(site, files, options);
        ContentError.throwIfAny(notes.map((note) => `its packages cannot be installed as they were: ${note}`));
        return lock;
      });
      return { absent, nodeModules, links: memberLinks(members) };
    } catch (error) {
      if (!hasSetup || !(error instanceof ContentError)) throw error;
      notice(options, `A commit starts with no node_modules, for --setup to fill: ${excerpt(error.message)}`);
      return { absent };
    }
  };
}

function packageFolders(files: Tree): string[] {
  return [...files.keys()].flatMap((path) =>
    posix.basename(path) === MANIFEST ? path.slice(0, -MANIFEST.length) : [],
  );
}

/** All that decides what is installed in a folder. A release changes the project's own version, which does not. */
async function askedIn(files: Tree, folder: string): Promise<string> {
  const read = async (name: string): Promise<string> =>
    files.has(folder + name) ? (await readText(files, folder + name)).replace(/^\ufeff|\r/g, '') : '';
  const manifest = tryParseJson(await read(MANIFEST), z.record(z.string(), z.unknown())) ?? {};
  const asked: unknown[] = Object.entries(manifest).filter(([key]) => BEARS_ON_INSTALL.test(key));
  for (const name of NODE_LOCKS) {
    const text = await read(name);
    const entries = name === LOCK && tryParseJson(text, lockSchema)?.packages;
    asked.push(entries ? Object.entries(entries).filter(([location]) => location.includes('node_modules/')) : text);
  }
  return JSON.stringify(asked);
}

/** After a pull or in a fresh clone, what is installed is not what the working tree asks for. */
async function isInstallStale({ place, working }: Site): Promise<boolean> {
  const { direct, pins } = await nodePackages.stated(working.files, place.folder);
  const installedVersion = async (name: string): Promise<string | undefined> => {
    for (const folder of foldersUp(place.folder)) {
      const text = await readFile(join(place.root, folder, 'node_modules', name, MANIFEST), 'utf8').catch(() => '');
      if (text) return tryParseJson(text, z.object({ version: z.string() }))?.version;
    }
    return undefined;
  };
  let installed = 0;
  for (const name of new Set([...Object.keys(direct), ...pins.keys()])) {
    const version = await installedVersion(name);
    if (version === undefined) continue;
    installed++;
    const allowed = pins.get(name) ?? [direct[name] as string];
    if (!allowed.some((each) => nodePackages.authoring.admits(each, version))) return true;
  }
  return installed === 0 && Object.keys(direct).length > 0;
}
