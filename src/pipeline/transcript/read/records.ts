import { setFlagsFromString } from 'node:v8';
import { MB } from '../../../core/limits.ts';
import { claudeCode } from './formats/claude-code.ts';
import { claudeStream } from './formats/claude-stream.ts';
import { codex } from './formats/codex.ts';
import { codexExec } from './formats/codex-exec.ts';
import { cursor } from './formats/cursor.ts';
import { failpack } from './formats/failpack.ts';
import { type Fields, parseFields, type TranscriptFormat } from './formats/format.ts';

/** The first that recognises any of a file's opening records reads it. */
const FORMATS: TranscriptFormat[] = [claudeStream, claudeCode, codex, codexExec, cursor, failpack];

/** A line is held several times over while it is parsed. */
export const LONGEST_RECORD = 16 * MB;
/** Well under one long line: the limit that V8 sets while it parses the first would stand until it is reached. */
const LARGE = 1 * MB;

export function formatOf(head: string): TranscriptFormat | undefined {
  const records = openingRecords(head);
  return FORMATS.find(({ recognises }) => records.some(recognises));
}

/** A few lines of something else may come first, as where stderr went to the same file. A log that quotes one has more. */
export function openingRecords(head: string): Fields[] {
  const lines = (isOneDocument(head) ? asLines()(head) : head).split(/[\r\n]/).filter((line) => line.trim() !== '');
  const records = lines.filter((line) => /^\s*\{/.test(line));
  if (records.length * 2 <= lines.length || !lines.slice(0, 4).includes(records[0] as string)) return [];
  return records.map((line, i) => parseFields(i < records.length - 1 ? bare(line) : closed(bare(line))));
}

/** Each line's object with its number. It is undefined for a line that is damaged or too long. */
export async function* recordsOf(chunks: AsyncIterable<string>): AsyncGenerator<[Fields | undefined, number]> {
  let [pending, line, isTooLong] = ['', 0, false];
  let size = 0;
  let reshape: ((chunk: string) => string) | undefined;
  for await (const given of chunks) {
    reshape ??= isOneDocument(given) ? asLines() : (same) => same;
    const chunk = reshape(given);
    // V8 would let garbage grow to four times what is in use before it collects any.
    if (size <= LARGE && size + chunk.length > LARGE) setFlagsFromString('--heap-growing-percent=30');
    size += chunk.length;
    let from = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', from)) {
      const text = pending + chunk.slice(from, end);
      line++;
      if (isTooLong || /\S/.test(text)) yield [isTooLong ? undefined : recordIn(text), line];
      [pending, from, isTooLong] = ['', end + 1, false];
    }
    isTooLong ||= pending.length > LONGEST_RECORD;
    pending = isTooLong ? '' : pending + chunk.slice(from);
  }
  if (isTooLong || /\S/.test(pending)) yield [isTooLong ? undefined : recordIn(pending), line + 1];
}

function recordIn(text: string): Fields | undefined {
  const record = parseFields(bare(text));
  return Object.keys(record).length > 0 ? record : undefined;
}

/** Files that were joined keep their byte-order marks, which trimming takes off. */
function bare(line: string): string {
  const text = line.trim();
  return text.endsWith(',') ? text.slice(0, -1) : text;
}

/** An array of records, as `--output-format json` prints them, or records that `jq` spread over lines. */
function isOneDocument(head: string): boolean {
  return /^\s*(?:\[\s*\{|\{\r?\n)/.test(head);
}

/** Puts each record of such a text on a line of its own, chunk by chunk. */
function asLines(): (chunk: string) => string {
  let [depth, inString, isEscaped] = [0, false, false];
  return (chunk) => {
    let [lines, from] = ['', 0];
    for (let at = 0; at < chunk.length; at++) {
      const char = chunk[at];
      if (inString) [inString, isEscaped] = [isEscaped || char !== '"', !isEscaped && char === '\\'];
      else if (char === '"') inString = depth > 0;
      else if (char === '{' && depth++ === 0) from = at;
      else if (char === '}' && depth > 0 && --depth === 0)
        lines += `${chunk.slice(from, at + 1).replace(/[\r\n]/g, '')}\n`;
    }
    return lines + (depth > 0 ? chunk.slice(from).replace(/[\r\n]/g, '') : '');
  };
}

/** A record that was cut, as far as its last whole value. */
function closed(line: string): string {
  const open: string[] = [];
  let [inString, whole] = [false, '{}'];
  for (let at = 0; at < line.length; at++) {
    const char = line[at];
    if (inString) {
      if (char === '\\') at++;
      else inString = char !== '"';
    } else if (char === '"') inString = true;
    else if (char === '{' || char === '[') open.unshift(char === '{' ? '}' : ']');
    else if (char === '}' || char === ']') open.shift();
    else if (char === ',' && open.length <= 4) whole = line.slice(0, at) + open.join('');
  }
  return open.length === 0 ? line : whole;
}
