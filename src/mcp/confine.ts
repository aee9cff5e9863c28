import { lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { codeOf, type FaultcaseError, usageError } from '../core/errors.ts';
import { contains } from '../core/paths.ts';
import { STDIN } from '../pipeline/ticket/text-stream.ts';

/**
 * A client's path as one from the current folder, which it must not leave. Use only what is returned: it has no
 * `..`, which after a link would lead somewhere else than was checked.
 */
export function confine(given: string): string;
export function confine(given: string | undefined): string | undefined;
export function confine(given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  if (given === STDIN) throw usageError('Standard input carries the protocol, so "-" is no input.', 'Name a file.');
  if (given.includes('\0')) throw usageError('A path cannot hold a NUL character.');
  const root = realpathSync.native('.');
  const named = resolve(root, given);
  const real = realPlace(named);
  if (real === undefined && contains(root, named))
    throw usageError(`${given} cannot be followed: it has a broken link, a closed folder or too long a name.`);
  if (real === undefined || !contains(root, real)) throw outside(given);
  // To open a named pipe could take for ever.
  if (isSpecial(real)) throw usageError(`${given} is neither a file nor a folder.`);
  // A link keeps its own name, since a file's name says what it is.
  const path = relative(root, contains(root, named) ? named : real) || '.';
  return path === STDIN ? `.${sep}${path}` : path;
}

/** The whole path of the folder in which a client's command runs. */
export function confineFolder(given = '.'): string {
  const folder = resolve(confine(given));
  if (!isFolder(folder)) throw usageError(`${given} is not a folder.`);
  return folder;
}

/** Whether it names a file or a release is for the command to say, so both are checked as paths. */
export function confineBuild(spec: string): string {
  const file = confine(spec);
  return file === spec.replaceAll('/', sep) ? spec : `.${sep}${file}`;
}

export function confineInPlace(given: { source?: string; with?: string[] }): { source?: string; with?: string[] } {
  return { source: confine(given.source), with: given.with?.map(confineBuild) };
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** For a folder that is written into. The readers of inputs and bundles follow no link inside a folder. */
export function confineLinksIn(folder: string): void {
  const folders = [folder];
  for (const each of folders) {
    for (const entry of readdirSync(each, { withFileTypes: true })) {
      if (entry.isDirectory()) folders.push(join(each, entry.name));
      else if (entry.isSymbolicLink()) confine(resolve(each, entry.name));
    }
  }
}

/** Where a path leads, also one that does not exist yet. Undefined where that cannot be known. */
function realPlace(path: string): string | undefined {
  try {
    lstatSync(path);
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '') || dirname(path) === path) return undefined;
    const parent = realPlace(dirname(path));
    return parent && join(parent, basename(path));
  }
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

function isSpecial(path: string): boolean {
  try {
    const stats = statSync(path);
    return !stats.isFile() && !stats.isDirectory();
  } catch {
    return false;
  }
}

function outside(given: string): FaultcaseError {
  return usageError(
    `${given} is outside the folder that this server may use.`,
    `Give a path inside ${process.cwd()}. The person who starts the server chooses it, with --cwd.`,
  );
}
