import { mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readTree, writeTree } from '../../bundle/disk.ts';
import { PATHS } from '../../bundle/layout.ts';
import { hashBundle } from '../../bundle/read.ts';
import { filterTree, hashTree, mergeTrees, subtree, type Tree, underFolder } from '../../bundle/tree.ts';
import { ContentError, FaultcaseError, usageError } from '../../core/errors.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import type { Bundle } from '../../verify/inspect.ts';
import type { Substitute } from '../../verify/substitute.ts';
import { packagesOf } from '../capture/language.ts';
import type { Packages } from '../capture/packages/packages.ts';
import { type GivenBuilds, readGivenBuilds, swapIn } from './builds.ts';
import { homeOf } from './home.ts';
import { layOver, type Placed, placeIn } from './lay-over.ts';
import { lockOf } from './lock.ts';
import { Source } from './source.ts';

export interface InPlace {
  /** A folder whose files take the place of `app/`, with its own lock. */
  source?: string;
  /** Builds to swap in, over any pin: `./sdk.tgz`, `./sdk.whl` or `PKG@VERSION`. */
  with?: string[];
}

/** The bundle uses none of the packages that are to be swapped, so a run would show nothing about them. */
export class NotInvolved extends FaultcaseError {
  constructor(message: string) {
    super('usage', message);
  }
}

/** Today's code and packages, read once, to be laid over any number of bundles. */
export class Substitution {
  readonly description: string;
  #source: Source | undefined;
  #builds: GivenBuilds;
  #options: ExecutionOptions;
  #scratch: string;
  #used = new Set<string>();
  #replaced = new Set<string>();
  /** Bundles often share a lock, and resolving one takes seconds. */
  #locks = new Map<string, Promise<Tree>>();

  private constructor(
    source: Source | undefined,
    builds: GivenBuilds,
    scratch: string,
    options: InPlace & ExecutionOptions,
  ) {
    const named = (options.with ?? []).map((spec) => (/\.(tgz|whl|gz)$/i.test(spec) ? basename(spec) : spec));
    this.description = [...(source ? [source.description] : []), ...named].join(' and ');
    this.#source = source;
    this.#builds = builds;
    this.#scratch = scratch;
    this.#options = options;
  }

  /** Undefined where nothing is to be put in place. `ours` are paths that are no part of the source. */
  static async read(
    options: InPlace & ExecutionOptions,
    scratch: string,
    ours: string[],
  ): Promise<Substitution | undefined> {
    if (options.source === undefined && !options.with?.length) return undefined;
    const builds = await readGivenBuilds(options.with ?? [], options);
    const source = options.source === undefined ? undefined : await Source.read(options.source, scratch, ours, options);
    return new Substitution(source, builds, scratch, options);
  }

  /** `home` is the folder that a case remembers. */
  of({ withPatch, home }: { withPatch: boolean; home?: string }): Substitute {
    return { description: this.description, withPatch, apply: (bundle, tree) => this.#apply(bundle, tree, home) };
  }

  /** Whether the source took the place of this bundle's code, and so of its patch. */
  replacedCodeOf(bundleSha256: string | null): boolean {
    return this.#replaced.has(bundleSha256 ?? '');
  }

  /** A pass says nothing about a build that nothing loaded. */
  noteUnused(): void {
    const names = [...this.#builds.values()].flat().map(({ name }) => name);
    const spelling = (name: string): string => name.toLowerCase().replace(/[_.]/g, '-');
    const used = [...this.#used].map(spelling);
    for (const name of names.filter((each) => !used.includes(spelling(each))))
      notice(this.#options, `Nothing that ran uses ${name}, so that --with had no effect.`);
  }

  async #apply(bundle: Bundle, tree: Tree, home: string | undefined): Promise<Tree> {
    const packages = packagesOf(bundle.manifest.language);
    const placed = await this.#place(bundle, home);
    const withApp = placed ? await layOver(bundle, tree, placed, packages) : tree;
    const builds = (packages && this.#builds.get(packages.authoring)) ?? [];
    if (bundle.classic && builds.length > 0)
      throw usageError('A classic bundle vendors nothing, so --with cannot swap a package in it.');
    if (!packages || bundle.classic) return placed ? withApp : this.#notInvolved();
    const isLock = (path: string): boolean => isLockOf(packages, path);
    let lock = filterTree(subtree(tree, PATHS.repro), isLock);
    const once = (key: string[], make: () => Promise<Tree>): Promise<Tree> => {
      const id = JSON.stringify([bundle.manifest.runtime_version, ...key]);
      if (!this.#locks.has(id))
        this.#locks.set(
          id,
          make().then((made) => this.#keep(made)),
        );
      return this.#locks.get(id) as Promise<Tree>;
    };
    try {
      if (placed) lock = await lockOf({ placed, bundle, stored: lock, packages, once }, this.#options);
      const used = (await packages.authoring.lockedPackages(lock)).map(({ name }) => name);
      const wanted = builds.filter(({ name }) => used.includes(name));
      if (wanted.length === 0 && !placed) this.#notInvolved();
      for (const build of wanted) this.#used.add(build.name);
      const from = lock;
      if (wanted.length > 0)
        lock = await once(['with', hashTree(from)], () => swapIn(from, wanted, packages.authoring, this.#options));
    } catch (error) {
      // That says nothing about the bug.
      if (error instanceof ContentError)
        throw usageError(`${this.description} cannot be installed: ${error.problems[0]}`);
      throw error;
    }
    const rest = filterTree(
      withApp,
      (path) => !path.startsWith(PATHS.repro) || !isLock(path.slice(PATHS.repro.length)),
    );
    return mergeTrees(rest, underFolder(PATHS.repro, lock));
  }

  /** Some of a new lock's files are in the snapshot of the bundle that asked first, which goes when that is done. */
  async #keep(lock: Tree): Promise<Tree> {
    const folder = await mkdtemp(join(this.#scratch, 'lock'));
    await writeTree(lock, folder);
    return readTree(folder);
  }

  async #place(bundle: Bundle, remembered: string | undefined): Promise<Placed | undefined> {
    if (!this.#source) return undefined;
    const home = await homeOf(bundle, this.#source, remembered);
    if (home === undefined) return undefined;
    this.#replaced.add(hashBundle(bundle.tree));
    return placeIn(this.#source, home, bundle);
  }

  #notInvolved(): never {
    if (this.#source)
      throw new NotInvolved(
        "Its code is a customer's, which uses this project's package. Give a build of that with --with.",
      );
    throw new NotInvolved(`The bundle does not use ${this.description}.`);
  }
}

function isLockOf({ authoring }: Packages, path: string): boolean {
  return authoring.ecosystem.lockFiles.includes(path) || path === '.python-version' || path.startsWith('vendor/');
}
