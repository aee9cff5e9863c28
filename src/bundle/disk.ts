import { constants } from 'node:fs';
import { chmod, copyFile, lstat, mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { ContentError } from '../core/errors.ts';
import { BUNDLE_LIMIT, isPastBundleLimit } from '../core/limits.ts';
import { findArchive, lostArchive, type SharedArchive, sharedArchivesOf } from './shared-archives.ts';
import { SUITE, suiteAround } from './suite.ts';
import { fileAt, mergeTrees, type Tree, type TreeFile } from './tree.ts';

// What tools leave in a folder, an author's workspace, what `unpack` adds, and what `npm ci` leaves after a try by hand.
const LITTER = /^(\.git|workspace|faultcase-pack|repro\/node_modules)$|(^|\/)(\.DS_Store|Thumbs\.db|__pycache__)$/;
// The user's own edits, which are not scrubbed, and the swap and lock files of an editor that is still open.
const EDITING = /^fix\/edits$|(^|\/)\.(#[^/]+|[^/]+\.sw[n-p])$/;
const OPEN_FILES = 16;

interface Listed {
  path: string;
  executable: boolean;
  /** Where it is on the disk. */
  from: string;
}

/** Reads a folder where it is. A case of a suite reads as a whole bundle, with the archives that it shares. */
export async function readTree(root: string): Promise<Tree> {
  return mergeTrees(await sharedFiles(root, requireArchive), await ownFiles(root));
}

/** The same for a reader that needs only the hashes of a case's archives, which therefore need not be here. */
export async function readTreeUnfetched(root: string): Promise<Tree> {
  const named = async ({ sha256, stored }: SharedArchive): Promise<TreeFile> => ({
    sha256,
    size: 0,
    executable: false,
    content: stored,
  });
  return mergeTrees(await sharedFiles(root, named), await ownFiles(root));
}

/** Copies a folder into `scratch` and reads the copy, so that what is checked is what runs. */
export async function snapshotTree(root: string, scratch: string): Promise<Tree> {
  const shared = [...(await sharedFiles(root, requireArchive))].map(
    ([path, { content }]): Listed => ({ path, from: content as string, executable: false }),
  );
  return toTree([...shared, ...(await listFiles(root))], async ({ from, executable }, index) => {
    const copy = join(scratch, String(index));
    await copyFile(from, copy, constants.COPYFILE_FICLONE);
    return fileAt(copy, executable);
  });
}

/** Everything is readable by all whatever the umask, because the scenario runs as another user. */
export function writeTree(tree: Tree, root: string): Promise<void> {
  return placeTree(tree, root, (from, to) => copyFile(from, to, constants.COPYFILE_FICLONE));
}

/** The same for files that are on the disk of `root`, and are not needed where they are. */
export function moveTree(tree: Tree, root: string): Promise<void> {
  return placeTree(tree, root, rename);
}

async function placeTree(tree: Tree, root: string, place: (from: string, to: string) => Promise<void>): Promise<void> {
  const folders = new Set([root]);
  for (const path of tree.keys()) {
    for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) folders.add(join(root, folder));
  }
  for (const folder of [...folders].sort()) {
    await mkdir(folder, { recursive: true });
    await chmod(folder, 0o755);
  }
  await mapSettled([...tree], async ([path, { content, executable }]) => {
    const target = join(root, path);
    if (typeof content === 'string') await place(content, target);
    else await writeFile(target, content);
    await chmod(target, executable ? 0o755 : 0o644);
  });
}

async function toTree(files: Listed[], read: (file: Listed, index: number) => Promise<TreeFile>): Promise<Tree> {
  return new Map(await mapSettled(files, async (file, index) => [file.path, await read(file, index)] as const));
}

/** Waits for every copy even when one fails, so that nothing is still writing during the clean-up. */
async function mapSettled<T, R>(items: T[], work: (item: T, index: number) => Promise<R>): Promise<R[]> {
  const limit = pLimit(OPEN_FILES);
  const pending = items.map((item, index) => limit(work, item, index));
  await Promise.allSettled(pending);
  return Promise.all(pending);
}

async function listFiles(root: string): Promise<Listed[]> {
  const suite = suiteAround(root);
  const files: Listed[] = [];
  const folders = [''];
  let bytes = 0;
  for (const folder of folders) {
    for (const name of (await readdir(join(root, folder))).sort()) {
      const path = folder + name;
      if (LITTER.test(path) || EDITING.test(path) || (suite && path === SUITE.record)) continue;
      const from = join(root, path);
      const stats = await lstat(from);
      if (stats.isDirectory()) folders.push(`${path}/`);
      else if (stats.isFile()) files.push({ path, from, executable: (stats.mode & 0o100) !== 0 });
      else throw new ContentError(`${path}: a link or special file; a bundle holds only regular files and folders`);
      bytes += stats.isFile() ? stats.size : 0;
      if (isPastBundleLimit(bytes, files.length + folders.length - 1)) {
        throw new ContentError(`${path}: the bundle is past its ${BUNDLE_LIMIT}`);
      }
    }
  }
  return files;
}

async function ownFiles(root: string): Promise<Tree> {
  return toTree(await listFiles(root), ({ from, executable }) => fileAt(from, executable));
}

async function sharedFiles(root: string, read: (archive: SharedArchive) => Promise<TreeFile>): Promise<Tree> {
  return new Map(
    await mapSettled(await sharedArchivesOf(root), async (each) => [each.path, await read(each)] as const),
  );
}

async function requireArchive(archive: SharedArchive): Promise<TreeFile> {
  const file = await findArchive(archive);
  if (file) return file;
  throw await lostArchive(archive, 'It has not been fetched.', 'Fetch it with `faultcase suite archives`.');
}
