import { chmod, lstat, mkdir, mkdtemp, readdir, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isAbandoned, ownerMark } from './owner.ts';
import { remove } from './paths.ts';

const NAME = /^\.?faultcase-([0-9a-f]{8}-\d+)-/;
const swept = new Set<string>();

/** A private folder in `parent`. The first one there also clears away those of processes that were killed. */
export async function makeScratch(given = tmpdir()): Promise<string> {
  await mkdir(given, { recursive: true });
  // Programs print real paths. On macOS the temporary folder is behind a link, and on Windows it may have a short name.
  const parent = await realpath(given);
  if (!swept.has(parent)) {
    swept.add(parent);
    const names = await readdir(parent).catch(() => []);
    const abandoned = names.filter((name) => isAbandoned(NAME.exec(name)?.[1] ?? ''));
    await Promise.allSettled(abandoned.map((name) => discard(join(parent, name))));
  }
  // Hidden among a user's files only. Projects run in the others, and many tools skip any path with a hidden folder in it.
  const dot = given === tmpdir() ? '' : '.';
  return mkdtemp(join(parent, `${dot}faultcase-${ownerMark()}-`));
}

export async function withScratch<T>(work: (dir: string) => Promise<T>, parent?: string): Promise<T> {
  const dir = await makeScratch(parent);
  try {
    return await work(dir);
  } finally {
    await discard(dir);
  }
}

/** A scenario may have locked its folders. What still cannot be removed is left for a sweep, and changes no result. */
async function discard(dir: string): Promise<void> {
  await remove(dir)
    .catch(() => unlock(dir).then(() => remove(dir)))
    .catch(() => {});
}

async function unlock(dir: string): Promise<void> {
  if (!(await lstat(dir)).isDirectory()) return;
  await chmod(dir, 0o700);
  for (const name of await readdir(dir)) await unlock(join(dir, name));
}
