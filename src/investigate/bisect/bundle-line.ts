import { realpath } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { archiveAt } from '../../bundle/archive/open.ts';
import { writeTree } from '../../bundle/disk.ts';
import { PATHS } from '../../bundle/layout.ts';
import { subtree, type Tree } from '../../bundle/tree.ts';
import { FaultcaseError, usageError } from '../../core/errors.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { withScratch } from '../../core/scratch.ts';
import { authoringFor } from '../../ecosystem/authorings.ts';
import { findPlace } from '../../pipeline/capture/host/place.ts';
import { readWorkingTree } from '../../pipeline/capture/host/project.ts';
import { type InPlace, Substitution } from '../../pipeline/substitute/substitution.ts';
import { HANG } from '../../signature/trace.ts';
import { defaultJobs } from '../../trials/trials.ts';
import { bundleAttempt } from '../../verify/phases.ts';
import type { Subject } from '../replay/subject.ts';
import { commitsBetween, projectOf } from './commits.ts';
import type { Line } from './line.ts';
import { type BisectRequest, blameCandidate } from './request.ts';
import { lockedVersion, requirePackageName, versionsBetween } from './versions.ts';

interface Swaps extends Pick<Line, 'candidates' | 'looksBack'> {
  /** What stands in for the bundle's own code or package. It may write to `scratch`. */
  inPlace(id: string, scratch: string): Promise<InPlace>;
}

/** The unpatched bundle with each commit as its `app/`, or with each version of a package. */
export async function bundleLine(
  subject: Subject,
  request: BisectRequest,
  scratch: string,
  options: ExecutionOptions,
): Promise<Line> {
  const { bundle, runner } = subject;
  const { inPlace, ...swaps } =
    request.package === undefined
      ? await commits(request, scratch, options)
      : await versions(subject, request.package, request, options);
  const treeOf = async (id: string, folder: string): Promise<Tree> => {
    const given = await inPlace(id, folder);
    const substitution = (await Substitution.read({ ...options, ...given }, folder, [])) as Substitution;
    return substitution
      .of({ withPatch: false })
      .apply(bundle, bundle.tree)
      .catch((error) => {
        // The scratch folder means nothing to the user.
        if (error instanceof FaultcaseError) error.message = error.message.replace(`--source ${given.source}`, 'it');
        throw error;
      });
  };
  return {
    ...swaps,
    // Beside other runs, a slow one could be taken for the hang.
    jobs: bundle.signature.exception_type === HANG ? 1 : (options.jobs ?? defaultJobs()),
    stage: ({ id }, work) =>
      withScratch(async (folder) => {
        const tree = await treeOf(id, folder).catch(blameCandidate);
        return work(await bundleAttempt(runner, bundle, { tree, draft: true }, options));
      }),
  };
}

async function commits(request: BisectRequest, scratch: string, options: ExecutionOptions): Promise<Swaps> {
  const { source, bundle = '', cwd = '.' } = request;
  const from = await realpath(source ?? cwd).catch(() => {
    throw usageError(`--source ${source} is not a folder.`);
  });
  const found = await findPlace(from, { out: resolve(archiveAt(bundle)?.file ?? bundle) });
  const place = source === undefined ? found : { ...found, root: from, folder: '', isExcluded: () => false };
  const candidates = await commitsBetween(place, request, options);
  const working = await readWorkingTree(place, scratch, options);
  const inPlace = async (id: string, folder: string): Promise<InPlace> => {
    const app = join(folder, 'app');
    await writeTree((await projectOf(id, place, working, options)).files, app);
    return { source: app };
  };
  return { candidates, looksBack: false, inPlace };
}

async function versions(
  { bundle: { manifest, classic, tree } }: Subject,
  given: string,
  request: BisectRequest,
  options: ExecutionOptions,
): Promise<Swaps> {
  const authoring = authoringFor(manifest.language);
  if (!authoring || classic)
    throw usageError('This bundle vendors no packages, so --package cannot swap one.', 'Search commits instead.');
  const name = requirePackageName(given, authoring);
  const locked = await authoring.lockedPackages(subtree(tree, PATHS.repro));
  const current = lockedVersion(locked, name);
  if (!current) {
    const direct = locked.filter(({ isDirect }) => isDirect).map((each) => each.name);
    throw usageError(`The bundle does not use ${name}.`, `It asks for ${direct.join(', ') || 'no package'}.`);
  }
  const versioned = { authoring, name, current, runtimeVersion: manifest.runtime_version ?? '' };
  return {
    ...(await versionsBetween(versioned, request, options)),
    inPlace: async (id) => ({ with: [`${name}@${id}`] }),
  };
}
