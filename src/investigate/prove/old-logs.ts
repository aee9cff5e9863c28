// A command can print what an earlier run saved. Names only say where to look: a file's own lines decide.

import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { MB } from '../../core/limits.ts';
import { contains } from '../../core/paths.ts';
import { decodeText } from '../../core/text.ts';
import { globMatcher } from '../../pipeline/capture/globs.ts';
import { CountReader } from '../../signature/counts/counts.ts';
import type { Kind } from '../../signature/counts/tool.ts';
import { markOf, type Reports, readLines } from './results.ts';

const SCRIPTS_OF: Record<string, string> = {
  npm: 'package.json',
  pnpm: 'package.json',
  yarn: 'package.json',
  bun: 'package.json',
  make: 'Makefile',
};
const LARGEST_SCRIPT = 64_000;
const MOST_WORDS = 1000;
const MOST_FOLDERS = 10;
const MOST_FILES = 200;
const LARGEST_LOG = 64 * MB;
const LINES_KEPT = 20_000;
const LINE_COMPARED = 200;

/** The files that a command names, itself or in its scripts, as they are before it runs. */
export class OldLogs {
  readonly #files: Reports;
  readonly #printed = new Set<string>();

  private constructor(files: Reports) {
    this.#files = files;
  }

  static async before(command: string[], cwd: string): Promise<OldLogs> {
    const files: Reports = new Map();
    const folders = new Set([cwd]);
    // It grows by the words of each script.
    const words = new Set([...command, ...wordsIn(command.join(' '))]);
    for (const word of words) {
      for (const path of await pathsOf(SCRIPTS_OF[basename(word)] ?? word, [...folders], cwd)) {
        const found = await stat(path, { bigint: true }).catch(() => undefined);
        // A script may change to it.
        if (found?.isDirectory() && contains(cwd, path) && folders.size < MOST_FOLDERS) folders.add(path);
        if (!found?.isFile() || found.size === 0n || found.size > LARGEST_LOG || files.has(path)) continue;
        if (files.size < MOST_FILES) files.set(path, markOf(found));
        const isScript = contains(cwd, path) && found.size <= LARGEST_SCRIPT && words.size < MOST_WORDS;
        const text = isScript ? await readFile(path).then(decodeText, () => '') : '';
        for (const inner of wordsIn(text).slice(0, MOST_WORDS)) words.add(inner);
      }
    }
    return new OldLogs(files);
  }

  saw(line: string): void {
    this.#printed.add(keyOf(line));
    if (this.#printed.size > LINES_KEPT) this.#printed.delete(this.#printed.values().next().value as string);
  }

  /** One that the run left as it was, and whose lines in the output are enough to show work done. */
  async printed(kind: Kind): Promise<string | undefined> {
    for (const [path, mark] of this.#files) {
      const found = await stat(path, { bigint: true }).catch(() => undefined);
      if (!found || markOf(found) !== mark) continue;
      const reader = new CountReader();
      // What cannot be read, the command could not read either.
      await readLines(path, (line) => this.#printed.has(keyOf(line)) && reader.line(line)).catch(() => {});
      if (reader.end().some((counts) => counts.kind === kind && counts.passed > 0)) return path;
    }
    return undefined;
  }
}

function wordsIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}_.*?/\\-]+/gu) ?? [];
}

async function pathsOf(word: string, folders: string[], cwd: string): Promise<string[]> {
  const paths = folders.map((folder) => resolve(folder, word));
  if (!/[*?]/.test(word) || word.length > LINE_COMPARED) return paths;
  const fits = globMatcher([basename(word)]);
  const listed = paths
    .filter((path) => contains(cwd, path))
    .map(async (path) =>
      (await readdir(dirname(path)).catch(() => [])).filter(fits).map((name) => join(dirname(path), name)),
    );
  return (await Promise.all(listed)).flat();
}

/** A copy, since a slice of a line would keep its whole chunk alive. */
function keyOf(line: string): string {
  return structuredClone(
    stripVTControlCharacters(line.slice(0, 10 * LINE_COMPARED))
      .trim()
      .slice(0, LINE_COMPARED),
  );
}
