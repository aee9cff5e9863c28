import { realpath } from 'node:fs/promises';
import { posix } from 'node:path';
import type { ExecutionOptions } from '../../../core/options.ts';
import { pathFrom } from '../../../core/paths.ts';
import { findPlace } from '../../../pipeline/capture/host/place.ts';
import { PACKAGES } from '../../../pipeline/capture/language.ts';
import { nodePackages } from '../../../pipeline/capture/packages/node.ts';
import type { Packages } from '../../../pipeline/capture/packages/packages.ts';
import { pythonPackages } from '../../../pipeline/capture/packages/python.ts';
import { commitsBetween, projectOf } from '../commits.ts';
import type { BisectRequest } from '../request.ts';
import { nodeForCommits } from './node.ts';
import { pythonForCommit, pythonInstalls } from './python.ts';
import { type HostCandidates, type Layout, layoutOf, readSite, type Site } from './site.ts';

export async function hostCommits(
  request: BisectRequest,
  scratch: string,
  options: ExecutionOptions,
): Promise<HostCandidates> {
  const { command = [], cwd = '.', setup = [] } = request;
  const found = await findPlace(cwd, { out: scratch });
  const candidates = await commitsBetween(found, request, options);
  // The whole repository goes back in time: a project may use its neighbours.
  const root = found.repository as string;
  const place = { ...found, root, folder: pathFrom(root, await realpath(cwd)), isExcluded: () => false };
  const home = `${pathFrom(root, found.root)}/`.replace(/^\/$/, '');
  const site = await readSite({ place, home, command }, scratch, options);
  const node = mayUse(nodePackages, site)
    ? await nodeForCommits(site, { scratch, hasSetup: setup.length > 0 }, options)
    : undefined;
  const python = mayUse(pythonPackages, site) ? await pythonInstalls(site, scratch, options) : undefined;
  const layOut = async (commit: string): Promise<Layout> => {
    const project = await projectOf(commit, place, site.working, options);
    const { files } = project;
    const { sitePackages } = python ? await pythonForCommit(files, site, python) : { sitePackages: undefined };
    const installed = (await node?.(files)) ?? { absent: [] };
    const later = [...site.working.files.keys()].filter((path) => !files.has(path));
    const absent = [...later, ...installed.absent];
    return { ...layoutOf(project, { ...installed, absent, sitePackages }), base: commit };
  };
  return { site: { ...site, python: python?.python }, candidates, looksBack: false, layOut };
}

/** A command that names no runtime, such as `make test`, may start any that the project has a manifest for. */
function mayUse({ programs, authoring }: Packages, { words, working }: Site): boolean {
  const names = words.map((word) => posix.basename(word));
  if (names.some((name) => programs.test(name))) return true;
  if (names.some((name) => PACKAGES.some((each) => each.programs.test(name)))) return false;
  return [...working.files.keys()].some((path) => authoring.manifestName.test(posix.basename(path)));
}
