/** What is left of a line when one layer is taken off. */
export interface Peeled {
  /** May hold several lines, and further layers. */
  text: string;
  /** Who wrote it, where several writers share the log. */
  writer?: string;
  /** It came out of a line whose neighbours are not its writer's. */
  isAside?: boolean;
  /** The layer marks the start of a logger's record. */
  isStamped?: boolean;
  /** It came through mail, which may have wrapped it. */
  isQuoted?: boolean;
  level?: string;
  /** The writer's next line is the rest of this one. */
  isPartial?: boolean;
}

/** Takes one layer off a line, if the line has it. An empty list drops the line. `previous` is the line above. */
export type Wrapper = (text: string, previous: string) => Peeled[] | undefined;

/** A line as its program wrote it. */
export interface LogLine extends Required<Omit<Peeled, 'isStamped' | 'level'>> {
  /** In the original file, from 1. */
  number: number;
  /** How many of its layers marked the start of a record. */
  stamps: number;
  level: string | undefined;
}

/** Undoes damage that shows only across several lines of one writer. */
export type Repair = (lines: LogLine[]) => LogLine[];

/** A wrapper for a prefix. Its pattern may have the groups `writer` and `level`. */
export function prefix(pattern: RegExp, { isStamped = false, isQuoted = false } = {}): Wrapper {
  return (text) => {
    const match = pattern.exec(text);
    if (!match) return undefined;
    const { writer, level } = match.groups ?? {};
    return [{ text: text.slice(match[0].length), writer, level, isStamped, isQuoted }];
  };
}
