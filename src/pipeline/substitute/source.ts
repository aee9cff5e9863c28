import { existsSync } from 'node:fs';
import { lstat, mkdtemp, realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileAt, readText, type Tree, type TreeFile } from '../../bundle/tree.ts';
import { usageError } from '../../core/errors.ts';
import { findCommit } from '../../core/git.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { contains, isFile, pathFrom } from '../../core/paths.ts';
import { isSecretName } from '../../scrub/around.ts';
import { findPlace, MANIFESTS } from '../capture/host/place.ts';
import { readWorkingTree } from '../capture/host/project.ts';
import { holdsSecrets, isTestData } from '../capture/secrets.ts';
import { folderNamed, type Listing } from './locate.ts';

interface Read {
  given: string;
  root: string;
  repository: string | undefined;
  commit: string | undefined;
  files: Tree;
  holdsOurs: boolean;
  readInner(folder: string): Promise<Source>;
}

/** A working tree as it was when it was read: the files that `capture` would take, with no scrubbing. */
export class Source {
  readonly given: string;
  readonly description: string;
  readonly files: Tree;
  /** Its place in its repository: empty, or ending in a slash. */
  readonly prefix: string;
  /** The suite or the bundle is inside it. */
  readonly holdsOurs: boolean;
  #read: Read;
  #inner = new Map<string, Promise<Source>>();

  private constructor(read: Read) {
    const { given, root, repository, commit, files, holdsOurs } = read;
    this.given = given;
    this.description = `the working tree${commit ? ` at ${commit.slice(0, 7)}` : ''}`;
    this.files = files;
    this.prefix = folderNamed(pathFrom(repository ?? root, root));
    this.holdsOurs = holdsOurs;
    this.#read = read;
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
    const commit = repository && (await findCommit(root, 'HEAD'));
    const readInner = async (folder: string): Promise<Source> =>
      Source.read(join(given, folder), await mkdtemp(join(scratch, 'inner')), ours, options);
    return new Source({ given, root, repository, commit, files, holdsOurs: inside.length > 0, readInner });
  }

  get listing(): Listing {
    return { paths: new Set(this.files.keys()), read: (path) => readText(this.files, path) };
  }

  /** Also a file that git ignores. */
  has(path: string): boolean {
    return isFile(join(this.#read.root, path));
  }

  /** A project inside this one. It is read anew, since git may ignore its lock. */
  async at(folder: string): Promise<Source> {
    if (folder === '') return this;
    if (!this.#inner.has(folder)) this.#inner.set(folder, this.#read.readInner(folder));
    return this.#inner.get(folder) as Promise<Source>;
  }

  /** The folder of the nearest manifest, or of its workspace, as far as that is inside this tree. */
  async projectAround(folder: string): Promise<string> {
    if (folder === '') return '';
    const { root } = this.#read;
    const top = folderNamed(pathFrom(root, (await findPlace(join(root, folder), { out: root })).root));
    // With no manifest and no repository, it is only the folder that was asked about.
    const isGuess = top === folder && !this.#read.repository && !MANIFESTS.some((name) => this.has(folder + name));
    return folder.startsWith(top) && !isGuess ? top : '';
  }

  /** A bundle may have been captured with files that git ignores, such as a build. */
  async ignoredAmong(stored: Tree): Promise<Tree> {
    const { root } = this.#read;
    const found = new Map<string, TreeFile>();
    for (const path of stored.keys()) {
      const file = join(root, path);
      if (this.files.has(path) || isSecretName(path) || !existsSync(file)) continue;
      const stats = await lstat(file);
      if (!stats.isFile() || !contains(root, await realpath(file))) continue;
      found.set(path, await fileAt(file, (stats.mode & 0o100) !== 0));
      if (await holdsSecrets(found, path)) found.delete(path);
    }
    return found;
  }
}
