import { BOUNDARY } from '../trace.ts';
import type { LogLine, Repair } from '../wrapper.ts';

const STARTS_FAILURE = /(?:Error|Exception)(?:\]?:|$| \[)|Traceback|panic/;

/** Tells a logger's records apart, so that one never runs on into the next or stands in the middle of a stack. */
export const records: Repair = (lines) => {
  const result: LogLine[] = [];
  for (const line of withoutStrays(lines)) {
    const last = result.at(-1);
    const starts = last && (line.stamps > last.stamps || (line.level !== undefined && line.level !== last.level));
    if (starts) result.push({ ...line, text: BOUNDARY });
    result.push(line);
  }
  return result;
};

/** A routine record right above an indented line of another kind was written into the middle of something. */
function withoutStrays(lines: LogLine[]): LogLine[] {
  const kept: LogLine[] = [];
  for (const line of lines.toReversed()) {
    const next = kept.at(-1);
    const interrupts =
      next && (line.level !== next.level || line.stamps > next.stamps) && /^(?:\s+\S|Caused by: |#\d)/.test(next.text);
    if (!(interrupts && isRoutine(line.level) && /^ ?\S/.test(line.text) && !STARTS_FAILURE.test(line.text)))
      kept.push(line);
  }
  return kept.reverse();
}

export function isRoutine(level: string | undefined): boolean {
  return level !== undefined && /^(?:TRACE|DEBUG|INFO|NOTICE)$/i.test(level);
}
