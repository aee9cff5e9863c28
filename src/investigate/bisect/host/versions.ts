import { ContentError, usageError } from '../../../core/errors.ts';
import { type ExecutionOptions, notice, step } from '../../../core/options.ts';
import { extrasOf } from '../../../ecosystem/python/requirements.ts';
import { findPlace } from '../../../pipeline/capture/host/place.ts';
import { packagesFor } from '../../../pipeline/capture/language.ts';
import { nodePackages } from '../../../pipeline/capture/packages/node.ts';
import type { Packages } from '../../../pipeline/capture/packages/packages.ts';
import { declaredBy } from '../../../pipeline/capture/packages/python-declared.ts';
import { swapIn } from '../../../pipeline/substitute/builds.ts';
import { Refused } from '../../../pipeline/ticket/gate/refusal.ts';
import type { BisectRequest } from '../request.ts';
import { lockedVersion, requirePackageName, type Versioned, versionsBetween } from '../versions.ts';
import { installer } from './installer.ts';
import { allNodeModules, lockNode } from './node.ts';
import { pythonInstalls } from './python.ts';
import { type HostCandidates, type Installed, layoutOf, readSite, type Site } from './site.ts';

interface Swapper extends Pick<Versioned, 'current' | 'runtimeVersion'>, Pick<Site, 'python'> {
  install(version: string): Promise<Installed>;
}

export async function hostVersions(
  request: BisectRequest,
  scratch: string,
  options: ExecutionOptions,
): Promise<HostCandidates> {
  const { command = [], cwd = '.' } = request;
  const place = await findPlace(cwd, { out: scratch });
  const site = await readSite({ place, home: '', command }, scratch, options);
  const packages = languageOf(site);
  const { authoring } = packages;
  const name = requirePackageName(request.package ?? '', authoring);
  const swapper = await (packages === nodePackages ? nodeSwapper : pythonSwapper)(name, site, scratch, options);
  return {
    ...(await versionsBetween({ ...swapper, authoring, name }, request, options)),
    site: { ...site, python: swapper.python },
    layOut: async (version) => layoutOf(site.working, await swapper.install(version)),
  };
}

function languageOf({ command, working, place }: Site): Packages {
  const project = { files: working.files, folder: place.folder };
  // `make test` says nothing, so the project's manifests do.
  for (const words of [command, []]) {
    try {
      return packagesFor({ ...project, command: words }, undefined) as Packages;
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
    }
  }
  throw usageError(
    '--package needs a Node or Python project, and neither the command nor this folder is one.',
    "Run it in the project's folder.",
  );
}

async function nodeSwapper(name: string, site: Site, scratch: string, options: ExecutionOptions): Promise<Swapper> {
  const { authoring } = nodePackages;
  step(options, "Locking the project's packages");
  const { files, links, notes } = await lockNode(site, site.working.files, options).catch((error) => {
    throw error instanceof ContentError ? usageError(`The project's packages cannot be had: ${error.message}`) : error;
  });
  for (const note of notes) notice(options, note);
  const current = lockedVersion(await authoring.lockedPackages(files), name);
  const install = installer(authoring.ecosystem, undefined, scratch, options);
  return {
    current,
    runtimeVersion: process.versions.node,
    async install(version) {
      const builds = [{ name, version, provides: [name] }];
      const nodeModules = await install(version, () =>
        current ? swapIn(files, builds, authoring, options) : authoring.swapIn(files, builds, options),
      );
      return { absent: allNodeModules(site), nodeModules, links };
    },
  };
}

async function pythonSwapper(name: string, site: Site, scratch: string, options: ExecutionOptions): Promise<Swapper> {
  const { python, versionOf, install } = await pythonInstalls(site, scratch, options);
  const declared = new Map(Object.entries(await declaredBy(site.working.files, site.place.folder))).get(name) ?? '';
  return {
    python,
    current: versionOf(name) ?? /^(?:\[.*\]==)?(\d.*)/.exec(declared)?.[1],
    runtimeVersion: python.version,
    install: (version) => install({ [name]: `${extrasOf(declared)}==${version}` }),
  };
}
