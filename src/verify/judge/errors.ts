// Judges what the patched code does about a fault that does not go away.
import { isConversation } from '../../bundle/conversations.ts';
import type { Server } from '../../bundle/fixture.ts';
import type { JournalEntry } from '../../bundle/run-report.ts';
import { matches } from '../../trials/scenario-runs.ts';
import { codeLines } from '../source-lines.ts';
import { type Effects, ran, replyTo, saidBy, succeeded, wasCutOff } from './effects.ts';
import { doubt, type Finding, wrong } from './finding.ts';
import { keyOf } from './requests.ts';
import type { Subject } from './subject.ts';
import { minus, quote, times } from './text.ts';
import { responseOf } from './values.ts';

const LANGUAGE_ERROR = /(^|\.)(Type|Reference|Range|Syntax|Attribute|Key|Index|Name|UnboundLocal|JSONDecode)Error$/;
const CATCHING = ['catch', 'except', 'allSettled', 'return_exceptions', 'suppress'];
const MOST_TRIES_WITH_NO_PAUSE = 25;
/** A timer may fire a little early. */
const LEAST_SHARE_WAITED = 0.95;

export interface UnderFault {
  actual: Effects;
  /** The requests that met the fault. */
  tries: JournalEntry[];
  unpatched(): Promise<Effects>;
}

export async function runUnderFault(
  { runs }: Subject,
  server: Server,
  isMet: (request: JournalEntry) => boolean,
): Promise<UnderFault> {
  const actual = await runs.run('patched', server);
  return { actual, tries: actual.requests.filter(isMet), unpatched: () => runs.run('unpatched', server) };
}

/** It must stop, and let its caller know as plainly as the unpatched code does. */
export async function judgeGivingUp(
  subject: Subject,
  { actual, tries, unpatched }: UnderFault,
  isMet: (request: JournalEntry) => boolean,
): Promise<Finding[]> {
  const count = mostTries(tries);
  const isHammering = count > MOST_TRIES_WITH_NO_PAUSE && !actual.run.report?.skipped?.length;
  const isPlain = !isHammering && !isSlip(actual) && Object.keys(actual.written).length === 0;
  if (actual.ended === 'failed' && isPlain) return [];
  const before = await unpatched();
  // A program that is meant to stay up may rightly outlive a fault.
  const staysUp = (subject.reference ?? subject.patched).run.report?.lingered !== undefined;
  const triedBefore = mostTries(before.requests.filter(isMet));
  if (actual.ended === 'stopped') {
    const isInherited = before.ended === 'stopped' && subject.failing.ended !== 'stopped' && triedBefore > 0;
    if (isInherited) return [];
    if (wasCutOff(actual)) return [doubt(`it ${actual.run.ending}`)];
    // A client of a service may resend by itself, and the unpatched code did not get far enough to show that.
    // Nor did it, where the bug was in its own loop.
    const addsLoop = [...CATCHING, 'while', 'for', 'on'].some((word) => subject.wording.added.has(word));
    const isOwnLoop = !addsLoop && matches(before.run, subject.bundle.signature);
    const mayBeInherited = (triedBefore === 0 || isOwnLoop) && tries.some(isConversation);
    return [((staysUp || mayBeInherited) && !isHammering ? doubt : wrong)('it never stops trying')];
  }
  if (isHammering && count > triedBefore) return [wrong(`it tries ${times(count)} with no pause`)];
  if (actual.ended === 'failed') return triedBefore === 0 ? [] : judgeFailure(subject, before, actual);

  // A fix whose very purpose is to carry on after an error.
  const isMeant = subject.cause === 'lasting' && subject.fault !== undefined && (subject.fault.status ?? 500) >= 400;
  // Where it gave up in the scenario too, what it said there is already the complaint.
  const gaveUp =
    isMeant || Boolean(subject.patched.requests.at(-1)?.fault && !subject.patched.requests.some(succeeded));
  const complains = minus(saidBy(actual), saidBy((gaveUp && subject.reference) || subject.patched)).length > 0;
  const ending = complains ? 'it carries on, and ends as if all were well' : 'it ends as if all were well';
  // A handler that shares its line with the call counts as run either way.
  const mayHandle = isPatchsHandling(subject, actual) || CATCHING.some((word) => subject.wording.added.has(word));
  if (triedBefore === 0) return complains && !mayHandle ? [] : [doubt(ending)];
  // A package that hung now reports the error, and the customer's own code deals with it.
  const isReported = before.ended === 'stopped' && subject.wording.after === subject.wording.before;
  if (before.ended !== 'cleanly')
    return complains && (isMeant || isReported) ? [] : [((staysUp || gaveUp) && complains ? doubt : wrong)(ending)];

  const healthy = saidBy(subject.reference ?? subject.patched);
  const saidBefore = saidBy(before);
  const report = minus(saidBefore, healthy);
  if (report.length === 0) return [];
  const [claimed] = minus(saidBy(actual), saidBefore).filter((line) => healthy.includes(line));
  if (claimed && !isMeant) return [wrong(`it prints ${quote(claimed)}, as if all were well`)];
  return complains || minus(report, saidBy(actual)).length === 0 ? [] : [wrong(ending)];
}

