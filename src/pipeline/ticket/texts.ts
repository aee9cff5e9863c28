import { MB } from '../../core/limits.ts';
import { type InputFile, readInput } from './files.ts';
import { looksLikeHar } from './har.ts';

const LARGEST_OUTPUT = 4 * MB;
const LARGEST_DOCUMENT = 32 * MB;
// How locks and recordings start. Any other large file is a log, which is only ever read as a stream.
const DOCUMENT = /lockfileVersion|yarn lockfile|^__metadata:|^\[\[package\]\]|interactions"?:|"scope":/m;

export interface Text {
  file: string;
  text: string;
}

/** The inputs that may list versions or hold traffic, whatever their names. */
export async function readTexts(files: InputFile[], maxBytes: number | undefined): Promise<Text[]> {
  const texts: Text[] = [];
  for (const file of files) {
    const { name, size, head, encoding, isPacked } = file;
    const fits = size < (DOCUMENT.test(head) ? LARGEST_DOCUMENT : LARGEST_OUTPUT) || looksLikeHar(name, head);
    if (encoding && !isPacked && fits) texts.push({ file: name, text: await readInput(file, maxBytes) });
  }
  return texts;
}

/** Gives the line, from 1, of an offset in the text. It is quickest for offsets that rise. */
export function lineFinder(text: string): (offset: number) => number {
  let [line, start, end] = [1, 0, text.indexOf('\n')];
  return (offset) => {
    if (offset < start) [line, start, end] = [1, 0, text.indexOf('\n')];
    while (end >= 0 && end < offset) [line, start, end] = [line + 1, end + 1, text.indexOf('\n', end + 1)];
    return line;
  };
}
