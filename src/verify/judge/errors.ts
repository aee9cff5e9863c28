// Judges what the patched code does about a fault that does not go away.
import type { Server } from '../../bundle/fixture.ts';
import type { JournalEntry } from '../../bundle/run-report.ts';
import { wasExecuted } from '../coverage.ts';
import { codeLines } from '../source-lines.ts';
import { type Effects, replyTo, saidBy, succeeded } from './effects.ts';
import { doubt, type Finding, wrong } from './finding.ts';
import type { Subject } from './subject.ts';
import { minus, quote, times } from './text.ts';
import { responseOf } from './values.ts';

const MOST_TRIES = 150;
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
  { runs, patched, reference }: Subject,
  server: Server,
  isMet: (request: JournalEntry) => boolean,
): Promise<UnderFault> {
  const conditions = { mostRequests: MOST_TRIES + 5 * (reference ?? patched).requests.length };
  const actual = await runs.run('patched', server, conditions);
  return { actual, tries: actual.requests.filter(isMet), unpatched: () => runs.run('unpatched', server, conditions) };
}

/** It must stop, and let its caller know as plainly as the unpatched code does. */
export async function judgeGivingUp(
  subject: Subject,
  { actual, tries, unpatched }: UnderFault,
  isMet: (request: JournalEntry) => boolean,
): Promise<Finding[]> {
  const isHammering = tries.length > MOST_TRIES_WITH_NO_PAUSE && !actual.run.report?.skipped?.length;
  if (actual.ended === 'failed' && !isHammering) return [];
  const before = await unpatched();
  const triedBefore = before.requests.filter(isMet).length;
  if (actual.ended === 'stopped') {
    const isInherited = before.ended === 'stopped' && subject.failing.ended !== 'stopped' && triedBefore > 0;
    return isInherited ? [] : [wrong(tries.length > 1 ? 'it never stops trying' : `it ${actual.run.ending}`)];
  }
  if (isHammering && tries.length > triedBefore) return [wrong(`it tries ${times(tries.length)} with no pause`)];
  if (actual.ended === 'failed') return [];

  const usual = saidBy(subject.patched);
  const complains = minus(saidBy(actual), usual).length > 0;
  const ending = complains ? 'it carries on, and ends as if all were well' : 'it ends as if all were well';
  if (triedBefore === 0) return complains && !isPatchsHandling(subject, actual) ? [] : [doubt(ending)];
  // A fix whose very purpose is to carry on after an error.
  const isMeant = subject.cause === 'lasting' && !succeeded(subject.fault ?? (tries[0] as JournalEntry));
  if (before.ended !== 'cleanly')
    return complains && isMeant && (subject.fault?.status ?? 500) >= 400 ? [] : [wrong(ending)];

  const healthy = saidBy(subject.reference ?? subject.patched);
  const saidBefore = saidBy(before);
  if (minus(saidBefore, healthy).length === 0) return [];
  const [claimed] = minus(saidBy(actual), saidBefore).filter((line) => healthy.includes(line));
  if (claimed && !isMeant) return [wrong(`it prints ${quote(claimed)}, as if all were well`)];
  return complains ? [] : [wrong(ending)];
}

export function isPatchsHandling({ patch, patched }: Subject, actual: Effects): boolean {
  const [usual, now] = [patched, actual].map(({ run }) => (run.report ? [run.report] : []));
  return codeLines(patch.added).some((line) => wasExecuted(line, now ?? []) && !wasExecuted(line, usual ?? []));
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
  const count = tries.length > 1 ? `gives up after ${tries.length} tries and ` : '';
  const thrown = actual.run.failure?.exception_type;
  if (actual.ended !== 'failed') return `it ${count}reports it no less than the unpatched code does`;
  return `it ${count}${!thrown || thrown.startsWith('faultcase.') ? 'ends with an error' : `fails with ${thrown}`}`;
}
