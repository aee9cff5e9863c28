import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { kindOf } from '../../../bundle/kind.ts';
import { usageError } from '../../../core/errors.ts';
import { findRepository, gitList } from '../../../core/git.ts';
import { tryParseJson } from '../../../core/json.ts';
import { contains, pathFrom, slashed } from '../../../core/paths.ts';
import { globMatcher } from '../globs.ts';
import { pnpmWorkspaces, workspaceMatcher } from '../packages/node-members.ts';

export const MANIFESTS = [
  'package.json',
  'pyproject.toml',
  'setup.py',
  'requirements.txt',
  'Pipfile',
  'go.mod',
  'Gemfile',
];
const workspacesSchema = z.object({
  workspaces: z.union([
    z.array(z.string()),
    z.object({ packages: z.array(z.string()) }).transform((each) => each.packages),
  ]),
});

/** Where the user is, and which of the files there are the project's. Paths are from `root`, with forward slashes. */
export interface Place {
  root: string;
  /** The command's folder. */
  folder: string;
  /** The top of the git working tree, where git knows the project. */
  repository?: string;
  /** The project's own folder, which `--include` may have reached out of: empty, or ending in a slash. */
  project: string;
  includes: Pattern[];
  isExcluded(path: string): boolean;
}

export interface Pattern {
  given: string;
  /** The folder or file that it cannot match outside of. */
  base: string;
  matches(path: string): boolean;
}

export async function findPlace(
  from: string,
  { include = [], exclude = [], out }: { include?: string[]; exclude?: string[]; out: string },
): Promise<Place> {
  const cwd = await realpath(from);
  const repository = await repositoryOf(cwd);
  const project = await projectAround(cwd, repository);
  let root = project;
  const bases = include.map((given) => resolve(cwd, slashed(given).replace(/[^/]*[*?].*/s, '')));
  for (const base of bases) {
    while (!contains(root, base) && dirname(root) !== root) root = dirname(root);
    if (!contains(root, base)) throw usageError(`--include ${base} is on another drive than the project.`);
  }
  if (contains(root, await realpath(homedir()).catch(homedir)) && root !== repository) {
    throw usageError(
      `${root} is not a project: it holds your home folder.`,
      "Run capture in the project's own folder.",
    );
  }
  const fromRoot = (path: string): string => pathFrom(root, path);
  // A bare name with no wildcard in --include is that one path; anywhere else it fits at any depth.
  const pattern = (given: string, isLoose: boolean): Pattern['matches'] =>
    globMatcher([
      isLoose && !/\/.|^\.\.?\/?$/.test(slashed(given)) ? slashed(given) : `/${fromRoot(resolve(cwd, given)) || '**'}`,
    ]);
  const excluded = exclude.map((given) => pattern(given, true));
  const output = `${fromRoot(resolve(cwd, out))}/`;
  return {
    root,
    folder: fromRoot(cwd),
    repository: repository && contains(repository, root) ? repository : undefined,
    project: root === project ? '' : `${fromRoot(project)}/`,
    includes: include.map((given, i) => ({
      given,
      base: fromRoot(bases[i] as string),
      matches: pattern(given, /[*?]/.test(given)),
    })),
    isExcluded: (path) => `${path}/`.startsWith(output) || excluded.some((matches) => matches(path)),
  };
}

export function isEarlierRun(folder: string): boolean {
  return kindOf(folder) !== undefined;
}

/** A repository that ignores the folder knows nothing about it. */
async function repositoryOf(cwd: string): Promise<string | undefined> {
  const repository = await findRepository(cwd);
  if (!repository?.prefix) return repository?.root;
  const known = await gitList(cwd, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  return known.length > 0 ? repository.root : undefined;
}

/** The nearest folder with a manifest, or the workspace that it is a part of. With none, the repository. */
async function projectAround(cwd: string, repository: string | undefined): Promise<string> {
  const above = [cwd];
  const isOutside = (folder: string): boolean =>
    repository ? !contains(repository, folder) : contains(folder, homedir());
  for (let each = dirname(cwd); each !== above.at(-1) && !isOutside(each); each = dirname(each)) above.push(each);
  const nearest = above.find((folder) => MANIFESTS.some((name) => existsSync(join(folder, name))));
  if (!nearest) return repository ?? cwd;
  for (const folder of above.slice(above.indexOf(nearest) + 1)) {
    const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8').catch(() => '');
    const patterns = [
      ...(tryParseJson((await read('package.json')).replace(/^\ufeff/, ''), workspacesSchema)?.workspaces ?? []),
      ...pnpmWorkspaces(await read('pnpm-workspace.yaml')),
    ];
    if (
      workspaceMatcher(patterns)(pathFrom(folder, nearest)) ||
      /^\[tool\.uv\.workspace\]/m.test(await read('pyproject.toml'))
    )
      return folder;
  }
  return nearest;
}
