import { join } from 'node:path';
import type { Tree } from '../../../bundle/tree.ts';
import { usageError } from '../../../core/errors.ts';
import type { ExecutionOptions } from '../../../core/options.ts';
import { contains } from '../../../core/paths.ts';
import { pythonAuthoring } from '../../../ecosystem/python/authoring.ts';
import { declaredBy, lockedBy } from '../../../pipeline/capture/packages/python-declared.ts';
import { findEnvironment, type PythonEnvironment } from '../../../pipeline/capture/packages/python-environment.ts';
import { installer } from './installer.ts';
import type { Installed, Site } from './site.ts';

export interface PythonInstalls {
  python: PythonEnvironment;
  /** The version that the command's own environment has. */
  versionOf(name: string): string | undefined;
  /** These packages, to go before the environment's. What they need is as `locked` or as installed, where that fits. */
  install(requirements: Record<string, string>, locked?: Map<string, string>): Promise<Installed>;
}

export async function pythonInstalls(site: Site, scratch: string, options: ExecutionOptions): Promise<PythonInstalls> {
  const python = await findEnvironment(site.words, join(site.place.root, site.place.folder), options.signal);
  if (!python) throw usageError('No Python was found for the command.', "Activate the project's environment.");
  const runtimeVersion = python.version;
  const install = installer(pythonAuthoring.ecosystem, runtimeVersion, scratch, options);
  const versionOf = (name: string): string | undefined => python.packages.find((each) => each.name === name)?.version;
  return {
    python,
    versionOf,
    async install(requirements, locked = new Map()) {
      const stated = (name: string): string | undefined => locked.get(name) ?? versionOf(name);
      const lock = (): Promise<Tree> =>
        pythonAuthoring.lock({ requirements, programs: [], runtimeVersion, stated }, options);
      return { absent: [], sitePackages: await install(JSON.stringify([requirements, [...locked]]), lock) };
    },
  };
}

/** Installs what a commit asks for and the user's environment does not have at that version. */
export async function pythonForCommit(
  files: Tree,
  { place, working }: Site,
  { python, versionOf, install }: PythonInstalls,
): Promise<Installed> {
  const [declared, locked] = [await declaredBy(files, place.folder), await lockedBy(files, place.folder)];
  const today = await declaredBy(working.files, place.folder);
  const isUnmet = ([name, range]: [string, string]): boolean => {
    const version = versionOf(name);
    // What the user does without today, such as a tool for development, is not needed.
    return version === undefined ? !Object.hasOwn(today, name) : !pythonAuthoring.admits(range, version);
  };
  const isOwn = (name: string): boolean =>
    python.packages.some((each) => each.name === name && each.source && contains(place.root, each.source));
  const asked = [...[...locked].filter(([name]) => versionOf(name) !== undefined), ...Object.entries(declared)];
  const unmet = asked.filter(([name]) => !isOwn(name)).filter(isUnmet);
  if (unmet.length === 0) return { absent: [] };
  return install(Object.fromEntries(unmet), locked);
}
