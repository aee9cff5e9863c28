import { rename, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { codeOf, usageError } from '../../../core/errors.ts';
import { requireValid } from '../../../core/options.ts';
import { isTaken } from '../../../core/paths.ts';
import { withScratch } from '../../../core/scratch.ts';
import { publishFolder } from '../../../pipeline/emit/output.ts';
import type { Question } from '../../../trials/host-trials.ts';
import { requireOutput } from '../output.ts';
import type { Format, Minimization, MinimizeOptions } from '../result.ts';
import { type InputCommand, requirePlaceholder } from './attempts.ts';
import { readFileInput } from './file.ts';
import { readFolderInput } from './folder.ts';
import type { Input } from './input.ts';
import { shrinkInput } from './shrink-input.ts';

/** Shrinks what a command on this machine reads, while the command fails in the same way. */
export async function minimizeInput(
  given: InputCommand & { format?: Format; question: Question },
  options: MinimizeOptions,
): Promise<Minimization> {
  requireValid(options);
  const { input: path, format } = given;
  const stats = await stat(path).catch((error) => {
    throw usageError(`--input ${path} ${codeOf(error) === 'ENOENT' ? 'does not exist' : 'cannot be read'}.`);
  });
  const isFolder = stats.isDirectory();
  if (format && (format === 'files') !== isFolder)
    throw usageError(`--format ${format} is for a ${isFolder ? 'file' : 'folder'}, and ${path} is not one.`);
  const run = async <T>(input: Input<T>): Promise<Minimization> => {
    if (input.format !== 'env') requirePlaceholder(given);
    await requireOutput(options, path, isFolder ? 'folder' : 'file', given.command);
    return shrinkInput({ ...given, source: input, write: (value) => publishInput(input, value, options) }, options);
  };
  if (isFolder || format === 'files') return run(await readFolderInput(path));
  return run(await readFileInput(path, { mode: stats.mode & 0o777, given: format }, options));
}

/** It appears whole or not at all. */
async function publishInput<T>(input: Input<T>, value: T, { out, force = false }: MinimizeOptions): Promise<void> {
  if (input.format === 'files') return publishFolder(out, force, (fresh) => input.write(value, fresh));
  if (!force && (await isTaken(out)))
    throw usageError(`${out} appeared during the search.`, 'Add --force to replace it.');
  await withScratch(
    async (scratch) => {
      await input.write(value, join(scratch, 'new'));
      await rename(join(scratch, 'new'), out);
    },
    dirname(resolve(out)),
  );
}
