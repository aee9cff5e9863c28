import { readdir, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { kindOf } from '../../bundle/kind.ts';
import { codeOf, usageError } from '../../core/errors.ts';
import { tooLarge } from '../../core/given-file.ts';
import { formatBytes, LIMITS } from '../../core/limits.ts';
import type { Encoding } from '../../core/text.ts';
import { openText, STDIN, textOf } from './text-stream.ts';

export const MOST_FILES = 2000;
// Hidden files are where keys live (.env, .npmrc, .git), and installed packages are no evidence.
const SKIPPED = /^(\.|node_modules$|__MACOSX$|__pycache__$|Thumbs\.db$|faultcase[-_]record\.(cjs|py)$)/;

export interface InputFile {
  /** From the bundle's `input/`, with forward slashes. */
  name: string;
  path: string;
  size: number;
  /** Undefined for a file that is not text. */
  encoding: Encoding | undefined;
  /** The start of its text. */
  head: string;
  /** Gzipped, so its text may be far larger than `size`. */
  isPacked: boolean;
}

export interface Listing {
  files: InputFile[];
  /** Links and special files, which could lead outside what the user meant to share. */
  skipped: string[];
}

/** The files of the given folders, and the given files. `out` is left out where it lies inside one. */
export async function listInputs(
  inputs: string[],
  out: string | undefined,
  maxBytes: number = LIMITS.logBytes,
): Promise<Listing> {
  const listing: Listing = { files: [], skipped: [] };
  const add = async (path: string, name: string): Promise<void> => {
    if (listing.files.some((file) => file.name.toLowerCase() === name.toLowerCase())) {
      throw usageError(`Two inputs are both named ${name}.`, 'Rename one of them.');
    }
    if (listing.files.push(await describeFile(path, name, maxBytes)) > MOST_FILES) {
      throw usageError(
        `The input holds more than ${MOST_FILES} files.`,
        "Give the folder that holds only the ticket's files.",
      );
    }
  };
  const walk = async (folder: string, prefix: string): Promise<void> => {
    const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (isSkipped(entry.name) || (out && resolve(path) === resolve(out))) continue;
      // An earlier run's harness would pass for the customer's code.
      if (entry.isDirectory() && (kindOf(path) ?? 'refusal') !== 'refusal') continue;
      if (entry.isDirectory()) await walk(path, `${prefix}${entry.name}/`);
      else if (entry.isFile()) await add(path, prefix + entry.name);
      else listing.skipped.push(prefix + entry.name);
    }
  };
  for (const input of inputs) {
    try {
      const stats = await stat(input);
      if (!stats.isDirectory() && !stats.isFile()) throw usageError(`${input} is neither a file nor a folder.`);
      await (stats.isDirectory() ? walk(input, '') : add(input, basename(input)));
    } catch (error) {
      const reason = {
        ENOENT: 'does not exist',
        ENOTDIR: 'does not exist',
        EACCES: 'cannot be read: permission denied',
      }[codeOf(error) ?? ''];
      throw reason ? usageError(`${(error as { path?: string }).path ?? input} ${reason}.`) : error;
    }
  }
  return listing;
}

export function isSkipped(name: string): boolean {
  return SKIPPED.test(name);
}

/** The whole text, with line feeds only. */
export async function readInput(file: InputFile, maxBytes: number = LIMITS.inputBytes): Promise<string> {
  requireSize(file, maxBytes);
  return textOf(file, maxBytes);
}

async function describeFile(path: string, name: string, maxBytes: number): Promise<InputFile> {
  const { size } = await stat(path);
  requireSize({ name, size }, maxBytes);
  // A file that is named "-" is not standard input.
  const file = { name, path: path === STDIN ? resolve(path) : path };
  const { encoding, head, isPacked, close } = await openText(file, maxBytes);
  close();
  return { ...file, size, encoding, head, isPacked };
}

export function requireSize({ name, size }: { name: string; size: number }, maxBytes: number): void {
  if (size <= maxBytes) return;
  const shown = formatBytes(size);
  throw tooLarge(`${name} is ${shown === formatBytes(maxBytes) ? 'just' : `${shown},`}`, maxBytes);
}
