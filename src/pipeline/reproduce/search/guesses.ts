import { STATUS_CODES } from 'node:http';
import { answer, errorPage, redirectTo } from '../../../bundle/faults/answers.ts';
import { FAULTS } from '../../../bundle/faults/catalogue.ts';
import { type Fault, isSound } from '../../../bundle/faults/fault.ts';
import { type FieldFault, fieldFaults, quotes } from '../../../bundle/faults/fields.ts';
import { errorEvent, oversizedEvent } from '../../../bundle/faults/streams.ts';
import { slowBy } from '../../../bundle/faults/wire.ts';
import type { MockResponse } from '../../../bundle/fixture.ts';
import { escapeRegex } from '../../../core/text.ts';
import { toResponse } from '../../ticket/draft/responses.ts';
import type { Vendor } from '../world/vendor.ts';
import { type Clues, weigh } from './clues.ts';
import { type Envelope, envelopesFor, jsonIn, serverText, statusesIn } from './errors.ts';
import type { Position } from './positions.ts';

const LONGEST_WAIT_MS = 63_000;
const UNTESTED_WAIT_MS = 5000;
const MOVED = 'https://files.faultcase.example/moved';
const MOST_FIELD_FAULTS = 24;
const UPGRADED = /\b(upgrad|downgrad|bump)(e|ed|ing)\b|\bupdat(ed|ing) (to|from) /i;

/** A fault that is worth a run. */
export interface Guess {
  fault: Fault;
  /** How strongly the inputs point to it. */
  weight: number;
  /** How long it makes a run wait. */
  waitMs?: number;
  /** The text that it has the server send, and the same fault with another. */
  echo?: { text: string; with(text: string): Guess };
}

/** All that could have gone wrong at one request, likeliest first. */
export function guessesAt(position: Position, clues: Clues, vendor: Vendor): Guess[] {
  const all: Guess[] = [
    ...quotedAnswers(clues),
    ...slowAnswers(clues),
    ...excerptAnswers(clues),
    ...longLines(clues),
    ...errorAnswers(position, clues, vendor),
    // What an earlier version could take was a sound response.
    ...FAULTS.flatMap((fault) =>
      isProvoked(fault, position) === false
        ? []
        : {
            fault,
            weight:
              weigh(clues, fault.signs) +
              (isProvoked(fault, position) || (isSound(fault) && UPGRADED.test(clues.prose)) ? 7 : 0),
          },
    ),
    ...redirects(position, clues),
    ...spoiltFields(position.healthy, clues),
  ];
  // A client with no timeout would wait for ever, and its log would hold no error.
  const mayWait = (guess: Guess): boolean =>
    guess.weight >= 2 || !keepsWaiting(guess) || (guess.waitMs ?? Infinity) <= UNTESTED_WAIT_MS;
  // An error about the connection is not likely to come from a whole answer.
  const isLate = ({ fault }: Guess): number => Number(clues.symptoms.isConnection && fault.family === 'answer');
  return all.filter(mayWait).sort((a, b) => b.weight - a.weight || isLate(a) - isLate(b));
}

export function keepsWaiting({ fault }: Guess): boolean {
  return fault.family === 'slow' || fault.name === 'connect_stall';
}

/** Undefined for a fault that any request can meet. */
function isProvoked(fault: Fault, { request }: Position): boolean | undefined {
  return 'provokedBy' in fault ? fault.provokedBy?.some((name) => request.headers?.[name]) : undefined;
}

