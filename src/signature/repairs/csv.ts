import type { Repair } from '../wrapper.ts';

const DOUBLED = /^\s*File ""[^"]+"", line /;

/** A CSV export doubles the quotes in a cell, which hides Python's frames. An odd quote ends the cell. */
export const csv: Repair = (lines) => {
  let inCell = false;
  return lines.map((line) => {
    inCell ||= DOUBLED.test(line.text);
    if (!inCell) return line;
    const [cell = '', after] = line.text.replaceAll('""', '\0').split('"');
    inCell = after === undefined;
    return { ...line, text: cell.replaceAll('\0', '"') };
  });
};
