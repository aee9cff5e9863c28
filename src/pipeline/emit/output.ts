import { existsSync } from 'node:fs';
import { realpath, rename, rmdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { writeTree } from '../../bundle/disk.ts';
import { kindOf } from '../../bundle/kind.ts';
import { PATHS } from '../../bundle/layout.ts';
import { requireOutsideBundles } from '../../bundle/overwrite.ts';
import { changedPaths, readBytes, type Tree } from '../../bundle/tree.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { codeOf, usageError } from '../../core/errors.ts';
import { contains, isTaken, realPlace, remove } from '../../core/paths.ts';
import { withScratch } from '../../core/scratch.ts';

/**
 * Refuses, before any work is done, an OUT whose replacement would destroy something. Even `force` replaces only what
 * `isOurs` knows as an earlier result.
 */
export async function requireReplaceable(
  out: string,
  inputs: string[],
  force: boolean,
  isOurs: (folder: string) => unknown = () => true,
): Promise<void> {
  await requireOutsideBundles(out);
  if (!existsSync(out)) return;
  const real = await realpath(out);
  const precious: [what: string, path: string][] = [
    ...inputs.map((input): [string, string] => ['the input', input]),
    ['the current folder', process.cwd()],
    ['your home folder', homedir()],
  ];
  for (const [what, path] of precious) {
    if (existsSync(path) && contains(real, await realpath(path))) {
      throw usageError(`${out} holds ${what}, so it cannot be the output.`, 'Give -o a new folder.');
    }
  }
  if (!(await isTaken(out))) return;
  if (!isOurs(out))
    throw usageError(`${out} already exists, and is not an earlier result of this command.`, 'Give -o a new folder.');
  if (!force) {
    const orResume = kindOf(out) ? ', or go on from it with `run --resume`' : '';
    throw usageError(`${out} already exists.`, `Add --force to replace it${orResume}.`);
  }
}

/** The folder appears whole or not at all. What was there stays until the new one is complete. */
export function publish(tree: Tree, out: string, replace: boolean): Promise<void> {
  return publishFolder(out, replace, (fresh) => writeTree(tree, fresh));
}

/** The same, for a folder that `make` writes. */
export async function publishFolder<T>(out: string, replace: boolean, make: (fresh: string) => Promise<T>): Promise<T> {
  const target = await realPlace(out);
  return withScratch(async (scratch) => {
    const [fresh, old] = [join(scratch, 'new'), join(scratch, 'old')];
    const made = await make(fresh);
    if (replace && existsSync(target)) await rename(target, old);
    // Windows renames nothing over a folder, even an empty one.
    else await rmdir(target).catch(() => {});
    try {
      await rename(fresh, target);
    } catch (error) {
      if (existsSync(old)) await rename(old, target);
      throw ['ENOTEMPTY', 'EEXIST'].includes(codeOf(error) ?? '')
        ? usageError(`${out} appeared while the bundle was being made.`, 'Add --force to replace it.')
        : error;
    }
    return made;
  }, dirname(target));
}

/** Writes only what differs, so that the user's own files stay. The patch goes after all that it needs, and its verdict last. */
export async function update(before: Tree, after: Tree, out: string): Promise<void> {
  const changed = changedPaths(before, after).filter((path) => after.has(path));
  if (changed.length > 0) await remove(join(out, PATHS.verification));
  for (const path of before.keys()) if (path.startsWith(PATHS.repro) && !after.has(path)) await remove(join(out, path));
  const last: string[] = [PATHS.patch, PATHS.verification];
  for (const path of changed.sort((a, b) => last.indexOf(a) - last.indexOf(b))) {
    await writeAtomically(join(out, path), await readBytes(after, path), 0o644);
  }
}
