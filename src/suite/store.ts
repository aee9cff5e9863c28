import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import { refuseArchive } from '../bundle/archive/open.ts';
import { writeTree } from '../bundle/disk.ts';
import { FORMAT_VERSION, parseVersioned } from '../bundle/format.ts';
import { PATHS } from '../bundle/layout.ts';
import { wholeFile } from '../bundle/shared-archives.ts';
import {
  type ArchivesIn,
  type CaseRecord,
  DEFAULT_SUITE,
  isSuite,
  readCaseRecord,
  SUITE,
  suiteSchema,
} from '../bundle/suite.ts';
import { filterTree, mergeTrees, sha256, type Tree, type TreeFile, treeOf } from '../bundle/tree.ts';
import { writeAtomically } from '../core/atomic.ts';
import { ContentError, codeOf, FaultcaseError, usageError } from '../core/errors.ts';
import { formatJson } from '../core/json.ts';
import { remove } from '../core/paths.ts';
import { withScratch } from '../core/scratch.ts';
import { escapeRegex } from '../core/text.ts';
import { publish } from '../pipeline/emit/output.ts';
import { isId } from './ids.ts';

const OPEN_FILES = 16;
/** Every byte is hashed, so git may neither convert a file nor leave one out. */
const FOR_GIT = {
  '.gitattributes': `* -text\n${SUITE.history} merge=union\n`,
  '.gitignore': '!*\n.faultcase-*\n.DS_Store\nThumbs.db\n__pycache__\ncases/*/repro/node_modules\n/faultcase-pack\n',
};

export interface Case {
  id: string;
  folder: string;
  record: CaseRecord;
}

/** A folder under `cases/` whose record cannot be read. */
export interface BrokenCase {
  id: string;
  folder: string;
  record?: undefined;
  problem: string;
  /** A newer faultcase wrote it. */
  refusal?: FaultcaseError;
}

type Facts = Omit<CaseRecord, 'format_version' | 'sha256' | 'archives'>;

/** A suite's folder. Each change appears whole or not at all. */
export class Suite {
  readonly root: string;
  archivesIn: ArchivesIn;

  private constructor(root: string, archivesIn: ArchivesIn = 'git') {
    this.root = root;
    this.archivesIn = archivesIn;
  }

  static async open(root: string): Promise<Suite> {
    await refuseArchive(root);
    if (!isSuite(root)) {
      const above = root === DEFAULT_SUITE ? projectAbove(resolve()) : undefined;
      const hint = above
        ? `${relative('.', above)} has one. Run this there, or give --suite.`
        : 'Start one with `faultcase suite add BUNDLE`, or give --suite.';
      throw usageError(`There is no suite in ${root}.`, hint);
    }
    try {
      const { archives } = parseVersioned(SUITE.marker, await readFile(join(root, SUITE.marker)), suiteSchema);
      return new Suite(root, archives);
    } catch (error) {
      throw error instanceof ContentError ? usageError(`${root} cannot be read. ${error.problems[0]}`) : error;
    }
  }

  /** One that does not exist yet is made with its first case. */
  static async openOrNew(root: string): Promise<Suite> {
    if (isSuite(root)) return Suite.open(root);
    await refuseArchive(root);
    const names = await readdir(root).catch((error) => (codeOf(error) === 'ENOENT' ? [] : [root]));
    // Another process may be making it just now.
    const isOurs = (name: string): boolean => name.startsWith('.') || Object.values<string>(SUITE).includes(name);
    if (!names.every(isOurs))
      throw usageError(`${root} holds other things, and is no suite.`, 'Give --suite a new folder.');
    return new Suite(root);
  }

  folderOf(id: string): string {
    return join(this.root, SUITE.cases, id);
  }

  async ids(): Promise<string[]> {
    const entries = await readdir(join(this.root, SUITE.cases), { withFileTypes: true }).catch((error) => {
      if (codeOf(error) !== 'ENOENT') throw error;
      return [];
    });
    return entries.flatMap((entry) => (entry.isFile() || entry.name.startsWith('.') ? [] : [entry.name])).sort();
  }

