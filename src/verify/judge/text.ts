import { hostname } from 'node:os';
import { ANY_TEXT } from '../../bundle/scenario.ts';
import { escapeRegex, excerpt } from '../../core/text.ts';

const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*';
const DAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? ';

/** What can be the same in three runs today and another tomorrow, or on a slower machine. */
const CHANGES_WITH_TIME = new RegExp(
  [
    String.raw`\b\d{4}-\d\d(?:-\d\d)?(?:[T ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?)?`,
    String.raw`\b\d{1,4}[/.]\d\d?[/.]\d{2,4}\b`,
    String.raw`\b(?:${DAY})?(?:${MONTH} \d\d?,?|\d\d? ${MONTH})(?: \d{4})?\b`,
    String.raw`\b\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[AP]M)?\b`,
    String.raw`\b\d+(?:\.\d+)?(?= ?(?:[mµn]?s|secs?|(?:milli)?seconds?|minutes?|hours?|days?)\b)`,
    String.raw`\b[12]\d{9}(?:\d{3})?(?:\.\d+)?\b`,
    String.raw`\b20\d\d[01]\d[0-3]\d\b`,
    String.raw`(?<=(?:[Ee]lapsed|[Dd]uration|[Ll]atency|\btook|[Tt]ime|Ms|_ms|Sec(?:ond)?s?|_sec(?:ond)?s?)\W{1,3})\d+(?:\.\d+)?`,
    // The process id, the host's name, the runtime's version and the scratch folder differ between runners.
    String.raw`(?<=\b(?:pid|PID|process)\W{1,3})\d+|(?<=\w ?[[(])\d{1,7}(?=[\])]:)`,
    String.raw`(?<![\w-])(?:sandbox|${escapeRegex(hostname())})(?![\w-])`,
    String.raw`\bv\d+\.\d+\.\d+\b`,
    String.raw`\S*[\\/]scenario-\w+`,
  ].join('|'),
  'g',
);

/** A date or a long number that the server has `served` is data, and stays. */
export function maskTime(text: string, served = ''): string {
  return text.replace(CHANGES_WITH_TIME, (time) => (time.length >= 8 && served.includes(time) ? time : ANY_TEXT));
}

export function wordsOf(text: string): string[] {
  return text.match(/(?<![\p{L}\p{N}])-?\d+(?:\.\d+)?(?![\p{L}\p{N}])|[\p{L}\p{N}]+/gu) ?? [];
}

/** In source, the `n` of a `\n` would join the next word. */
export function withoutEscapes(source: string): string {
  return source.replace(/\\[nrt]/g, ' ');
}

export function isNumber(word: string): boolean {
  return /^-?[\d.]+$/.test(word);
}

/** What is left of `items` when each of `others` has cancelled one with its key. */
export function minus<T>(items: T[], others: T[], keyOf: (item: T) => string = String): T[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = keyOf(item);
    const count = counts.get(key) ?? 0;
    counts.set(key, count - 1);
    return count <= 0;
  });
}

export function quote(text: string): string {
  return JSON.stringify(excerpt(text, 80));
}

export function times(count: number): string {
  return ['0 times', 'once', 'twice'][count] ?? `${count} times`;
}
