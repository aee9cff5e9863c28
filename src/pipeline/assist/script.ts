import { isDeepStrictEqual } from 'node:util';
import { FAULTS, isTransient, PASSING_PREFIX } from '../../bundle/faults/catalogue.ts';
import { compile, isSound } from '../../bundle/faults/fault.ts';
import {
  type Fixture,
  fixtureSchema,
  type Reply,
  type Route,
  responseSchema,
  type Server,
} from '../../bundle/fixture.ts';
import { FORMAT_VERSION } from '../../bundle/format.ts';
import { WORKSPACE } from '../../bundle/layout.ts';
import { ContentError } from '../../core/errors.ts';
import { checkShape, isRecord, parseJsonValue } from '../../core/json.ts';
import { DRAFT } from './workspace.ts';

const FILE = WORKSPACE.draft + DRAFT.fixture;

type Loose = Record<string, unknown>;

/**
 * Reads an author's fixture. They may name a fault in place of its steps, and need give no `source`: only what is
 * just as in `stated` counts as observed.
 */
export function readScript(text: string, stated: Route[], author: string): Omit<Fixture, 'format_version'> {
  const source = { kind: 'inferred', why: `is as ${author} wrote it` };
  const complete = (server: unknown): unknown =>
    mapKeys(server, {
      routes: each((route) => ({ ...route, script: each((reply) => expand(reply, route))(route.script), source })),
      connections: each((connection) => ({ ...connection, source })),
      deliveries: each((delivery) => ({ ...delivery, source })),
      control: complete,
    });
  const given = complete(parseJsonValue(FILE, text));
  const { format_version, control, ...server } = checkShape(
    FILE,
    isRecord(given) ? { format_version: FORMAT_VERSION, routes: [], ...given } : given,
    fixtureSchema,
  );
  const settle = (some: Server): Server => ({ ...some, routes: some.routes.map((route) => settled(route, stated)) });
  if (control && hasFault(settle(control))) throw new ContentError(`${FILE}: control: must have no fault`);
  return { ...settle(server), control: control && { deliveries: server.deliveries, ...settle(control) } };
}

export function hasFault({ routes, connections = [] }: Server): boolean {
  return connections.length > 0 || routes.some(({ script }) => script.some(({ fault }) => fault));
}

/** The same server with nothing going wrong. A route that has only faults is left to a later one. */
export function withoutFaults({ routes, deliveries }: Server): Server {
  const healthy = routes.map((route) => ({ ...route, script: route.script.filter(({ fault }) => !fault) }));
  return { routes: healthy.filter(({ script }) => script.length > 0), deliveries };
}

/** Where a fix must do what the healthy server makes the code do, it has to ask again, and may not make the answer up. */
export function withPassingFaults(server: Server): Server {
  const passing = (reply: Reply): Reply =>
    reply.fault && !reply.usable && !isTransient(reply.fault)
      ? { ...reply, fault: PASSING_PREFIX + reply.fault }
      : reply;
  return { ...server, routes: server.routes.map((route) => ({ ...route, script: route.script.map(passing) })) };
}

function expand(reply: Loose, route: Loose): Loose {
  if (!('of' in reply)) return reply;
  const { of, ...rest } = reply;
  const fault = FAULTS.find(({ name }) => name === reply.fault);
  if (!fault || !('steps' in fault) || 'steps' in reply)
    throw new ContentError(`${FILE}: a reply with "of" has no "steps", and a "fault" from the reference's list`);
  const { host = 'localhost', path = '/' } = Object(route.match);
  const url = URL.canParse(`https://${host}${path}`) ? `https://${host}${path}` : 'https://localhost';
  const compiled = compile(fault, checkShape(`${FILE}: of`, of, responseSchema), new URL(url));
  if (!compiled) throw new ContentError(`${FILE}: ${fault.name} makes no sense for the response in "of"`);
  return { ...rest, ...compiled };
}

function settled(route: Route, stated: Route[]): Route {
  const twin = stated.find(({ match, script }) =>
    isDeepStrictEqual(asJson([match, script]), asJson([route.match, route.script])),
  );
  return twin ? { ...route, source: twin.source } : { ...route, script: route.script.map(named) };
}

/** The verifier's guards go by a fault's name, so an author cannot leave it out, or call a plain one usable. */
function named(reply: Reply): Reply {
  const { usable, ...rest } = reply;
  const status = reply.steps.find(({ respond }) => respond)?.respond?.status ?? 0;
  // A healthy server may well say that something is not there.
  if (status >= 400 && (reply.fault || isTransient(`http_${status}`))) return { ...rest, fault: `http_${status}` };
  const mayBeUsable =
    reply.steps.some(({ wait }) => wait) || FAULTS.some((each) => each.name === reply.fault && isSound(each));
  if (reply.steps.some(({ respond, bytes }) => respond || bytes)) return mayBeUsable ? reply : rest;
  return { ...rest, fault: reply.fault && isTransient(reply.fault) ? reply.fault : 'no_response' };
}

function asJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value));
}

// What has the wrong shape passes through these, for the schema to complain of.

function each(change: (item: Loose) => unknown): (list: unknown) => unknown {
  return (list) => (Array.isArray(list) ? list.map((item) => (isRecord(item) ? change(item) : item)) : list);
}

function mapKeys(value: unknown, changes: Record<string, (inner: unknown) => unknown>): unknown {
  if (!isRecord(value)) return value;
  const changed = Object.entries(changes).flatMap(([key, change]) => (key in value ? [[key, change(value[key])]] : []));
  return { ...value, ...Object.fromEntries(changed) };
}
