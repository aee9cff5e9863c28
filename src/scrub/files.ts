// Searches files that are not to be rewritten.
import { readBytes, streamOf, type Tree, type TreeFile } from '../bundle/tree.ts';
import { MB } from '../core/limits.ts';
import { editableText } from '../core/lossless.ts';
import { detached } from '../core/text.ts';
import { unpacked } from './encoded.ts';
import { decoded } from './layers.ts';
import type { Found } from './rule.ts';
import type { Scrubber } from './scrubber.ts';
import { ValueIndex } from './value-index.ts';

/** A larger file is read in pieces. */
export const LARGEST_WHOLE = 64 * MB;
const OVERLAP = 4096;
const EXAMPLE = /@example\b|\bfor example\b|\bexamples?::?\n|\be\.g\.|>>> /i;
const CODE = /\.(?:[cm]?[jt]sx?|vue|svelte|pyi?|go|rs|java|kt|scala|rb|php|p[lm]|t|c|cc|cpp|h|hpp|cs|swift|exs?)$/;

export interface FoundInFile extends Found {
  path: string;
  /** The file, and the line where it is text. */
  place: string;
  /** The comment or the docstring that it is in offers it as an example. */
  isExample: boolean;
}

export function isCodeName(path: string): boolean {
  return CODE.test(path);
}

/** With `surely`, only providers' keys and the secrets that the scrubber knows. */
export async function* findInFiles(files: Tree, scrubber: Scrubber, surely = false): AsyncGenerator<FoundInFile> {
  for (const path of files.keys()) {
    let line = 1;
    for await (const { text, isText, repeated } of piecesOf(files, path)) {
      let counted = repeated;
      const countTo = (end: number): void => {
        for (; counted < end; counted++) if (text[counted] === '\n') line++;
      };
      for (const found of scrubber.find(text, isCodeName(path), isText && !surely)) {
        countTo(found.at);
        const isExample = EXAMPLE.test(text.slice(Math.max(0, found.at - 800), found.at));
        yield { ...found, isExample, value: detached(found.value), path, place: isText ? `${path}:${line}` : path };
      }
      if ((files.get(path) as TreeFile).size > LARGEST_WHOLE) countTo(text.length);
    }
  }
}

/** Tells the scrubber to keep those of its findings that these files hold, since there they stay. */
export async function keepWhatIsIn(files: Tree, findings: Iterable<Found>, scrubber: Scrubber): Promise<void> {
  const values = new Set(Array.from(findings, ({ value }) => value));
  const index = new ValueIndex((value) => values.has(value));
  for (const value of values) index.add(value);
  for (const path of values.size > 0 ? files.keys() : [])
    for await (const { text } of piecesOf(files, path))
      for (const { value } of index.find(decoded(text))) scrubber.keep(detached(value));
}

/** `repeated` is how much of a piece was also in the one before. */
async function* piecesOf(
  files: Tree,
  path: string,
): AsyncGenerator<{ text: string; isText: boolean; repeated: number }> {
  const file = files.get(path) as TreeFile;
  if (file.size <= LARGEST_WHOLE) {
    const stored = await readBytes(files, path);
    const own = editableText(stored)?.text;
    yield { text: own ?? unpacked(stored).bytes.toString('latin1'), isText: own !== undefined, repeated: 0 };
    return;
  }
  let tail = '';
  for await (const chunk of streamOf(file)) {
    const text = tail + chunk.toString('latin1');
    yield { text, isText: !text.includes('\0'), repeated: tail.length };
    tail = text.slice(-OVERLAP);
  }
}
