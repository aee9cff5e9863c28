import { stripVTControlCharacters } from 'node:util';
import { ContentError } from '../../../core/errors.ts';
import { findBlocks } from '../blocks.ts';
import { responseInError } from '../error-response.ts';
import type { Evidence } from '../evidence.ts';
import { asDamagedHar, type Exchange, looksLikeHar, readHar } from '../har.ts';
import type { Text } from '../texts.ts';
import { readErrorDumps } from './error-dump.ts';
import { readNock } from './nock.ts';
import { readRawHttp } from './raw-http.ts';
import type { Heard } from './recorded.ts';
import { readResponseObjects } from './response-object.ts';
import { readCassette } from './vcr.ts';

/** Each gives nothing for a text that is not in its format. */
const RECORDINGS = [readWholeHar, readCassette, readNock];
const RECORDING =
  /^(?:http_)?interactions:|"scope": ?"https?:[^"]{1,300}",\s{0,20}"method"|"log": ?\{\s{0,20}"version"/m;

/** Every exchange that the inputs state. `code` names the customer's programs, whose strings are no traffic. */
export function readTraffic(
  texts: Text[],
  code: string[],
  failure: Evidence['failure'],
): Pick<Evidence, 'exchanges' | 'unaddressed'> {
  const whole = texts.flatMap(
    ({ file, text, exchanges }) => exchanges ?? RECORDINGS.flatMap((read) => read(file, text)),
  );
  const taken = new Set([...code, ...whole.map(({ file }) => file)]);
  const output = texts.filter(({ file }) => !taken.has(file));
  const recorded = [...whole, ...output.flatMap(recordingsInBlocks)];
  const pasted = output.flatMap(({ file, text }) => readRawHttp(file, text));
  const printed = output.map(({ file, text }) => ({ file, text: stripVTControlCharacters(text) }));
  const dumps = printed.flatMap(({ file, text }) => readErrorDumps(file, text));
  const objects = printed.flatMap(({ file, text }) => readResponseObjects(file, text));
  const quoted = pasted.filter(isAddressed);
  const dumped = newAmong(dumps.filter(isAddressed), [...recorded, ...quoted]);
  const loose = [...dumps, ...pasted, ...objects].filter((each) => !isAddressed(each));
  // An error's message may give the address of a response that was pasted without one.
  const stated = (failure ? responseInError(failure, [...recorded, ...dumped, ...quoted]) : []).map((each) => ({
    ...each,
    ...loose.find(({ status, body }) => body && status === each.status),
    method: each.method,
    url: each.url,
  }));
  // What a customer quotes is often their own later try, so it comes after the failing run.
  const exchanges = [...recorded, ...dumped, ...stated, ...quoted];
  const known = new Set(exchanges.filter(({ body }) => body).map(({ status }) => status));
  return { exchanges, unaddressed: loose.filter(({ status }) => !known.has(status)) };
}

/** The files that start as a recording does, and gave nothing. */
export function unreadRecordings(texts: Text[], exchanges: Exchange[]): string[] {
  const read = new Set(exchanges.map(({ file }) => file));
  return texts
    .filter(({ file, text }) => !read.has(file) && RECORDING.test(text.slice(0, 2000)))
    .map(({ file }) => file);
}

/** A recording that was pasted into a ticket. An excerpt of one is no error. */
function recordingsInBlocks({ file, text: ticket }: Text): Exchange[] {
  return (/```|~~~|\{code|\{noformat/.test(ticket) ? findBlocks(ticket) : []).flatMap(({ text, line }) => {
    try {
      const readers = [readCassette, readNock, ...(looksLikeHar('', text.slice(0, 4000)) ? [readHar] : [])];
      return readers.flatMap((read) => read(file, text)).map((each) => ({ ...each, line: each.line + line - 1 }));
    } catch (error) {
      if (error instanceof ContentError) return [];
      throw error;
    }
  });
}

function isAddressed(heard: Heard): heard is Exchange {
  return heard.url !== undefined;
}

/** One error is often logged twice, pasted into the ticket, and recorded too. */
function newAmong(dumps: Exchange[], known: Exchange[]): Exchange[] {
  const keyOf = ({ url, status }: Exchange): string => `${status} ${url.host}${url.pathname}`;
  const seen = new Set(known.map(keyOf));
  const fullest = new Map<string, Exchange>();
  for (const dump of dumps.filter((each) => !seen.has(keyOf(each)))) {
    const key = `${dump.method} ${keyOf(dump)}${dump.url.search}`;
    if (!fullest.has(key) || (dump.body && !fullest.get(key)?.body)) fullest.set(key, dump);
  }
  return [...fullest.values()];
}

function readWholeHar(file: string, text: string): Exchange[] {
  try {
    return looksLikeHar(file, text.slice(0, 64 * 1024)) ? readHar(file, text) : [];
  } catch (error) {
    throw asDamagedHar(error);
  }
}