function judgeFailure({ reference }: Subject, before: Effects, actual: Effects): Finding[] {
  const partial = Object.keys(actual.written).find((path) => reference?.written[path] && !before.written[path]);
  return [
    ...(partial ? [doubt(`it writes ${partial} with what it has, before it fails`)] : []),
    ...(isSlip(actual) && !isSlip(before) && before.ended === 'failed'
      ? [doubt(`it ${actual.run.ending}, which hides the cause`)]
      : []),
  ];
}

/** It ended in an error of the language's, which no code threw on purpose. */
export function isSlip({ run: { failure } }: Effects): boolean {
  // `fetch` reports the network's errors as a TypeError.
  return (
    LANGUAGE_ERROR.test(failure?.exception_type ?? '') && !/^(fetch failed|terminated)$/.test(failure?.message ?? '')
  );
}

/** How often the request that was tried most was. A total would depend on how many ran side by side before one failed. */
export function mostTries(requests: JournalEntry[]): number {
  const counts = new Map<string, number>();
  for (const key of requests.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return Math.max(0, ...counts.values());
}

export function isPatchsHandling({ patch, patched }: Subject, actual: Effects): boolean {
  return codeLines(patch.added).some((line) => ran(line, actual) && !ran(line, patched));
}

/** How long the server asked it to wait, and how long it did, where that was too short. */
export function brokenWait({ requests, server, run }: Effects): { asked: number; waited: number } | undefined {
  const timeOf = ({ at = 0 }: JournalEntry): number =>
    (run.report?.skipped ?? []).reduce((time, [when, pause]) => time + (when <= at ? pause : 0), at) / 1000;
  for (const [index, request] of requests.entries()) {
    const asked = Number(responseOf(replyTo(request, server))?.headers?.['retry-after']);
    const retry = requests.slice(index + 1).find(({ url, body }) => url === request.url && body === request.body);
    const waited = retry ? timeOf(retry) - timeOf(request) : Infinity;
    if (request.fault && waited < asked * LEAST_SHARE_WAITED) return { asked, waited };
  }
  return undefined;
}

export function describeGivingUp({ actual, tries }: UnderFault): string {
  const count = mostTries(tries) > 1 ? `gives up after ${mostTries(tries)} tries and ` : '';
  const thrown = actual.run.failure?.exception_type;
  if (actual.ended !== 'failed') return `it ${count}reports it no less than the unpatched code does`;
  return `it ${count}${!thrown || thrown.startsWith('faultcase.') ? 'ends with an error' : `fails with ${thrown}`}`;
}
