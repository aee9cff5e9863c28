// What no output may land on.
import { createReadStream } from 'node:fs';
import { dirname } from 'node:path';
import { usageError } from '../core/errors.ts';
import { contains, isFile, pathFrom, realPlace } from '../core/paths.ts';
import { kindOf } from './kind.ts';
import { ARCHIVE, PATHS, WORKSPACE } from './layout.ts';
import { foldPath } from './patch.ts';
import { isSuite, SUITE } from './suite.ts';

const INPUT_OPTIONS = ['patch', 'against', 'baseline', 'history', 'openapi', 'fixture', 'repo', 'source', 'with'];
const BUNDLE_PATHS = [PATHS, WORKSPACE, ARCHIVE].flatMap((paths) => Object.values<string>(paths));
const SUITE_PATHS = [SUITE, ARCHIVE].flatMap((paths) => Object.values<string>(paths));
/** How each of our reports starts. */
const REPORT_STARTS = [
  /^<\?xml.*\n<testsuites name="faultcase"/,
  /^## \S+ faultcase /,
  /^\{\s+"\$schema": "[^"]*sarif/,
  /^\{\s+"(format|comparator)_version"/,
];

/** The paths that a command's options name for reading. */
export function inputsIn(options: object): string[] {
  const values = Object.entries(options).flatMap(([name, value]) => (INPUT_OPTIONS.includes(name) ? value : []));
  return values.filter((value) => typeof value === 'string');
}

/** Refuses a file that is an input, one of an input folder's files, or a part of a bundle or a suite. */
export async function requireHarmless(flag: string, out: string, inputs: string[]): Promise<void> {
  await requireOutsideBundles(out);
  const real = await realPlace(out);
  if (!isFile(real)) return;
  for (const input of inputs) {
    const place = await realPlace(input);
    // A bundle's own files were looked at above, and a project may keep the last run's report.
    const isInFolder = contains(place, real) && !ownPathsOf(place) && !(await isReport(real));
    if (place === real || isInFolder)
      throw usageError(
        `${flag} ${out} would replace ${isInFolder ? 'a file of ' : ''}the input ${input}.`,
        'Name another file.',
      );
  }
}

/** Also where nothing is there yet: one more file under `repro/` makes it another bundle. */
export async function requireOutsideBundles(out: string): Promise<void> {
  const real = await realPlace(out);
  const topOf = (path: string): string | undefined => foldPath(path).split('/')[0];
  for (let below = real; dirname(below) !== below; below = dirname(below)) {
    const folder = dirname(below);
    if (ownPathsOf(folder)?.some((path) => topOf(path) === topOf(pathFrom(folder, below))))
      throw usageError(
        `${out} is among the files of the ${kindOf(folder) ?? 'suite'} in ${pathFrom('.', folder) || 'this folder'}, so it cannot be an output.`,
        'Name a path outside it.',
      );
  }
}

function ownPathsOf(folder: string): string[] | undefined {
  if (kindOf(folder)) return BUNDLE_PATHS;
  return isSuite(folder) ? SUITE_PATHS : undefined;
}

async function isReport(path: string): Promise<boolean> {
  const head = (await createReadStream(path, { end: 200, encoding: 'utf8' }).toArray()).join('');
  return head === '' || REPORT_STARTS.some((start) => start.test(head));
}
