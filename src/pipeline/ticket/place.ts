/** Where an input says something. `file` is from `input/`. */
export interface Place {
  file: string;
  line: number;
}

export interface Stated extends Place {
  version: string;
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
