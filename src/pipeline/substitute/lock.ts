import { PATHS } from '../../bundle/layout.ts';
import { filterTree, hashTree, mergeTrees, subtree, type Tree } from '../../bundle/tree.ts';
import { type ExecutionOptions, notice, step } from '../../core/options.ts';
import type { Release } from '../../ecosystem/authoring.ts';
import type { Bundle } from '../../verify/inspect.ts';
import type { Packages, Stated } from '../capture/packages/packages.ts';
import type { Placed } from './lay-over.ts';
import { scenarioField } from './locate.ts';

export interface Locking {
  placed: Placed;
  bundle: Bundle;
  /** The bundle's lock files and `vendor/`. */
  stored: Tree;
  packages: Packages;
  once(key: string[], make: () => Promise<Tree>): Promise<Tree>;
}

/** The lock files and `vendor/` that the source's own lock comes to. One that names no packages keeps the bundle's. */
export async function lockOf(locking: Locking, options: ExecutionOptions): Promise<Tree> {
  const { placed, bundle, stored, packages, once } = locking;
  const { authoring } = packages;
  const source = placed.project;
  const ownFolder = (await scenarioField(bundle, 'folder')) ?? '';
  const folder = ownFolder || placed.folder.slice(0, -1);
  const [stated, releases] = [await packages.stated(source.files, folder), await authoring.lockedPackages(stored)];
  // What the scenario needs and the project never named, such as a compiler or a test runner, stays.
  const { direct: named } = await packages.stated(subtree(bundle.tree, PATHS.app), ownFolder);
  const isDropped = ({ name, isDirect }: Release): boolean =>
    isDirect && Object.hasOwn(named, name) && !Object.hasOwn(stated.direct, name);
  // Then nothing has to be downloaded.
  if (agrees(stated, releases) && !releases.some(isDropped)) return stored;

  const fresh = await once(['source', source.given, authoring.ecosystem.language, folder], async () => {
    step(options, `Locking and vendoring the dependencies of ${source.description}`);
    const project = { files: source.files, folder, command: [], output: { stdout: '', stderr: '' } };
    const { files, notes } = await packages.lock(project, bundle.manifest.runtime_version ?? '', options);
    for (const note of notes) notice(options, note);
    return files;
  });
  const present = (await authoring.lockedPackages(fresh)).map(({ name }) => name);
  const needed = releases.filter((each) => each.isDirect && !isDropped(each) && !present.includes(each.name));
  const changes = Object.fromEntries(needed.map(({ name, version }) => [name, version]));
  // The image's build copies the folder, so it may not be empty.
  const whole = mergeTrees(
    filterTree(stored, (path) => path.endsWith('.md')),
    fresh,
  );
  if (needed.length === 0) return whole;
  const offered = mergeTrees(stored, whole);
  return once(['kept', hashTree(offered), JSON.stringify(changes)], () =>
    relocked(offered, authoring.relock(offered, changes, options)),
  );
}

/** `repro` with a new lock and the archives that it names. */
export async function relocked(repro: Tree, lock: Promise<Tree>): Promise<Tree> {
  return mergeTrees(
    filterTree(repro, (path) => !path.startsWith('vendor/') || path.endsWith('.md')),
    await lock,
  );
}

function agrees({ direct, pins, hasArchives }: Stated, releases: Release[]): boolean {
  const isMet = ([name, version]: [string, string]): boolean =>
    releases.some((each) => each.name === name && each.isTop && each.version === version);
  const isPinned = ({ name, version }: Release): boolean => pins.get(name)?.includes(version) ?? true;
  return !hasArchives && Object.entries(direct).every(isMet) && releases.every(isPinned);
}
