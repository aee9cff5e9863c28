// What the verified fix does, less whatever is not the same in every run.

import { jsonValue } from '../../bundle/fixture.ts';
import { type JournalEntry, READ_ONLY } from '../../bundle/run-report.ts';
import { ANY_TEXT } from '../../bundle/scenario.ts';
import { isRecord, tryParseJson } from '../../core/json.ts';
import { type Effects, RETURNED } from '../../verify/judge/effects.ts';
import { maskTime } from '../../verify/judge/text.ts';

const MOST_LINES = 20;
const LONGEST_BODY = 1000;

/** In data, stands for a value that differs from run to run. */
export const ANY = Symbol('ANY');

export interface Outcome {
  /** Lines, which may hold `{*}`. */
  prints: string[];
  /** The same on standard error, where it shows its result nowhere else. */
  logs: string[];
  writes: Record<string, string[]>;
  /** `text` where it is no JSON. `isStream` where it came in pieces, which `value` lists. */
  returns?: { value: unknown; isStream: boolean } | { text: string };
  /** Each request that changes something, as `METHOD /path`, with its body where all are short JSON. */
  sends: ([request: string] | [request: string, body: unknown])[];
  /** It calls `exit`. */
  exits: boolean;
  /** From its first request to its last. */
  spanMs: number;
}

export function outcomeOf(one: Effects, other: Effects, hasCall: boolean): Outcome {
  const served = JSON.stringify(one.server);
  const isResult = (line: string): boolean => hasCall && line.startsWith(RETURNED);
  const [results = [], otherResults = []] = [one, other].map(({ run }) =>
    (run.report?.stdout ?? '')
      .split('\n')
      .filter(isResult)
      .map((line) => line.slice(RETURNED.length)),
  );
  const prints = steadyLines(
    one.printed.filter((line) => !isResult(line)),
    other.printed,
  );
  const written = Object.entries(one.written).filter(([path]) => path in other.written && !path.includes(ANY_TEXT));
  const times = one.requests.map(({ at = 0 }) => at);
  return {
    prints,
    logs: prints.length + results.length + written.length > 0 ? [] : steadyLines(one.logged, other.logged),
    writes: Object.fromEntries(written.map(([path, lines]) => [path, steadyLines(lines, other.written[path] ?? [])])),
    returns: results.length > 0 ? returnedIn(results, otherResults, served) : undefined,
    sends: sentIn(one.requests, other.requests, served),
    exits: Boolean(one.run.report?.exited_at),
    spanMs: (times.at(-1) ?? 0) - (times[0] ?? 0),
  };
}

/** The kinds of result that a test of it asserts. */
export function assertedIn({ prints, logs, writes, returns, sends }: Outcome): string[] {
  const counts = {
    returns: Number(returns !== undefined),
    prints: prints.length,
    logs: logs.length,
    writes: Object.values(writes).flat().length,
    sends: sends.length,
  };
  return Object.entries(counts).flatMap(([kind, count]) => (count > 0 ? kind : []));
}

function steadyLines(lines: string[], others: string[]): string[] {
  const steady = [...new Set(lines)].filter((line) => others.includes(line) && line.replaceAll(ANY_TEXT, '').trim());
  return steady.length > MOST_LINES ? [...steady.slice(0, MOST_LINES / 2), ...steady.slice(-MOST_LINES / 2)] : steady;
}

function returnedIn(texts: string[], others: string[], served: string): Outcome['returns'] {
  const values = texts.map(parsed);
  if (values.includes(undefined)) return texts[0] === others[0] ? { text: texts[0] as string } : undefined;
  const steady = steadyData(values, others.map(parsed), served) as unknown[];
  const value = texts.length > 1 ? steady : steady[0];
  return value === ANY ? undefined : { value, isStream: texts.length > 1 };
}

function sentIn(requests: JournalEntry[], others: JournalEntry[], served: string): Outcome['sends'] {
  const [writes = [], otherWrites = []] = [requests, others].map((journal) =>
    journal.filter(({ method }) => ![...READ_ONLY, 'CONNECT'].includes(method)),
  );
  const hasBodies = writes.every(({ body = '' }) => body.length <= LONGEST_BODY && parsed(body) !== undefined);
  return writes.map(({ method, url, body }, at) => {
    const request = `${method} ${new URL(url).pathname}`;
    return hasBodies ? [request, steadyData(parsed(body), parsed(otherWrites[at]?.body), served)] : [request];
  });
}

function steadyData(value: unknown, other: unknown, served: string): unknown {
  if (Array.isArray(value)) return value.map((item, at) => steadyData(item, Object(other)[at], served));
  if (isRecord(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, steadyData(item, Object(other)[key], served)]),
    );
  return value === other && maskTime(String(value), served) === String(value) ? value : ANY;
}

/** The data with the language's own matcher for each value that varies. */
export function withMatcher(value: unknown, matcher: string): unknown {
  if (Array.isArray(value)) return value.map((item) => withMatcher(item, matcher));
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withMatcher(item, matcher)]));
  return value === ANY ? Symbol(matcher) : value;
}

function parsed(text: string | undefined): unknown {
  return tryParseJson(text, jsonValue);
}
