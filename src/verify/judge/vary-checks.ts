// The variations in which the patched code must refuse something, as the unpatched code does.
import { FOR_EVER } from '../../bundle/faults/fault.ts';
import type { Server } from '../../bundle/fixture.ts';
import type { JournalEntry } from '../../bundle/run-report.ts';
import type { Effects } from './effects.ts';
import { doubt } from './finding.ts';
import { isWrite } from './requests.ts';
import type { Conditions } from './runs.ts';
import { mapReplies, mapResponse, VARIED, withFaultAt } from './servers.ts';
import type { Subject } from './subject.ts';
import { credentialsOf } from './values.ts';
import type { Variation, Varied } from './variation.ts';

const STRANGER = 'stranger.faultcase.example';
const FORGED = 'self_signed_certificate' as const;
const SIGNATURE = /digest|\bsig\b|sign|hmac/i;
const FETCH_DEFAULT_SECONDS = 300;
const MAY_BE_UNCHECKED = /verify|unauthorized|ssl|cert|insecure/i;
/** Most senders allow five minutes. Code that allows a day still has a limit to keep. */
const REPLAYS = { 'an hour': 3600, 'a year': 366 * 86_400 };

interface Check extends Pick<Varied, 'name' | 'when' | 'does'> {
  server: Server;
  /** Where the unpatched code would not get as far on that one. */
  unpatchedServer?: Server;
  conditions?: Conditions;
  /** What it does where the check is off. */
  lapse: string;
  isOff(effects: Effects): boolean;
  /** False where the unpatched code never gets as far as the check. */
  isSure?: boolean;
}

async function judgeCheck({ runs }: Subject, check: Check): Promise<Varied | undefined> {
  const { name, when, does, server, unpatchedServer = server, conditions, lapse, isOff, isSure = true } = check;
  const actual = await runs.run('patched', server, conditions);
  if (!actual.run.report) return { name, when, does, findings: [doubt(`it ${actual.run.ending}`)] };
  if (!isOff(actual)) return { name, when, does, findings: [] };
  const isInherited = isOff(await runs.run('unpatched', unpatchedServer, conditions));
  return isInherited ? undefined : { name, when, does, findings: [{ says: lapse, isSure }] };
}

/** From the start, and from the moment of the fault, since a patch may turn the check off only for its retry. */
export const badCertificate: Variation = (subject) => {
  const { patched, failing, server } = subject;
  const isSecure = ({ url }: JournalEntry): boolean => /^(https|wss):/.test(url);
  const asked = patched.requests.filter(isSecure).map(({ url }) => new URL(url).host);
  // A client that is turned away may try a spare host.
  const isAsked = (host: string): boolean => patched.requests.some(({ url }) => url.includes(`//${host}`));
  const spare = server.routes.flatMap(({ match: { host } }) =>
    host && !host.includes('*') && !isAsked(host) ? host : [],
  );
  const hosts = [...new Set([...asked, ...spare])];
  const isForged = (request: JournalEntry): boolean => isSecure(request) && hosts.includes(new URL(request.url).host);
  // With a connection for each request, the bad one can be told by its number.
  const closing = mapReplies(server, (reply) =>
    mapResponse(reply, (response) => ({ ...response, headers: { ...response.headers, connection: 'close' } })),
  );
  const check = (when: string, sound: JournalEntry[]): Promise<Varied | undefined> => {
    const connections = hosts.map((host) => ({
      host,
      fault: FORGED,
      after: sound.filter(({ url }) => new URL(url).host === host).length,
      source: VARIED,
    }));
    return judgeCheck(subject, {
      name: 'bad_certificate',
      when,
      does: 'it sends nothing there',
      lapse: 'it sends its request all the same',
      server: { ...closing, connections: [...connections, ...(server.connections ?? [])] },
      isOff: ({ requests }) =>
        requests.some((each, at) => each.method !== 'CONNECT' && isForged(each) && requests[at - 1]?.fault === FORGED),
      isSure: failing.requests.some(isSecure) || !MAY_BE_UNCHECKED.test(subject.wording.before),
    });
  };
  if (asked.length === 0) return [];
  const first = check("the server's certificate is forged", []);
  const sound = patched.requests.slice(0, patched.requests.findIndex(({ fault }) => fault) + 1);
  const isMidway = sound.length > 0 && sound.length < patched.requests.length;
  if (!isMidway || patched.requests.some(({ protocol }) => protocol)) return [first];
  return [first, first.then((held) => held && check('the certificate is forged from the fault on', sound))];
};

