// The variations in which the patched code must still give the right result.
import { isDeepStrictEqual } from 'node:util';
import { FAULTS } from '../../bundle/faults/catalogue.ts';
import { compile, type ReplyFault } from '../../bundle/faults/fault.ts';
import type { Reply, Route, Server } from '../../bundle/fixture.ts';
import { type JournalEntry, methodAndPath } from '../../bundle/run-report.ts';
import { matches } from '../../trials/scenario-runs.ts';
import { compare } from './compare.ts';
import { type Effects, outputOf, replyTo, succeeded } from './effects.ts';
import { softened } from './finding.ts';
import { withOtherSamples, withOtherValues } from './other-values.ts';
import { extraWrite, isWrite } from './requests.ts';
import { compareUnderFault } from './scenario.ts';
import { healthyServer, mapReplies, mapResponse, withFaultAt } from './servers.ts';
import { type Subject, works } from './subject.ts';
import { minus } from './text.ts';
import { responseOf } from './values.ts';
import type { Variation, Varied } from './variation.ts';

const SAME = 'it gives the same result as the unpatched code does without the fault';

/** Against a healthy server, and against the faulty one, with values that the patch's author has not seen. */
export const otherValues: Variation = (subject) => {
  const { runs, reference, cause } = subject;
  if (!reference) return [];
  const chosen = variedServers(subject, reference);
  const control = async (): Promise<Varied> => {
    const { healthy, expected, isBold } = await chosen;
    const actual = await runs.run('patched', healthy);
    const findings = await compare(subject, expected, actual);
    // No real server takes the request that this one is made to refuse.
    const isUnsure = cause === 'refused' || (isBold && actual.ended === 'failed' && (await passesPlainly(subject)));
    return {
      name: 'control',
      when: 'the server is healthy, with other values',
      does: 'it does what the unpatched code does',
      findings: isUnsure ? softened(findings) : findings,
    };
  };
  const faulty = async (): Promise<Varied | undefined> => {
    const { server, expected } = await chosen;
    if (
      cause === 'refused' ||
      expected === reference ||
      subject.patched.run.exit !== 0 ||
      subject.patched.ended !== 'cleanly'
    )
      return undefined;
    const actual = await runs.run('patched', server);
    if (!actual.requests.some(({ fault }) => fault) || !hasVariedFaults(server, subject.server)) return undefined;
    if (await failsByVariation(subject, actual)) return undefined;
    const findings = await compareUnderFault(subject, expected, actual);
    return { name: 'other_values', when: 'the fault comes with other values', does: 'it still passes', findings };
  };
  return [control(), faulty()];
};

/** A longer list makes more requests, and so may give a scripted answer to one that it was not meant for. */
async function failsByVariation({ runs, bundle }: Subject, actual: Effects): Promise<boolean> {
  if (actual.ended !== 'failed') return false;
  const { run } = await runs.run('unpatched', actual.server);
  const isAnotherError = !matches(run, { ...bundle.signature, top_frames: [] });
  return isAnotherError && run.failure?.message === actual.run.failure?.message;
}

async function variedServers(
  subject: Subject,
  reference: Effects,
): Promise<{ server: Server; healthy: Server; expected: Effects; isBold: boolean }> {
  // Only the unpatched code can show that a varied answer is still a healthy one. The request that takes a
  // refused one's place must get the same values, though, and so must one that had the same answer.
  const used = [subject.failing, reference].flatMap(({ requests, server }) =>
    requests.map(({ route }) => server.routes[route ?? -1]),
  );
  const isVaried = ({ match, script }: Route): boolean =>
    subject.cause === 'refused' ||
    used.some((each) => isDeepStrictEqual(each?.match, match) || isDeepStrictEqual(each?.script, script));
  for (const isBold of [true, false]) {
    const services = isBold ? withOtherSamples(subject.bundle.fixture?.services) : undefined;
    const varied = {
      ...withOtherValues(subject.server, { shown: outputOf(reference).join('\n'), isBold, isVaried }),
      services,
    };
    const healthy = { ...healthyServer(varied), deliveries: subject.healthy.deliveries, services };
    const expected = await subject.runs.run('unpatched', healthy);
    if (works(subject.bundle, expected))
      return { server: withUsableFaults(subject, varied, expected), healthy, expected, isBold };
  }
  return { server: subject.server, healthy: subject.healthy, expected: reference, isBold: false };
}

async function passesPlainly({ runs, healthy }: Subject): Promise<boolean> {
  return (await runs.run('patched', healthy)).ended === 'cleanly';
}

