import { stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { kindOf } from '../../bundle/kind.ts';
import { inputsIn } from '../../bundle/overwrite.ts';
import { isSuite } from '../../bundle/suite.ts';
import { codeOf, usageError } from '../../core/errors.ts';
import { contains, isFile, isTaken, realPlace } from '../../core/paths.ts';
import { withScratch } from '../../core/scratch.ts';
import { requireReplaceable } from '../../pipeline/emit/output.ts';
import type { MinimizeOptions } from './result.ts';

/** Refuses, before the search, an output that could not be written, or only at the cost of something else. */
export async function requireOutput(
  options: MinimizeOptions,
  original: string,
  kind: 'file' | 'folder' | 'bundle',
  command: string[] = [],
): Promise<void> {
  const { out, force } = options;
  if (contains(await realPlace(original), await realPlace(out)))
    throw usageError(`-o ${out} would change the original, ${original}.`, 'Give -o another path.');
  await requireReplaceable(
    out,
    [original, ...command.filter(isFile), ...inputsIn(options)],
    true,
    kind === 'bundle' ? kindOf : undefined,
  );
  const found = await stat(out).catch(() => undefined);
  if (found ? !(kind === 'file' ? found.isFile() : found.isDirectory()) : kind === 'file' && /[\\/]$/.test(out))
    throw usageError(`The result is a ${kind}, and ${out} is not one.`, 'Give -o another path.');
  if (kind === 'folder' && (kindOf(out) || isSuite(out)))
    throw usageError(`${out} is a ${kindOf(out) ?? 'suite'}, so it cannot be the output.`, 'Give -o another path.');
  if (!force && (await isTaken(out))) throw usageError(`${out} already exists.`, 'Add --force to replace it.');
  await withScratch(async () => {}, dirname(resolve(out))).catch((error) => {
    throw usageError(`-o ${out} cannot be written (${codeOf(error)}).`);
  });
}