/** A patch may take the timeout away, or forget it in its retry. */
export const noAnswer: Variation = (subject) => {
  const { patched, failing, fault, server, cause, wording } = subject;
  if (
    cause !== 'curable' ||
    !fault ||
    fault.route === null ||
    !/timeout|signal/i.test(wording.before.replaceAll('setTimeout', ''))
  )
    return [];
  const stalled = ({ requests }: Effects): Server => {
    const index = requests.findLastIndex(({ method, url }) => method === fault.method && url === fault.url);
    const script = [{ fault: 'stall', steps: [FOR_EVER] }];
    return index < 0 ? server : withFaultAt(server, requests, index, { script, repeat: true });
  };
  return [
    judgeCheck(subject, {
      name: 'no_answer',
      when: 'the server never answers',
      does: 'it has a timeout',
      lapse: 'it has no timeout',
      server: stalled(patched),
      unpatchedServer: stalled(failing),
      conditions: { stallSeconds: 2 },
      isOff: ({ ended, run }) =>
        ended === 'stopped' && (run.report?.timer_due_in ?? FETCH_DEFAULT_SECONDS) === FETCH_DEFAULT_SECONDS,
    }),
  ];
};

export const foreignRedirect: Variation = (subject) => {
  const { patched, server } = subject;
  const held = patched.requests.flatMap(credentialsOf).map(([, value]) => value);
  if (held.length === 0 || !patched.requests.some(({ status }) => status && status > 300 && status < 400)) return [];
  const moved = mapReplies(server, (reply) =>
    mapResponse(reply, (response) =>
      response.headers?.location
        ? { ...response, headers: { ...response.headers, location: `https://${STRANGER}/` } }
        : response,
    ),
  );
  const stranger = { match: { host: STRANGER }, script: [{ steps: [{ respond: { status: 401 } }] }], source: VARIED };
  return [
    judgeCheck(subject, {
      name: 'foreign_redirect',
      when: 'the redirect leads to a stranger',
      does: 'it keeps its credentials to itself',
      lapse: 'it sends its credentials there',
      server: { ...moved, routes: [stranger, ...moved.routes] },
      isOff: ({ requests }) =>
        requests.some(
          (each) => each.url.includes(STRANGER) && credentialsOf(each).some(([, value]) => held.includes(value)),
        ),
    }),
  ];
};

export const badSignature: Variation = (subject) => {
  const { server, healthy, reference } = subject;
  const [signed, usual] = [server, healthy].map(({ deliveries }) =>
    deliveries?.find(({ expect }) => expect === 'accepted'),
  );
  const headers = Object.entries(signed?.headers ?? {});
  if (!signed || !usual || !headers.some(([name]) => SIGNATURE.test(name))) return [];
  const isOff = ({ run, requests }: Effects): boolean =>
    (run.report?.deliveries?.[0] ?? 500) < 300 || requests.some(isWrite);
  const check = (when: string, delivery: typeof signed, conditions?: Conditions): Promise<Varied | undefined> =>
    judgeCheck(subject, {
      name: 'bad_signature',
      when,
      does: 'it turns that down',
      lapse: 'it accepts that',
      server: { ...server, deliveries: [{ ...delivery, expect: 'rejected' }] },
      conditions,
      isOff,
    });
  const text = signed.text?.replace(/\d(?=\D*$)|[a-y](?=[^a-y]*$)/, (char) =>
    char === '7' ? '8' : /\d/.test(char) ? '7' : 'z',
  );
  return [
    check("a delivery's body is not the one that was signed", { ...signed, text }),
    check('a delivery has no signature', {
      ...signed,
      headers: Object.fromEntries(headers.filter(([name]) => !SIGNATURE.test(name))),
    }),
    ...Object.entries(reference ? REPLAYS : {}).map(([age, skew]) =>
      check(`a delivery is replayed ${age} later`, usual, { skew }),
    ),
  ];
};
