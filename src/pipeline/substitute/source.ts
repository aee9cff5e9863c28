import { existsSync } from 'node:fs';
import { lstat, realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { fileAt, filterTree, mergeTrees, readTextIfAny, subtree, type Tree, underFolder } from '../../bundle/tree.ts';
import { usageError } from '../../core/errors.ts';
import { findCommit } from '../../core/git.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { contains, pathFrom } from '../../core/paths.ts';
import { isTestFile } from '../../core/test-files.ts';
import { isSecretName } from '../../scrub/around.ts';
import { customerCode } from '../../verify/author-guards.ts';
import type { Bundle } from '../../verify/inspect.ts';
import { isProtected } from '../../verify/patch-scope.ts';
import { isLock } from '../capture/fix.ts';
import { findPlace } from '../capture/host/place.ts';
import { readWorkingTree } from '../capture/host/project.ts';
import type { Packages } from '../capture/packages/packages.ts';
import { holdsSecrets, isTestData } from '../capture/secrets.ts';

/** A working tree as it was when it was read: the files that `capture` would take, with no scrubbing. */
export class Source {
  readonly description: string;
  readonly files: Tree;
  #root: string;
  #given: string;

  private constructor(given: string, root: string, files: Tree, commit: string | undefined) {
    this.description = `the working tree${commit ? ` at ${commit.slice(0, 7)}` : ''}`;
    this.files = files;
    this.#root = root;
    this.#given = given;
  }

  static async read(given: string, scratch: string, ours: string[], options: ExecutionOptions): Promise<Source> {
    if (!(await stat(given).catch(() => undefined))?.isDirectory())
      throw usageError(`--source ${given} is not a folder.`);
    const root = await realpath(given);
    const real = await Promise.all(ours.map((path) => realpath(path).catch(() => resolve(path))));
    const inside = real.filter((path) => path !== root && contains(root, path));
    const left = inside.map((path) => `${pathFrom(root, path)}/`);
    const { repository } = await findPlace(root, { out: scratch });
    const isExcluded = (path: string): boolean => left.some((each) => `${path}/`.startsWith(each));
    const place = { root, repository, folder: '', project: '', includes: [], isExcluded };
    const files = new Map((await readWorkingTree(place, scratch, options)).files);
    for (const path of files.keys()) if (!isTestData(path) && (await holdsSecrets(files, path))) files.delete(path);
    return new Source(given, root, files, repository && (await findCommit(root, 'HEAD')));
  }

  /** The bundle `tree` with these files as its `app/`. All that judges stays the bundle's. */
  async layOver(bundle: Bundle, tree: Tree, packages: Packages | undefined): Promise<Tree> {
    const { manifest } = bundle;
    const isCaptured = manifest.observe === 'output';
    const isOurs = (path: string): boolean =>
      isProtected(manifest, PATHS.app + path) ||
      isLock(path, packages) ||
      path.startsWith('node_modules/') ||
      // A test that came later is not this bug's, and may need what a bundle lacks.
      (isCaptured && isTestFile(path));
    const stored = subtree(bundle.tree, PATHS.app);
    const today = filterTree(mergeTrees(await this.#ignoredAmong(stored), this.files), (path) => !isOurs(path));
    const app = mergeTrees(today, filterTree(stored, isOurs));
    await this.#requireFit(bundle, app);
    return mergeTrees(
      filterTree(tree, (path) => !path.startsWith(PATHS.app)),
      underFolder(PATHS.app, app),
    );
  }

  /** A bundle may have been captured with files that git ignores, such as a build. */
  async #ignoredAmong(stored: Tree): Promise<Tree> {
    const found = new Map(filterTree(stored, () => false));
    for (const path of stored.keys()) {
      const file = join(this.#root, path);
      if (this.files.has(path) || isSecretName(path) || !existsSync(file)) continue;
      const stats = await lstat(file);
      if (!stats.isFile() || !contains(this.#root, await realpath(file))) continue;
      found.set(path, await fileAt(file, (stats.mode & 0o100) !== 0));
      if (await holdsSecrets(found, path)) found.delete(path);
    }
    return found;
  }

  /** The wrong folder must not look like a regression. */
  async #requireFit(bundle: Bundle, app: Tree): Promise<void> {
    const code = [...subtree(customerCode(bundle), PATHS.app).keys()];
    const entry = (await scenarioField(bundle, 'entry'))?.replace(/^app\//, '');
    const lacking = entry && !app.has(entry) ? entry : code.every((path) => !app.has(path)) && code[0];
    if (!lacking) return;
    throw usageError(
      `--source ${this.#given} has no ${lacking}, which the scenario runs.`,
      "Give the folder that is laid out as the bundle's repro/app/. If that is a customer's code, test your package with --with instead.",
    );
  }
}

/** A text that the test file hands to our harness. */
export async function scenarioField({ tree, ecosystem }: Bundle, name: string): Promise<string | undefined> {
  const path = PATHS.repro + ecosystem?.testFile;
  const test = (await readTextIfAny(tree, path)) ?? '';
  return new RegExp(String.raw`^(?: {2}| {4})${name} ?[:=] ?["']([^"'\\\n]*)["']`, 'm').exec(test)?.[1];
}
