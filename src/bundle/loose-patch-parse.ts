import { parsePatch, type StructuredPatch } from 'diff';
import { ContentError, messageOf } from '../core/errors.ts';

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const NEARLY_HUNK = /^@@(?: -| .*@@|\s*$)/;
const GIT_HEADER =
  /^(?:(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index|Binary files) /;
/** A mail's signature, the line above its statistics, and the next file. */
const SEPARATOR = /^(?:---?\s*|--- .*)$/;

/** Reads a person's diff. Like `git apply`, it passes over what is around the diff: a message, a signature, a fence. */
export function parseLoosePatch(name: string, text: string): StructuredPatch[] {
  try {
    const patches = filesIn(linesOf(text)).flatMap((file) => parsePatch(`${file.join('\n')}\n`));
    if (patches.length === 0) throw new Error('it has no hunks');
    return patches;
  } catch (error) {
    throw new ContentError(`${name}: is not a whole unified diff: ${messageOf(error)}`);
  }
}

/** A carriage return inside a line is the file's own. */
function linesOf(text: string): string[] {
  const lines = text.split(text.includes('\n') ? /\r*\n/ : '\r');
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

/** The lines of each file's diff. */
function filesIn(lines: string[]): string[][] {
  const files: string[][] = [];
  let isInHeader = false;
  let lastEnd = -1;
  for (let at = 0; at < lines.length; at++) {
    const [line = '', next = '', third = ''] = lines.slice(at, at + 3);
    const namesFile = line.startsWith('--- ') && next.startsWith('+++ ') && HUNK.test(third);
    const isGitStart = line.startsWith('diff --git ') && (GIT_HEADER.test(next) || next.startsWith('--- '));
    const isHunk = HUNK.test(line);
    if (isGitStart || (namesFile && !isInHeader) || (isHunk && files.length === 0)) files.push([]);
    isInHeader = isGitStart || (isInHeader && (GIT_HEADER.test(line) || line === 'GIT binary patch'));
    const file = files.at(-1) ?? [];
    if (isInHeader) file.push(line === 'GIT binary patch' ? 'Binary files differ' : line);
    else if (namesFile) file.push(line, lines[++at] as string);
    else if (isHunk) {
      lastEnd = endOfHunk(lines, at);
      file.push(lines.slice(at, lastEnd).join('\n'));
      at = lastEnd - 1;
    } else if (
      line.startsWith('@@') &&
      (at === lastEnd || NEARLY_HUNK.test(line) || lines[at - 1]?.startsWith('+++ b/'))
    )
      throw new Error(`line ${at + 1} is not the header of a hunk`);
  }
  return files;
}

function endOfHunk(lines: string[], start: number): number {
  const [, oldCount = '1', newCount = '1'] = HUNK.exec(lines[start] as string) ?? [];
  let [old, added, end] = [Number(oldCount), Number(newCount), start + 1];
  for (; end < lines.length && (old > 0 || added > 0 || lines[end]?.startsWith('\\')); end++) {
    // Editors strip the space from an empty context line.
    const sign = lines[end]?.[0] ?? ' ';
    if (!' +-\\'.includes(sign)) break;
    if (' -'.includes(sign)) old--;
    if (' +'.includes(sign)) added--;
  }
  let after = end;
  while (lines[after]?.startsWith(' ')) after++;
  // Git would drop such a change in silence.
  const hasMore = /^[-+]/.test(lines[after] ?? '') && !SEPARATOR.test(lines[after] ?? '');
  if (old !== 0 || added !== 0 || hasMore)
    throw new Error(`the hunk at line ${start + 1} has ${hasMore ? 'more' : 'other'} lines than its header says`);
  return end;
}
