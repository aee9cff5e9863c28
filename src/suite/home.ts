// Where a new case's code lives in the project, which the case then remembers.

import { existsSync } from 'node:fs';
import { readFile, realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Tree } from '../bundle/tree.ts';
import { FaultcaseError, usageError } from '../core/errors.ts';
import { findRepository } from '../core/git.ts';
import { type ExecutionOptions, notice } from '../core/options.ts';
import { contains, pathFrom } from '../core/paths.ts';
import { inWords } from '../core/text.ts';
import { findPlace } from '../pipeline/capture/host/place.ts';
import { belongs, listProject } from '../pipeline/capture/host/project.ts';
import { usesProject } from '../pipeline/substitute/home.ts';
import { folderName, foldersLike, type Listing, lackingIn } from '../pipeline/substitute/locate.ts';
import { Findings } from '../verify/findings.ts';
import { type Bundle, inspectBundle } from '../verify/inspect.ts';

interface HomeOptions extends ExecutionOptions {
  suite: string;
  source?: string;
}

/** From the top of the repository, or with none from the current folder. Undefined where it is not known. */
export async function findHome(
  files: Tree,
  earlier: string | undefined,
  options: HomeOptions,
): Promise<string | undefined> {
  const bundle = await inspectBundle(files, new Findings());
  if (!bundle) return undefined;
  if (options.source !== undefined) return givenHome(bundle, options.source);
  // A case can be added wherever the command runs, even where there is no project to look through.
  const found = await search(bundle, earlier, options).catch((error) => {
    if (!(error instanceof FaultcaseError || 'syscall' in error)) throw error;
    return [];
  });
  if (found.length === 1) return found[0];
  if (found.length > 1)
    notice(options, `Its code may be in ${inWords(found, 'or')}. Add it again with --source FOLDER.`);
  return earlier;
}

async function givenHome(bundle: Bundle, given: string): Promise<string> {
  if (!(await stat(given).catch(() => undefined))?.isDirectory())
    throw usageError(`--source ${given} is not a folder.`);
  const [{ root }, folder] = [await projectHere(), await realpath(given)];
  if (!contains(root, folder)) throw usageError(`--source ${given} is outside the project in ${root}.`);
  const lacking = await lackingIn(bundle, (path) => existsSync(join(folder, path)));
  if (lacking)
    throw usageError(
      `--source ${given} has no ${lacking}, which the scenario runs.`,
      "Give the folder that is laid out as the bundle's repro/app/.",
    );
  return pathFrom(root, folder) || '.';
}

async function search(bundle: Bundle, earlier: string | undefined, { suite }: HomeOptions): Promise<string[]> {
  const { root, prefix } = await projectHere();
  const isAt = async (name: string): Promise<boolean> =>
    !(await lackingIn(bundle, (path) => existsSync(join(root, name, path))));
  if (earlier !== undefined && (await isAt(earlier))) return [earlier];
  const place = { ...(await findPlace(root, { out: resolve(suite) })), root, project: '' };
  const { tracked, others } = await listProject(place);
  const read = (path: string): Promise<string> => readFile(join(root, path), 'utf8').catch(() => '');
  const listing = (paths: string[]): Listing => ({
    paths: new Set(paths.filter((path) => belongs(place, path))),
    read,
  });
  const all = listing([...tracked, ...others]);
  if (await usesProject(bundle, all, prefix)) return [];
  const [committed, anywhere] = [await foldersLike(bundle, listing(tracked)), await foldersLike(bundle, all)];
  // CI has only what is committed, and a user works near their code.
  const folders = narrowed(anywhere, (folder) => committed.includes(folder));
  const near = narrowed(folders, (folder) => folder.startsWith(prefix));
  return narrowed(near, (folder) => folder === prefix).map(folderName);
}

async function projectHere(): Promise<{ root: string; prefix: string }> {
  return (await findRepository('.')) ?? { root: await realpath('.'), prefix: '' };
}

function narrowed(folders: string[], isLikelier: (folder: string) => boolean): string[] {
  return folders.some(isLikelier) ? folders.filter(isLikelier) : folders;
}
