import { chmod, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { withScratch } from './scratch.ts';

/** A reader sees the old file or the new one. A link at `path` is replaced, never followed. */
export function writeAtomically(path: string, content: Buffer | string, mode?: number): Promise<void> {
  return withScratch(async (dir) => {
    await writeFile(join(dir, 'file'), content);
    if (mode !== undefined) await chmod(join(dir, 'file'), mode);
    await rename(join(dir, 'file'), path);
  }, dirname(path));
}