  /** All of them, or those that the patterns name. `*` is any text. */
  async cases(patterns: string[] = []): Promise<(Case | BrokenCase)[]> {
    const ids = await this.ids();
    const wanted = new Set(
      patterns.flatMap((pattern) => {
        const regex = new RegExp(`^${pattern.split(/\*+/).map(escapeRegex).join('.*')}$`);
        const found = ids.filter((id) => regex.test(id));
        if (found.length === 0) throw this.#noSuchCase(pattern);
        return found;
      }),
    );
    return pLimit(OPEN_FILES).map(patterns.length > 0 ? [...wanted].sort() : ids, (id) => this.#read(id));
  }

  async find(id: string): Promise<Case | BrokenCase | undefined> {
    // On macOS and Windows, two such ids would be one folder.
    const twin = (await this.ids()).find((each) => each.toLowerCase() === id.toLowerCase());
    return twin === undefined ? undefined : this.#read(twin);
  }

  async get(id: string): Promise<Case> {
    const found = await this.find(id);
    if (!found) throw this.#noSuchCase(id);
    if (!found.record) throw found.refusal ?? usageError(`${id} cannot be read. ${found.problem}`);
    return found;
  }

  /** Writes a case, or replaces it. Its archives go first, so that it never lacks one, but for the hashes in `left`. */
  async put(id: string, files: Tree, facts: Facts, left: string[] = []): Promise<Case> {
    const earlier = await this.find(id);
    if (!isSuite(this.root)) {
      for (const [name, text] of Object.entries(FOR_GIT))
        if (!existsSync(join(this.root, name))) await writeAtomically(join(this.root, name), text, 0o644);
      await writeAtomically(join(this.root, SUITE.marker), formatJson({ format_version: FORMAT_VERSION }), 0o644);
    }
    const shared: Tree = facts.kind === 'bundle' ? archivesAmong(files) : new Map();
    await this.storeArchives([...shared.values()].filter((file) => !left.includes(file.sha256)));
    const record: CaseRecord = {
      format_version: FORMAT_VERSION,
      ...facts,
      sha256: hashCase(facts.kind, files),
      archives: Object.fromEntries([...shared].map(([path, file]) => [path, file.sha256]).sort()),
    };
    const own = filterTree(files, (path) => !shared.has(path));
    const folder = earlier?.folder ?? this.folderOf(id);
    await publish(mergeTrees(own, treeOf({ [SUITE.record]: formatJson(record) })), folder, earlier !== undefined);
    if (earlier) await this.removeUnusedArchives();
    return { id: earlier?.id ?? id, folder, record };
  }

  amend({ folder, record }: Case, changes: Partial<CaseRecord>): Promise<void> {
    return writeAtomically(join(folder, SUITE.record), formatJson({ ...record, ...changes }), 0o644);
  }

  async remove(cases: (Case | BrokenCase)[]): Promise<void> {
    for (const { folder } of cases) await withScratch((scratch) => rename(folder, join(scratch, 'old')), this.root);
    await this.removeUnusedArchives();
  }

  /** The hashes of the archives in the suite's own folder. */
  async storedArchives(): Promise<string[]> {
    const names = await readdir(join(this.root, SUITE.archives)).catch(() => []);
    return names.filter((name) => /^[0-9a-f]{64}$/.test(name));
  }

  async storeArchives(files: TreeFile[]): Promise<void> {
    const archives = join(this.root, SUITE.archives);
    for (const file of files) {
      const path = join(archives, file.sha256);
      if (await wholeFile(path, file.sha256)) continue;
      await mkdir(archives, { recursive: true });
      await withScratch(async (scratch) => {
        await writeTree(new Map([['file', { ...file, executable: false }]]), join(scratch, 'new'));
        await rename(join(scratch, 'new', 'file'), path);
      }, archives);
    }
  }

  /** A case that cannot be read may need any of them, so they wait until it is mended or removed. */
  async removeUnusedArchives(): Promise<void> {
    const cases = await this.cases();
    if (cases.some((each) => !each.record)) return;
    const needed = new Set(cases.flatMap((each) => Object.values(each.record?.archives ?? {})));
    for (const digest of await this.storedArchives())
      if (!needed.has(digest)) await remove(join(this.root, SUITE.archives, digest));
  }

  async keepArchivesIn(archives: ArchivesIn): Promise<void> {
    const marker = formatJson({ format_version: FORMAT_VERSION, archives });
    await writeAtomically(join(this.root, SUITE.marker), marker, 0o644);
    this.archivesIn = archives;
  }

  async #read(id: string): Promise<Case | BrokenCase> {
    const folder = this.folderOf(id);
    try {
      return { id, folder, record: await readCaseRecord(folder) };
    } catch (error) {
      if (error instanceof FaultcaseError) return { id, folder, problem: error.message, refusal: error };
      if (error instanceof ContentError) return { id, folder, problem: error.problems[0] as string };
      throw error;
    }
  }

  #noSuchCase(id: string): Error {
    if (!isId(id) && existsSync(id))
      return usageError(`"${id}" is a path, and not the id of a case.`, 'To check your code, name it with --source.');
    return usageError(`${this.root} has no case ${id}.`, 'See `faultcase suite list`.');
  }
}

export function archivesAmong(bundle: Tree): Tree {
  return filterTree(bundle, (path) => path.startsWith(PATHS.vendor) && !path.endsWith('.md'));
}

/** The nearest folder above this one that has a suite in the usual place. */
function projectAbove(folder: string): string | undefined {
  const parent = dirname(folder);
  if (parent === folder) return undefined;
  return isSuite(join(parent, DEFAULT_SUITE)) ? parent : projectAbove(parent);
}

/** Of what decides a check. File modes are left out, since git on Windows loses them. */
export function hashCase(kind: CaseRecord['kind'], files: Tree): string {
  const decides = (path: string): boolean =>
    kind !== 'bundle' ||
    path.startsWith(PATHS.repro) ||
    [PATHS.manifest, PATHS.patch, PATHS.patchTarget].some((each) => each === path);
  const paths = [...files.keys()].filter(decides).sort();
  return sha256(JSON.stringify(paths.map((path) => [path, files.get(path)?.sha256])));
}
