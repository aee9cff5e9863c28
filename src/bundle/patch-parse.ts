import { parsePatch } from 'diff';
import { ContentError } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';

export interface Hunk {
  /** How many lines of the old file come before it. */
  offset: number;
  /** Each with its line ending, one character to a byte. */
  lines: { sign: string; text: string }[];
}

export interface FilePatch {
  path: string;
  change: 'add' | 'remove' | 'edit';
  hunks: Hunk[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const QUOTED_NAMES = /(?<=^|^diff --git |" )"[ab]\/(?:[^"\\]|\\.)*"(?=$| "b\/)/g;
const UNSUPPORTED = /^(rename |copy |(old|new) mode |GIT binary|Binary files |new file mode (?!100644))/;
// Anything that git or patch(1) might take as an instruction, where we would see prose.
const DIFF_LIKE = /^[\sX]*(--- |\+\+\+ |\*\*\* |@@ |diff --git |\d+(,\d+)?[acd]\d*(,\d+)?\s*$)/;

/**
 * Reads a unified diff, and refuses whatever another tool could read differently. The `diff` package
 * is lenient by design, and here the strictness is the point.
 */
export function parseStrictPatch(name: string, bytes: Buffer): FilePatch[] {
  const cursor = new Cursor(name, bytes);
  const files: FilePatch[] = [];
  let announced: string | undefined;
  while (!cursor.done) {
    const line = cursor.peek();
    if (line.startsWith('--- ') && cursor.peek(1).startsWith('+++ ')) {
      const file = readFile(cursor, announced);
      if (files.some(({ path }) => path === file.path)) cursor.fail(`${file.path} is patched twice`);
      files.push(file);
      announced = undefined;
      continue;
    }
    if (UNSUPPORTED.test(line)) cursor.fail('renames, copies, links, mode changes and binary diffs are not accepted');
    if (line.startsWith('diff --git ') && announced === undefined) announced = line;
    else if (DIFF_LIKE.test(line)) cursor.fail(`"${excerpt(line, 60)}" is not part of a unified diff`);
    cursor.take();
  }
  if (announced !== undefined) cursor.fail(`"${excerpt(announced, 60)}" has no hunks`);
  if (files.length === 0) throw new ContentError(`${name}: holds no changes; expected a unified diff`);
  return files;
}

function readFile(cursor: Cursor, announced: string | undefined): FilePatch {
  const from = readPath(cursor, 'a/');
  const to = readPath(cursor, 'b/');
  const path = from ?? to ?? cursor.fail('both sides are /dev/null');
  if (from && to && from !== to) cursor.fail(`${from} and ${to} differ; renames are not accepted`);
  if (!from && !isAddable(path)) cursor.fail(`b/${path} is not a plain path inside the bundle`);
  const header = announced && Buffer.from(announced, 'latin1').toString().replace(QUOTED_NAMES, unquote);
  if (header && header !== `diff --git a/${path} b/${path}`) cursor.fail(`the "diff --git" line does not name ${path}`);
  const hunks: Hunk[] = [];
  while (HUNK.test(cursor.peek())) hunks.push(readHunk(cursor));
  if (hunks.length === 0) cursor.fail(`${path} has no hunks`);
  // "-- " starts the signature of a mailed patch.
  if (/^[-+ \\]/.test(cursor.peek()) && !/^(--- |-- $|\s+$)/.test(cursor.peek())) {
    cursor.fail('the hunk has more lines than its header says');
  }
  return { path, change: from === undefined ? 'add' : to === undefined ? 'remove' : 'edit', hunks };
}

function readPath(cursor: Cursor, prefix: string): string | undefined {
  const given = Buffer.from(cursor.peek().slice(4).split('\t')[0] as string, 'latin1')
    .toString()
    .replace(QUOTED_NAMES, unquote);
  const path = given.slice(prefix.length);
  if (given !== '/dev/null') {
    if (!given.startsWith(prefix)) cursor.fail(`${given} must start with ${prefix} and go from the bundle's root`);
    if (!isAddable(path.replaceAll(':', '_'))) cursor.fail(`${given} is not a plain path inside the bundle`);
  }
  cursor.take();
  return given === '/dev/null' ? undefined : path;
}

export function isPlainPath(path: string): boolean {
  const plain = (part: string): boolean => part !== '' && part === part.trim() && !/^\.(\.?|git)$/i.test(part);
  return !/[\\":\p{Cc}\ufffd]/u.test(path) && path.split('/').every(plain);
}

/** Windows has no quote in a name, and would refuse one. It would take a colon to mean a part of another file. */
export function isAddable(path: string): boolean {
  return isPlainPath(path.replaceAll('"', '_'));
}

/** Git quotes and escapes a name that is not plain ASCII. */
function unquote(quoted: string): string {
  return parsePatch(`--- ${quoted}\n+++ ${quoted}\n`)[0]?.oldFileName ?? quoted;
}

function readHunk(cursor: Cursor): Hunk {
  const [, start, oldCount = '1', , newCount = '1'] = HUNK.exec(cursor.take()) ?? [];
  let [old, added] = [Number(oldCount), Number(newCount)];
  const hunk: Hunk = { offset: Number(start) - (old === 0 ? 0 : 1), lines: [] };
  while (old > 0 || added > 0) {
    // Editors strip the space from an empty context line.
    const sign = cursor.peek()[0] ?? ' ';
    if (sign !== '+') old--;
    if (sign !== '-') added--;
    if (cursor.done || !' +-'.includes(sign) || old < 0 || added < 0) {
      cursor.fail("the hunk's lines do not add up to what its header says");
    }
    const raw = cursor.take();
    const text = raw.startsWith(sign) ? raw.slice(1) : raw;
    const unterminated = cursor.peek().startsWith('\\ ');
    if (unterminated) cursor.take();
    hunk.lines.push({ sign, text: unterminated ? text : `${text}\n` });
  }
  return hunk;
}

class Cursor {
  #name: string;
  #lines: string[];
  #at = 0;

  constructor(name: string, bytes: Buffer) {
    this.#name = name;
    this.#lines = bytes
      .toString('latin1')
      .replace(/^\xef\xbb\xbf/, '')
      .replace(/\n$/, '')
      .split('\n');
  }

  get done(): boolean {
    return this.#at >= this.#lines.length;
  }

  peek(ahead = 0): string {
    return (this.#lines[this.#at + ahead] ?? '').replace(/\r$/, '');
  }

  take(): string {
    return this.#lines[this.#at++] ?? '';
  }

  fail(problem: string): never {
    throw new ContentError(`${this.#name}: line ${Math.min(this.#at + 1, this.#lines.length)}: ${problem}`);
  }
}
