import { mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isAbandoned, ownerMark } from './owner.ts';
import { remove } from './paths.ts';

const NAME = /^\.faultcase-([0-9a-f]{8}-\d+)-/;
const swept = new Set<string>();

/** A private folder in `parent`. The first one there also clears away those of processes that were killed. */
export async function makeScratch(parent = tmpdir()): Promise<string> {
  await mkdir(parent, { recursive: true });
  if (!swept.has(parent)) {
    swept.add(parent);
    const names = await readdir(parent).catch(() => []);
    const abandoned = names.filter((name) => isAbandoned(NAME.exec(name)?.[1] ?? ''));
    await Promise.allSettled(abandoned.map((name) => remove(join(parent, name))));
  }
  return mkdtemp(join(parent, `.faultcase-${ownerMark()}-`));
}

export async function withScratch<T>(work: (dir: string) => Promise<T>, parent?: string): Promise<T> {
  const dir = await makeScratch(parent);
  try {
    return await work(dir);
  } finally {
    await remove(dir);
  }
}
