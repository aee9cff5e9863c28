import { BOUNDARY } from './trace.ts';

export const LONGEST_MESSAGE_LINES = 100;

export function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}

/** The index of the first line from `from` that passes, looking at `reach` lines at most; else where the search ended. */
export function seek(lines: string[], from: number, reach: number, passes: (line: string) => boolean): number {
  const end = Math.min(lines.length, from + reach);
  let at = from;
  while (at < end && !passes(lines[at] as string)) at++;
  return at;
}

/** The indexes of the lines above `at` that could hold its headline, nearest first. */
export function above(lines: string[], at: number, floor: number): number[] {
  const indexes: number[] = [];
  for (let i = at - 1; i >= Math.max(floor, at - LONGEST_MESSAGE_LINES); i--) {
    if (lines[i] === BOUNDARY) break;
    indexes.push(i);
  }
  return indexes;
}

/** Lines as one text, without their common indent, and no further than a boundary. */
export function paragraph(lines: string[]): string {
  const end = seek(lines, 0, LONGEST_MESSAGE_LINES, (line) => line === BOUNDARY);
  const kept = lines.slice(0, end);
  const margin = Math.min(...kept.filter(Boolean).map(indentOf));
  return kept
    .map((line) => line.slice(margin))
    .join('\n')
    .trim();
}

export function slashes(path: string): string {
  return path.replaceAll('\\', '/');
}
