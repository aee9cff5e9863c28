import { createReadStream } from 'node:fs';
import { open, readdir, readFile, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { codeOf, usageError } from '../../core/errors.ts';
import { formatBytes, LIMITS } from '../../core/limits.ts';
import { decodeText, detectEncoding, type Encoding, toLf } from '../../core/text.ts';

const HEAD_BYTES = 64 * 1024;
const LONGEST_LINE = 16 * 1024;
const MOST_FILES = 2000;
// Hidden files are where keys live (.env, .npmrc, .git), and installed packages are no evidence.
const SKIPPED = /^(\.|node_modules$|__MACOSX$|__pycache__$|Thumbs\.db$)/;

export interface InputFile {
  /** From the bundle's `input/`, with forward slashes. */
  name: string;
  path: string;
  size: number;
  /** Undefined for a file that is not text. */
  encoding: Encoding | undefined;
  /** The start of its text. */
  head: string;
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
      if (SKIPPED.test(entry.name) || (out && resolve(path) === resolve(out))) continue;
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

/** The whole text, with line feeds only. */
export async function readInput(file: InputFile, maxBytes: number = LIMITS.inputBytes): Promise<string> {
  requireSize(file, maxBytes);
  return toLf(decodeText(await readFile(file.path)));
}

/** Feeds the lines of a file of any size to `visit`, each cut to a length that no parser needs more than. */
export async function eachLine(
  file: InputFile,
  visit: (line: string, number: number) => void,
  signal?: AbortSignal,
): Promise<void> {
  const decoder = new TextDecoder(file.encoding);
  let partial = '';
  let number = 0;
  const emit = (line: string): void => visit(line.slice(0, LONGEST_LINE).replace(/\r+$/, ''), ++number);
  // Old Mac files end their lines with a carriage return alone.
  const ending = file.head.includes('\n') || !file.head.includes('\r') ? '\n' : '\r';
  for await (const chunk of createReadStream(file.path, { signal })) {
    const lines = decoder.decode(chunk, { stream: true }).split(ending);
    lines[0] = partial.length >= LONGEST_LINE ? partial : partial + lines[0];
    partial = lines.pop() as string;
    for (const line of lines) emit(line);
  }
  if (partial !== '') emit(partial);
}

async function describeFile(path: string, name: string, maxBytes: number): Promise<InputFile> {
  const handle = await open(path);
  try {
    const { size } = await handle.stat();
    requireSize({ name, size }, maxBytes);
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    const bytes = buffer.subarray(0, bytesRead);
    const encoding = detectEncoding(bytes, size <= HEAD_BYTES);
    const head = new TextDecoder(encoding).decode(bytes, { stream: true });
    // A log that was cut off can hold a few NULs; a picture or an archive is full of control bytes.
    const isBinary = (stripVTControlCharacters(head).match(/[^\P{Cc}\s]/gu)?.length ?? 0) > 2 + head.length / 20;
    return { name, path, size, encoding: isBinary ? undefined : encoding, head };
  } finally {
    await handle.close();
  }
}

function requireSize({ name, size }: { name: string; size: number }, maxBytes: number): void {
  if (size > maxBytes) {
    throw usageError(
      `${name} is ${formatBytes(size)}, over the limit of ${formatBytes(maxBytes)}.`,
      'Cut it down, or raise --max-input.',
    );
  }
}
