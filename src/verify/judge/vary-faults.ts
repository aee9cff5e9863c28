// The variations in which the patched code must report a fault.
import { closingAfterError, errorPage } from '../../bundle/faults/answers.ts';
import { isTransient } from '../../bundle/faults/catalogue.ts';
import type { MockResponse } from '../../bundle/fixture.ts';
import { type JournalEntry, methodAndPath } from '../../bundle/run-report.ts';
import { outputOf, succeeded } from './effects.ts';
import { brokenWait, describeGivingUp, isPatchsHandling, judgeGivingUp, runUnderFault } from './errors.ts';
import { doubt, softened } from './finding.ts';
import { textsReceived } from './output.ts';
import { nearest } from './requests.ts';
import { mapReplies, mapResponse, neverClearing, withFaultAt } from './servers.ts';
import type { Subject } from './subject.ts';
import { times } from './text.ts';
import { responseOf } from './values.ts';
import type { Variation, Varied } from './variation.ts';

/** Longer than a pause that a patch would choose by itself, and shorter than one that it would refuse. */
const ASKED_SECONDS = 9;
const OTHER_FAULT = 'other_fault';

export const faultNeverClears: Variation = (subject) => {
  const isMet = (request: JournalEntry): boolean => isTransient(request.fault ?? '') && !succeeded(request);
  const fault = subject.patched.requests.findLast(isMet);
  if (!fault) return [];
  const asksToWait = (response: MockResponse | undefined): boolean => response?.headers?.['retry-after'] !== undefined;
  const withWait = (response: MockResponse): MockResponse =>
    asksToWait(response) || response.status === 429
      ? {
          ...response,
          headers: {
            ...response.headers,
            'retry-after': String(Math.max(ASKED_SECONDS, Number(response.headers?.['retry-after']) || 0)),
          },
        }
      : response;
  const server = mapReplies(neverClearing(subject.server), (reply) =>
    reply.fault ? mapResponse(reply, withWait) : reply,
  );
  const run = async (): Promise<Varied> => {
    const under = await runUnderFault(subject, server, isMet);
    const findings = await judgeGivingUp(subject, under, isMet);
    const wait = brokenWait(under.actual);
    if (wait) {
      const route = subject.server.routes[fault.route ?? -1];
      const isKnown = route?.source.kind !== 'inferred' && asksToWait(responseOf(route?.script[fault.reply ?? -1]));
      const says = `it tries again after ${wait.waited.toFixed(1)} s, where Retry-After asks for ${wait.asked}`;
      findings.push({ says, isSure: isKnown && !brokenWait(await under.unpatched()) });
    }
    const name = /^http_(\d+)$/.exec(fault.fault ?? '')?.[1] ?? 'fault';
    return { name: 'fault_never_clears', when: `the ${name} never clears`, does: describeGivingUp(under), findings };
  };
  return [run()];
};

/** A catch-all, or a status check that is gone, lets these through. */
export const otherFaults: Variation = (subject) => {
  const { patched, fault, server } = subject;
  const index = targetOf(subject);
  const target = patched.requests[index];
  if (!target) return [];
  const refusal = fault?.status === 400 ? 403 : 400;
  const error = (status: number): MockResponse =>
    closingAfterError({
      status,
      json: { error: { message: 'another error', type: 'other_error' }, message: 'another error' },
    });
  const output = outputOf(subject.reference ?? patched).join('\n');
  const isRead = target.method === 'GET' || textsReceived(patched).some((text) => output.includes(text));
  const page = { status: 200, headers: { 'content-type': 'text/html' }, text: '<html>Please wait</html>' };
  const responses = [
    error(refusal),
    closingAfterError(errorPage(fault?.status === 500 ? 503 : 500)),
    ...(isRead ? [page] : []),
  ];
  const isMet = (request: JournalEntry): boolean => request.fault === OTHER_FAULT;
  return responses.map(async (respond) => {
    const script = [{ fault: OTHER_FAULT, steps: [{ respond }] }];
    const under = await runUnderFault(
      subject,
      withFaultAt(server, patched.requests, index, { script, repeat: true }),
      isMet,
    );
    if (under.tries.length === 0) return undefined;
    const isUnread =
      respond === page && !(await under.unpatched()).requests.some(isMet) && under.actual.ended === 'cleanly';
    if (isUnread) return undefined;
    const found = await judgeGivingUp(subject, under, isMet);
    // Another call of a package may take any body for an empty answer.
    const findings = respond === page && !isPatchsHandling(subject, under.actual) ? softened(found) : found;
    const tries = under.tries.filter(({ url, body }) => url === target.url && body === target.body).length;
    if (respond.status === refusal && tries > 1 && (await under.unpatched()).requests.filter(isMet).length <= 1)
      findings.push(doubt(`it sends the request ${times(tries)}, though no retry can help`));
    const answer = respond === page ? 'an HTML page' : respond.status;
    return {
      name: OTHER_FAULT,
      when: `${methodAndPath(target)} gets ${answer}`,
      does: describeGivingUp(under),
      findings,
    };
  });
};

/** The patched run's request that the patch is about. */
function targetOf({ patched, failing, fault, cause }: Subject): number {
  const { requests } = patched;
  const met = requests.findIndex((request) => request.fault === fault?.fault && request.route !== null);
  if (met >= 0 && cause !== 'refused') return met;
  const fresh = requests.filter(succeeded).slice(failing.requests.filter(succeeded).length);
  const target = (fault && nearest(fault, fresh)) ?? fresh.at(-1) ?? requests.findLast(succeeded);
  return target ? requests.indexOf(target) : -1;
}
