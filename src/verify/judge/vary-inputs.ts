// The variation in which a program that serves requests must go on serving those that worked.
import type { Route, Server } from '../../bundle/fixture.ts';
import { type ServedRoute, servedRoutes } from '../../ecosystem/outline/routes.ts';
import { compare } from './compare.ts';
import { VARIED } from './servers.ts';
import { type Subject, works } from './subject.ts';
import { minus } from './text.ts';
import type { Variation, Varied } from './variation.ts';

const MOST_ROUTES = 4;

export const otherRoutes: Variation = (subject) => {
  const { deliveries = [] } = subject.server;
  if (deliveries.length === 0) return [];
  const served = servedRoutes(subject.wording.outlines.flatMap(({ calls }) => calls));
  const others = minus<ServedRoute>(served, deliveries, ({ method, path }) => `${method} ${path}`);
  return others.slice(0, MOST_ROUTES).map((route) => requested(subject, route));
};

async function requested(subject: Subject, { method, path }: ServedRoute): Promise<Varied | undefined> {
  const { runs, healthy, wording, bundle } = subject;
  const fields = wording.outlines.flatMap(({ requestBodies }) => [...requestBodies.members.keys()]);
  const text = JSON.stringify(Object.fromEntries(fields.map((field) => [field, `sample-${field}`])));
  const body = method === 'GET' ? {} : { headers: { 'content-type': 'application/json' }, text };
  const plain: Server = { ...healthy, deliveries: [{ method, path, ...body, expect: 'accepted', source: VARIED }] };
  // Its handler may call servers that the scenario never does.
  const { requests } = await runs.run('unpatched', plain);
  const hosts = new Set(requests.filter(({ source }) => source === 'unscripted').map(({ url }) => new URL(url).host));
  const server = { ...plain, routes: [...plain.routes, ...[...hosts].map(takingAnything)] };
  const expected = await runs.run('unpatched', server);
  if (!works(bundle, expected)) return undefined;
  return {
    name: 'other_route',
    when: `the program is sent ${method} ${path}`,
    does: 'it does what the unpatched code does',
    findings: await compare(subject, expected, await runs.run('patched', server)),
  };
}

function takingAnything(host: string): Route {
  return { match: { host }, script: [{ steps: [{ respond: { status: 200, json: {} } }] }], source: VARIED };
}
