import { isDeepStrictEqual } from 'node:util';
import { type ConnectionFault, compile, type Fault, type ReplyFault } from '../../../bundle/faults/fault.ts';
import type { Reply, Route, Server } from '../../../bundle/fixture.ts';
import type { JournalEntry } from '../../../bundle/run-report.ts';
import { REJECTIONS, rejectedFor } from '../rejections.ts';
import { isSameRequest, type Position } from './positions.ts';

/** How many requests in a row meet a fault. */
export type Times = number | 'always';

export function isOfConnection(fault: Fault): fault is ConnectionFault {
  return !('steps' in fault);
}

/** Completes "when ...". */
export function describe(fault: Fault, { request, siblings }: Position, times: Times = 1): string {
  const { host, pathname } = new URL(request.url);
  const often = times === 'always' ? ', every time' : times > 1 ? `, ${times} times in a row` : '';
  if (isOfConnection(fault)) return `${host} ${fault.says}${often}`;
  const which =
    siblings.length > 1 && !fault.match ? ` (request ${siblings.indexOf(request) + 1} of ${siblings.length})` : '';
  return `the server ${fault.says} at ${request.method} ${host}${pathname}${which}${often}`;
}

/** The healthy server with one fault in it. Undefined where the fault makes no sense there. */
export function place(healthy: Server, fault: Fault, position: Position, times: Times): Server | undefined {
  const url = new URL(position.request.url);
  const source = { kind: 'inferred', why: `${fault.says}, which gives the customer's failure` } as const;
  if (isOfConnection(fault)) {
    if (fault.family === 'certificate' && url.protocol !== 'https:') return undefined;
    return {
      ...healthy,
      connections: [{ host: url.host, fault: fault.name, ...(times !== 'always' && { times }), source }],
    };
  }
  const reply = compile(fault, position.healthy ?? { status: 200 }, url);
  if (!reply) return undefined;
  const faulty: Reply[] = Array(times === 'always' ? 1 : times).fill(reply);
  const own = narrowed(fault, position, reply);
  const script = own ? faulty : amongHealthy(position, faulty, times);
  const route: Route = {
    match: { ...position.route.match, ...own },
    script,
    ...(times === 'always' && { repeat: true }),
    source,
  };
  const location = reply.steps[0]?.respond?.headers?.location?.toString();
  const elsewhere =
    location && URL.canParse(location)
      ? [{ ...position.route, match: { ...position.route.match, host: new URL(location).host } }]
      : [];
  return { ...healthy, routes: [route, ...healthy.routes, ...elsewhere] };
}

/** What singles out the requests that meet the fault. Undefined where only their order does. */
function narrowed(
  fault: ReplyFault,
  { request, siblings, isSteady }: Position,
  { steps }: Reply,
): Route['match'] | undefined {
  if (fault.match) return fault.match;
  const condition = fault.provokedBy?.find((name) => request.headers?.[name]);
  if (condition) return { headers: { [condition]: '*' } };
  if (!fault.lasting) return undefined;
  const { status = 0, headers = {} } = steps[0]?.respond ?? {};
  const asked = request.headers?.['accept-encoding']?.toString();
  // A client that stops asking for an encoding stops getting it.
  if (fault.usable)
    return asked?.includes(String(headers['content-encoding'])) ? { headers: { 'accept-encoding': asked } } : {};
  if (!isSteady || siblings.find((other) => isSameRequest(other, request)) !== request) return undefined;
  // One answer for the address, whichever ids are in it.
  if (siblings.length === 1 && status < 300) return {};
  const { pathname, searchParams } = new URL(request.url);
  const differs = (part: (entry: JournalEntry) => unknown): boolean =>
    siblings.some((other) => part(other) !== part(request));
  const isRejected = REJECTIONS.includes(status);
  const byQuery = searchParams.size > 0 && (isRejected || differs(({ url }) => new URL(url).search));
  return {
    path: pathname,
    ...(byQuery && {
      query: Object.fromEntries([...searchParams.keys()].map((name) => [name, searchParams.getAll(name)])),
    }),
    ...(isRejected ? rejectedFor(request, status) : differs(({ body }) => body) && { body: request.body }),
  };
}

/** The replies of the healthy run, with the faulty ones in their place among them. */
function amongHealthy({ request, route, siblings }: Position, faulty: Reply[], times: Times): Reply[] {
  const replies = siblings.map(({ reply }) => route.script[reply ?? 0] as Reply);
  const at = siblings.indexOf(request);
  // Past its script a route repeats its last healthy reply.
  const lastNew = replies.findLastIndex((reply) => !isDeepStrictEqual(reply, replies.at(-1))) + 1;
  return [
    ...replies.slice(0, at),
    ...faulty,
    ...(times === 'always' ? [] : replies.slice(at, Math.max(at, lastNew) + 1)),
  ];
}
