import type { Hunk } from '../read/call.ts';

/** Codex matches a line in each of these ways in turn. */
const LENIENCIES: ((line: string) => string)[] = [
  (line) => line,
  (line) => line.trimEnd(),
  (line) => line.trim(),
  (line) =>
    line
      .trim()
      .replace(/[‐-―−]/g, '-')
      .replace(/[‘-‛]/g, "'")
      .replace(/[“-‟]/g, '"')
      .replace(/\s/g, ' '),
];

/** Undefined where a hunk's lines are not there. */
export function applyHunks(text: string, hunks: Hunk[]): string | undefined {
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const changes: { at: number; count: number; added: string[] }[] = [];
  let from = 0;
  for (const hunk of hunks) {
    for (const anchor of hunk.anchors ?? []) {
      from = seek(lines, [anchor], from, {}) + 1;
      if (from === 0) return undefined;
    }
    let [old, added] = [sideOf(hunk, '-'), sideOf(hunk, '+')];
    if (old.length === 0) {
      changes.push({ at: hunk.start === undefined ? lines.length : Math.max(0, hunk.start - 1), count: 0, added });
      continue;
    }
    let at = seek(lines, old, from, hunk);
    // The file's last line feed is often written as one more line.
    if (at < 0 && old.at(-1) === '' && old.length > 1) {
      [old, added] = [old.slice(0, -1), added.at(-1) === '' ? added.slice(0, -1) : added];
      at = seek(lines, old, from, hunk);
    }
    if (at < 0) return undefined;
    changes.push({ at, count: old.length, added });
    from = at + old.length;
  }
  const parts: string[][] = [];
  let end = 0;
  for (const { at, count, added } of changes.sort((a, b) => a.at - b.at)) {
    parts.push(lines.slice(end, at), added);
    end = at + count;
  }
  return [...parts, lines.slice(end)]
    .flat()
    .map((line) => `${line}\n`)
    .join('');
}

export function reversed(hunks: Hunk[]): Hunk[] {
  const flip = (line: string): string => (line[0] === '+' ? '-' : line[0] === '-' ? '+' : ' ') + line.slice(1);
  return hunks.map((hunk) => ({
    ...hunk,
    lines: hunk.lines.map(flip),
    atEnd: hunk.atEnd || sideOf(hunk, '-').length === 0,
  }));
}

/** The lines before the change, with `-`, or after it. */
export function sideOf({ lines }: Hunk, sign: '-' | '+'): string[] {
  return lines.filter((line) => line[0] === sign || line[0] === ' ').map((line) => line.slice(1));
}

/** The first place from `from`, or the nearest to where a diff expects it. */
function seek(lines: string[], wanted: string[], from: number, { start, atEnd }: Partial<Hunk>): number {
  const expected = atEnd ? lines.length : start === undefined ? 0 : start - 1;
  for (const lenient of LENIENCIES) {
    const [have, want] = [lines.map(lenient), wanted.map(lenient)];
    let best = -1;
    for (let at = from; at + want.length <= have.length; at++) {
      const isNearer = best < 0 || Math.abs(at - expected) < Math.abs(best - expected);
      if (isNearer && want.every((line, i) => have[at + i] === line)) best = at;
    }
    if (best >= 0) return best;
  }
  return -1;
}
