import { existsSync } from 'node:fs';
import { lstat, readFile, rmdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { readTree, writeTree } from '../../bundle/disk.ts';
import { readVersioned } from '../../bundle/format.ts';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { filterTree, hashTree, type Tree, treeOf } from '../../bundle/tree.ts';
import { type WorkspaceState, workspaceSchema } from '../../bundle/workspace.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { ContentError, usageError } from '../../core/errors.ts';
import { formatJson } from '../../core/json.ts';
import { MB } from '../../core/limits.ts';
import { remove } from '../../core/paths.ts';

/** What an author writes, from the draft's folder. Anything else there is theirs, and is never read or removed. */
export const DRAFT = {
  judgement: 'judgement.json',
  refusal: 'refusal.json',
  case: PATHS.case,
  app: 'app/',
  versions: 'versions.json',
  patch: 'fix.patch',
  analysis: 'analysis.md',
} as const;

export const FROZEN = [
  PATHS.manifest,
  PATHS.case,
  PATHS.compiled,
  PATHS.input,
  PATHS.repro,
  PATHS.evidence,
  PATHS.ticket,
  PATHS.analysis,
];

export function isWorkspace(out: string): boolean {
  return existsSync(resolve(out, WORKSPACE.state));
}

/** Whether `path` is one of these files, or in one of these folders. */
export function isAmong(path: string, places: readonly string[]): boolean {
  return places.some((place) => (place.endsWith('/') ? path.startsWith(place) : path === place));
}

/** The files of a workspace in `out`. */
export class Workspace {
  readonly out: string;
  readonly state: WorkspaceState;

  constructor(out: string, state: WorkspaceState) {
    this.out = out;
    this.state = state;
  }

  static async open(out: string): Promise<Workspace> {
    try {
      await requireOwnFolders(out);
      const stored = treeOf({ [WORKSPACE.state]: await readFile(resolve(out, WORKSPACE.state)) });
      return new Workspace(out, await readVersioned(stored, WORKSPACE.state, workspaceSchema));
    } catch (error) {
      if (!(error instanceof ContentError)) throw error;
      throw usageError(`${out} cannot be resumed. ${error.problems[0]}`, 'Put it back, or start again with --force.');
    }
  }

  at(path: string): string {
    return resolve(this.out, path);
  }

  save(): Promise<void> {
    return writeAtomically(this.at(WORKSPACE.state), formatJson(this.state), 0o644);
  }

  /** Throws `ContentError` where it holds a link. */
  async readDraft(): Promise<Tree> {
    if (!existsSync(this.at(WORKSPACE.draft))) return new Map();
    return filterTree(await readTree(this.at(WORKSPACE.draft)), (path) => isAmong(path, Object.values(DRAFT)));
  }

  /** Freezes the bundle as it is, and hands out a draft. What the author has written ahead stays. */
  async begin(stage: WorkspaceState['stage'], draft: Tree): Promise<void> {
    await requireOwnFolders(this.out);
    const frozen = filterTree(await readTree(this.out), (path) => isAmong(path, FROZEN));
    await remove(this.at(WORKSPACE.frozen));
    await writeTree(
      filterTree(frozen, (path) => hasCopy(path, frozen)),
      this.at(WORKSPACE.frozen),
    );
    const ahead = await this.readDraft();
    await writeTree(
      filterTree(draft, (path) => !ahead.has(path)),
      this.at(WORKSPACE.draft),
    );
    this.state.stage = stage;
    this.state.frozen = Object.fromEntries([...frozen].map(([path, { sha256 }]) => [path, sha256]));
    this.state.draft_sha256 = hashTree(draft);
    await this.save();
  }

  /** How `tree`, the folder as it is now, departs from what was frozen. */
  departures(tree: Tree): string[] {
    const frozen = new Map(Object.entries(this.state.frozen));
    const added = [...tree.keys()].filter((path) => isAmong(path, FROZEN) && !frozen.has(path));
    const changed = [...frozen].filter(([path, sha256]) => tree.get(path)?.sha256 !== sha256).map(([path]) => path);
    const remedy = (path: string): string =>
      existsSync(this.at(WORKSPACE.frozen + path)) ? `Copy ${WORKSPACE.frozen}${path} back` : 'Put it back';
    return [
      ...changed.map((path) => `${path} is frozen, and was changed. ${remedy(path)}, and work in ${WORKSPACE.draft}`),
      ...added.map((path) => `${path} was added to a frozen folder. Move it to ${WORKSPACE.draft}, or remove it`),
    ];
  }

  /** Writes the packages' source for an outside author, unless the same packages are there. */
  async unpack(sources: Tree): Promise<void> {
    if ([...sources.keys()].every((path) => existsSync(this.at(WORKSPACE.sdk + path)))) return;
    await remove(this.at(WORKSPACE.sdk));
    await writeTree(sources, this.at(WORKSPACE.sdk));
  }

  async close({ keepsDraft = false } = {}): Promise<void> {
    await requireOwnFolders(this.out);
    if (!keepsDraft) await this.discard(...Object.values(DRAFT));
    const { prompt, reference, sdk, frozen, state, draft, root } = WORKSPACE;
    for (const path of [prompt, reference, sdk, frozen, state]) await remove(this.at(path));
    for (const folder of [draft, root]) await rmdir(this.at(folder)).catch(() => {});
  }

  /** Removes parts of the draft that have been taken over. */
  async discard(...paths: string[]): Promise<void> {
    for (const path of paths) await remove(this.at(WORKSPACE.draft + path));
  }
}

function hasCopy(path: string, frozen: Tree): boolean {
  return !path.startsWith(PATHS.vendor) && (frozen.get(path)?.size ?? 0) <= MB;
}

/** Through a link, we would write and remove files anywhere. */
async function requireOwnFolders(out: string): Promise<void> {
  for (const folder of [WORKSPACE.root, WORKSPACE.draft]) {
    const stats = await lstat(resolve(out, folder)).catch(() => undefined);
    if (stats && !stats.isDirectory()) throw new ContentError(`${folder.slice(0, -1)}: is not a folder`);
  }
}