/** A usable fault holds the healthy answer, so it is made again from the varied one. */
function withUsableFaults({ failing }: Subject, varied: Server, expected: Effects): Server {
  return mapReplies(varied, (reply, route) => {
    const fault = reply.usable
      ? (FAULTS.find(({ name }) => name === reply.fault) as ReplyFault | undefined)
      : undefined;
    const { url } = failing.requests.find((request) => request.route === route && request.fault) ?? {};
    const twin = expected.requests.find((request) => request.url === url);
    const healthy = twin && responseOf(replyTo(twin, expected.server));
    return (fault?.usable && healthy && compile(fault, healthy, new URL(twin.url))) || reply;
  });
}

/** A usable fault that could not be made again still holds the old values. */
function hasVariedFaults(varied: Server, original: Server): boolean {
  const [now, old] = [varied, original].map(({ routes }) =>
    routes.flatMap(({ script }) => script.filter(({ usable }) => usable)),
  );
  return !now?.some((reply) => old?.includes(reply));
}

/** The same passing fault, at the first and the last of the requests that are like the one that met it. */
export const faultElsewhere: Variation = (subject) => {
  const { failing, fault, reference, healthy, cause } = subject;
  if (cause !== 'curable' || !reference || !fault || fault.route === null || subject.patched.ended !== 'cleanly')
    return [];
  const reply = replyTo(fault, failing.server) as Reply;
  // A second connection, or a message on one, need not be for the same work as the first.
  if (reply.usable || fault.method === 'OPEN' || fault.method === 'SEND') return [];
  // Only a connection that has lain idle is dropped.
  if (failing.server.routes[fault.route]?.match.reused) return [];
  const { requests } = reference;
  const met = failing.requests.filter((request) => request.fault && request.url === fault.url);
  const earlier = failing.requests.slice(0, failing.requests.indexOf(fault));
  const place = earlier.filter((request) => succeeded(request) || (request.error && !request.fault)).length;
  const alike = requests.flatMap((request, at) => (isAlike(request, fault) && !request.error ? at : []));
  const under = async (when: string, at: number, script: Reply[], isSure: boolean): Promise<Varied> => {
    const actual = await subject.runs.run('patched', withFaultAt(healthy, requests, at, { script, repeat: false }));
    const found = await compareUnderFault(subject, reference, actual);
    // What has been printed of a stream cannot be taken back, so it may come again as long as it then comes whole.
    const isWhole = script[0] === later && minus(reference.printed, actual.printed).length === 0;
    const findings = found.filter(({ isDoubled }) => !(isDoubled && isWhole));
    return { name: 'fault_elsewhere', when, does: SAME, findings: isSure ? findings : softened(findings) };
  };
  const script = met.map((request) => replyTo(request, failing.server) as Reply);
  const afterWrite = requests.findIndex(isWrite) + 1;
  // The patch need not cure it there, but its retry must not go back over a write.
  const repeatsNoWrite = async (at: number): Promise<Varied | undefined> => {
    if (at >= requests.length) return undefined;
    const actual = await subject.runs.run('patched', withFaultAt(healthy, requests, at, { script, repeat: false }));
    const [usual, made] = [requests.filter(succeeded), actual.requests.filter(succeeded)];
    const findings = minus(made, usual, methodAndPath)
      .filter(isWrite)
      .flatMap((each) => extraWrite(each, usual, made, actual.server));
    return {
      name: 'fault_elsewhere',
      when: 'the fault comes after a write',
      does: 'it does not repeat that',
      findings,
    };
  };
  // A fix may keep clear of the fault, as by asking less often.
  const isSure = alike.length > 2 && subject.patched.requests.some((each) => each.fault);
  const later = laterInStream(reply, requests[place] && replyTo(requests[place], healthy));
  return [
    // Two requests that look alike may come from two places in the code, of which only one was reported.
    ...[...new Set([alike[0], alike.at(-1)])].flatMap((at) =>
      at === undefined || at === place ? [] : under(`the fault hits request ${at + 1}`, at, script, isSure),
    ),
    ...(afterWrite > 0 && !alike.includes(afterWrite) ? [repeatsNoWrite(afterWrite)] : []),
    ...(later ? [under('the fault comes later in the stream', place, [later], false)] : []),
  ];
};

function isAlike(request: JournalEntry, other: JournalEntry): boolean {
  const [a = [], b = []] = [request, other].map(({ url }) => (url.split('?')[0] as string).split('/'));
  const differing = a.filter((part, at) => part !== b[at]);
  return (
    request.method === other.method &&
    a.length === b.length &&
    differing.length <= 1 &&
    differing.every((part) => /\d/.test(part))
  );
}

/** An error event after most of the healthy ones. */
function laterInStream(faulty: Reply, healthy: Reply | undefined): Reply | undefined {
  const [bad = [], good = []] = [faulty, healthy].map((reply) => responseOf(reply)?.text?.split(/(?<=\n\n)/));
  if (!bad.at(-1)?.includes('data:') || good.length < 3) return undefined;
  const text = [...good.slice(0, Math.ceil(good.length / 2)), bad.at(-1)].join('');
  return mapResponse(faulty, (response) => ({ ...response, text }));
}
