import type { Place } from '../place.ts';
import { lineFinder } from '../place.ts';
import type { Text } from '../texts.ts';
import type { Line } from '../versions.ts';

const DAY = String.raw`20\d\d-\d\d-\d\d`;
const DATE_LINE = new RegExp(
  String.raw`^[-* ]{0,4}(?:Date|Sent|Created|Opened|Received|Submitted)(?: at| on)?[:*]{1,3} +(?:[a-z]{3,9},? )?(${DAY}|\d\d? [a-z]{3,9},? 20\d\d|[a-z]{3,9} \d\d?,? 20\d\d)(?:[T ,]+(\d\d:\d\d(?::\d\d)?)[.\d]* ?(Z|GMT|UTC|[+-]\d\d:?\d\d))?`,
  'i',
);
// Only a record's own stamp: a date further into a line may be an expiry or a birthday.
const LOG_TIME = new RegExp(String.raw`(?:^\W{0,3}|^\{.{0,80}?"(?:time|@?timestamp|ts)": ?")(${DAY})[T ]\d\d:\d\d`);
const HAR_TIME = new RegExp(`"startedDateTime": ?"(${DAY})`, 'g');

export interface Dated extends Place {
  /** An ISO time in UTC. */
  time: string;
}

/** The `Date:`, `Sent:` or `Created:` line at the top of a ticket; else the last day that a HAR or a log has a record of. */
export function findDate(texts: Text[], lines: Line[]): Dated | undefined {
  const [stated] = texts.flatMap(dateLine);
  if (stated) return stated;
  const recorded = texts.flatMap(({ file, text }) => {
    const lineAt = lineFinder(text);
    return [...text.matchAll(HAR_TIME)].map(({ 1: day, index }) => ({ day, file, line: lineAt(index) }));
  });
  const logged = lines.map(({ text, file, line }) => ({ day: LOG_TIME.exec(text)?.[1], file, line }));
  return [...recorded, ...logged]
    .flatMap(({ day, ...place }) => (day ? dated(place, day) : []))
    .reduce<Dated | undefined>((latest, each) => (latest && latest.time >= each.time ? latest : each), undefined);
}

function dateLine({ file, text }: Text): Dated[] {
  for (const [i, line] of text.slice(0, 4000).split('\n', 12).entries()) {
    const [, day, clock, zone] = DATE_LINE.exec(line) ?? [];
    if (day) return dated({ file, line: i + 1 }, day, clock, zone);
    // Further down, it is a header of some response.
    if (!/^([-* ]{0,4}\w[\w -]{0,20}[:*]{1,3} |#+ |$)/.test(line)) break;
  }
  return [];
}

/** With no time of day and zone, all of that day counts. */
function dated(place: Place, day: string, clock = '23:59:59', zone = 'Z'): Dated[] {
  const time = new Date(`${day} ${clock} ${zone}`);
  return Number.isNaN(time.getTime()) ? [] : [{ ...place, time: time.toISOString() }];
}