/** A client that finds a line too long may quote its start. */
function longLines(clues: Clues): Guess[] {
  const start = /data: ?\{.{1,200}?(?=\.\.\.)/.exec(clues.message)?.[0];
  return start ? [{ fault: oversizedEvent(start), weight: 9 }] : [];
}

function quotedAnswers({ quoted }: Clues): Guess[] {
  return quoted.map((heard) => {
    const fault = answer(
      'quoted_response',
      `gives the ${heard.status} that ${heard.file}:${heard.line} quotes`,
      toResponse(heard),
    );
    // A success that the customer can call up from a terminal is what the server always does.
    return { fault: { ...fault, lasting: fault.lasting || heard.status < 400 }, weight: 9 };
  });
}

/** Somewhat longer than each timeout that the error or the code names. */
function slowAnswers(clues: Clues): Guess[] {
  const stated =
    /time[d _-]{0,2}out\w*\W{0,3}(?:of |after |total=|\()?(?:[\d.]+, ?)?(\d[\d_]*(?:\.\d+)?)( ?s\b| seconds)?|abort\(\), ?(\d[\d_]*)/gi;
  const waits = [...`${clues.error}\n${clues.code}`.matchAll(stated)].map(([, number, seconds, timer]) => {
    const value = Number((number ?? timer ?? '').replaceAll('_', ''));
    // Python counts in seconds, and nobody waits for less than 50 ms.
    const limit = seconds || value < 50 ? value * 1000 : value;
    return Math.round(limit + Math.min(Math.max(500, limit / 2), 3000));
  });
  return [...new Set(waits)]
    .filter((wait) => wait > 500 && wait <= LONGEST_WAIT_MS)
    .slice(0, 3)
    .flatMap((waitMs) => slowBy(waitMs).map((fault) => ({ fault, waitMs, weight: weigh(clues, fault.signs) })));
}

/** Node quotes the start of what it could not parse. */
function excerptAnswers(clues: Clues): Guess[] {
  const [, start, isCut] = /(?:^|', )"(.{1,60})"(\.\.\.)? is not valid JSON/s.exec(clues.message) ?? [];
  const first = start ?? /Unexpected token (\S) in JSON at position 0/.exec(clues.message)?.[1];
  if (first === undefined) return [];
  const phrase = Object.entries(STATUS_CODES).find(
    ([status, words]) => Number(status) >= 400 && first.length > 1 && words?.startsWith(first),
  );
  const [[likeliest, weight] = [502, 0]] = statusesIn(clues);
  const status = Number(phrase?.[0] ?? (weight > 0 ? likeliest : 502));
  const isMarkup = first.startsWith('<');
  const page = errorPage(status).text as string;
  // A log may have lost the carriage returns.
  const bodies = [...new Set([first.replace(/\r?\n/g, '\r\n'), first])].map((text) => {
    const known = [page, `<!DOCTYPE html>\n${page}`, `<!doctype html>\n${page}`, phrase?.[1]].find((each) =>
      each?.startsWith(text),
    );
    return known ?? (isCut ? `${text} (the rest of this body is not known)` : text);
  });
  return bodies.map((text) => {
    const response = { status, headers: { 'content-type': isMarkup ? 'text/html' : 'text/plain' }, text };
    return {
      fault: answer('', `answers ${status} with ${isMarkup ? 'an HTML page' : 'plain text'}`, response),
      weight: 8,
    };
  });
}

function errorAnswers({ request }: Position, clues: Clues, vendor: Vendor): Guess[] {
  const envelopes = envelopesFor(clues);
  const told = /retry.?after\W{1,4}(\d{1,2})\b/i.exec(clues.error)?.[1] ?? '1';
  const guess = (status: number, body: Omit<MockResponse, 'status'>, what: string, weight: number): Guess => {
    const headers = {
      ...(status === 429 && { 'retry-after': told }),
      ...(status > 300 && status < 400 && { location: MOVED }),
      ...body.headers,
    };
    const response = { status, ...body, ...(Object.keys(headers).length > 0 && { headers }) };
    const fault = answer('error_in_success', `answers ${status} with ${what}`, response);
    return { fault: status < 400 ? { ...fault, lasting: true } : fault, weight };
  };
  const echoing = (status: number, envelope: Envelope, weight: number, text = serverText(clues, status)): Guess => ({
    ...guess(status, envelope.wrap(text), envelope.name, weight),
    // A server could be made to say that its connection failed, and that would show nothing.
    ...(!clues.symptoms.isConnection && {
      echo: { text, with: (other: string) => echoing(status, envelope, weight, other) },
    }),
  });
  const bodies = jsonIn(`${clues.message}\n${clues.prose}`);
  const described = vendor.responsesFor(request.method, new URL(request.url));
  const errors = statusesIn(clues).flatMap(([status, weight]) => {
    if (status < 400) return [guess(status, {}, 'another address', weight)];
    // With no status to go by, one is enough to find the shape of the body.
    const inFull = weight > 0 || status === 400;
    return [
      ...(inFull ? bodies.map((json) => guess(status, { json }, 'the body that the inputs quote', weight)) : []),
      ...described
        .filter(({ response }) => response.status === status)
        .map(({ response }) => guess(status, response, 'its described error', weight)),
      ...envelopes.slice(0, inFull ? undefined : 1).map((envelope) => echoing(status, envelope, weight)),
      ...(weight > 0
        ? [guess(status, errorPage(status), 'an HTML page', weight), guess(status, {}, 'no body', weight)]
        : []),
    ];
  });
  const asEvent = (text: string): Guess => ({
    fault: errorEvent({ error: { message: text } }),
    weight: 1,
    echo: { text, with: asEvent },
  });
  // Some clients call an error in a stream a failed connection.
  if (clues.symptoms.isConnection || clues.symptoms.status)
    return [...errors, { ...asEvent('Overloaded'), echo: undefined }];
  const isTold = /\bok['"]?: false|graphql/i.test(`${clues.near}\n${clues.code}`);
  const asSuccess = envelopes
    .filter(({ alsoAsSuccess }) => alsoAsSuccess)
    .map((envelope) => echoing(200, envelope, isTold ? 6 : 0));
  return [...errors, ...asSuccess, asEvent(serverText(clues, 500))];
}

function redirects({ request }: Position, clues: Clues): Guess[] {
  const hosts = `${clues.error}\n${clues.prose}`.match(/(?<=https:\/\/)[a-z\d][a-z\d.-]*[a-z\d]/gi) ?? [];
  const faults = [...new Set(hosts)]
    .filter((host) => host !== new URL(request.url).host)
    .slice(0, 2)
    .map(redirectTo);
  return faults.map((fault) => ({ fault, weight: weigh(clues, fault.signs) })).filter(({ weight }) => weight > 0);
}

/** Only where the error is of a kind that a field could cause. One that the error names comes first. */
export function spoiltFields(
  healthy: MockResponse | undefined,
  { error, code }: Clues,
): (Guess & { fault: FieldFault })[] {
  const member = /reading '([\w$]+)'|property '([\w$]+)'|attribute '(\w+)'/.exec(error)?.slice(1).find(Boolean);
  const guesses = (healthy ? fieldFaults(healthy) : []).flatMap((fault) => {
    if (!fault.signs?.test(error)) return [];
    const key = String(fault.path.findLast((each) => typeof each === 'string') ?? '');
    const isRead =
      member && key && new RegExp(String.raw`\b${escapeRegex(key)}['"\])!]{0,2}\.${escapeRegex(member)}\b`).test(code);
    const isNamed = isRead || (member ? fault.inside.includes(member) : key !== '' && quotes(error, key));
    return isNamed || fault.name !== 'other_value' ? [{ fault, weight: isNamed ? 6 : 3 }] : [];
  });
  return guesses.sort((a, b) => b.weight - a.weight).slice(0, MOST_FIELD_FAULTS);
}
