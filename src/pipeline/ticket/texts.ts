import { LIMITS, MB } from '../../core/limits.ts';
import { type InputFile, readInput } from './files.ts';
import { asDamagedHar, type Exchange, HarReader, looksLikeHar } from './har.ts';
import { openText } from './text-stream.ts';

const LARGEST_OUTPUT = 4 * MB;
const LARGEST_DOCUMENT = 32 * MB;
// How locks and recordings start. Any other large file is a log, which is only ever read as a stream.
const DOCUMENT = /lockfileVersion|yarn lockfile|^__metadata:|^\[\[package\]\]|interactions"?:|"scope":/m;

export interface Text {
  file: string;
  text: string;
  /** Of a large HAR, whose `text` is only its start. */
  exchanges?: Exchange[];
}

/** The inputs that may list versions or hold traffic, whatever their names. */
export async function readTexts(files: InputFile[], maxBytes: number | undefined): Promise<Text[]> {
  const texts: Text[] = [];
  for (const file of files) {
    const { name, size, head, encoding, isPacked } = file;
    if (!encoding || isPacked) continue;
    if (size >= LARGEST_OUTPUT && looksLikeHar(name, head))
      texts.push({ file: name, text: head, exchanges: await readLargeHar(file, maxBytes) });
    else if (fits(file)) texts.push({ file: name, text: await readInput(file, maxBytes) });
  }
  return texts;
}

/** Whether it is too large to be read for traffic, and is only searched for failures and versions. */
export function isOnlyScanned(file: Pick<InputFile, 'name' | 'size' | 'head'>): boolean {
  return !fits(file) && !looksLikeHar(file.name, file.head);
}

function fits({ size, head }: Pick<InputFile, 'size' | 'head'>): boolean {
  return size <= (DOCUMENT.test(head) ? LARGEST_DOCUMENT : LARGEST_OUTPUT);
}

async function readLargeHar(file: InputFile, maxBytes: number = LIMITS.logBytes): Promise<Exchange[]> {
  const reader = new HarReader(file.name, true);
  const stream = await openText(file, maxBytes);
  try {
    for await (const chunk of stream.chunks()) reader.push(chunk);
    return reader.end();
  } catch (error) {
    throw asDamagedHar(error);
  } finally {
    stream.close();
  }
}
