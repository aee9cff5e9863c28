import type { Delivery } from '../../../bundle/fixture.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import { codeOf } from '../../ticket/draft/app.ts';
import type { Draft } from '../../ticket/draft/draft.ts';
import { cluesIn } from '../clues.ts';
import { jsonIn } from '../search/errors.ts';
import { readsFrom, readsFromResults } from '../world/chains.ts';
import { literalsIn } from '../baseline/samples.ts';
import { graft } from '../baseline/shape.ts';
import { schemeIn, secretIn } from './signing.ts';

const START = '2026-01-01T00:00:00Z';
const MOST_ROUTES = 3;
const ROUTE =
  /\b(?:app|router|routes|server|fastify|bp|web)\.(?:add_)?(post|put|patch|delete|get|all|route)\(\s*['"](\/[^'"\s]*)['"]([^\n]*)/g;
const BODIES = ['req.body', 'request.body', 'request.json', 'event', 'payload'];

export interface Sending {
  body: unknown;
  /** As JSON.stringify would write it again, unlike what senders send. */
  isCompact?: boolean;
  ageSeconds?: number;
}

/** The mock as the client of one route of the customer's server. */
export interface Sender {
  body: unknown;
  clock: Scenario['clock'];
  assumption: string;
  /** Its signature is a guess, so a failure that never goes away may be our doing. */
  isUnsure: boolean;
  deliver(sending: Sending): Delivery;
  /** A request with a wrong signature, for a handler that checks one. */
  forged?: Delivery;
}

export function isServer(code: string): boolean {
  return /\.listen\(|serve_forever\(|\b(app|uvicorn)\.run\(|\brun_app\(/.test(code);
}

export function sendersFor(draft: Draft): Sender[] {
  const code = codeOf(draft.app);
  const { near, prose } = cluesIn(draft);
  const scheme = schemeIn(code);
  const secret = scheme && secretIn(code, draft.env);
  const reads = BODIES.flatMap((name) => readsFrom(code, name)).filter(({ path }) => path.length > 0);
  const parsed = /JSON\.parse|json\.loads|\.json\(\)|get_json\(/.test(code) ? readsFromResults(code) : [];
  const body =
    jsonIn(`${near}\n${prose}`)[0] ??
    graft({ id: 'sample-id', type: 'sample.event' }, [...parsed, ...reads], literalsIn(code));
  const time = Date.parse(START) / 1000;
  return routesIn(code).map(({ method, path }) => {
    const request = (
      { body: json, isCompact, ageSeconds = 0 }: Sending,
      key = secret,
    ): Pick<Delivery, 'method' | 'path' | 'headers' | 'text'> => {
      if (method === 'GET') return { method, path };
      const text = JSON.stringify(json, null, isCompact ? undefined : 2);
      return {
        method,
        path,
        headers: { 'content-type': 'application/json', ...(key && scheme?.headers(text, key, time - ageSeconds)) },
        text,
      };
    };
    const source = (why: string): Delivery['source'] => ({ kind: 'inferred', why });
    return {
      body,
      clock: secret ? { start: START } : undefined,
      assumption: `The mock sends ${method} ${path} to the customer's server${secret ? `, signed with ${scheme?.name}` : ''}.`,
      isUnsure: scheme !== undefined && !(scheme.isPublished && secret),
      deliver: (sending) => ({
        ...request(sending),
        expect: 'accepted',
        source: source('is what the handler expects'),
      }),
      forged: secret
        ? {
            ...request({ body }, 'faultcase-wrong-key'),
            expect: 'rejected',
            source: source('has a wrong signature, which a fix must still turn down'),
          }
        : undefined,
    };
  });
}

/** Those that take a body come first. A server with no router has one. */
function routesIn(code: string): { method: string; path: string }[] {
  const routes = [...code.matchAll(ROUTE)].map(([, verb = '', path = '', rest = '']) => ({
    method:
      verb === 'all' ? 'POST' : verb === 'route' ? (/POST|PUT|PATCH/.exec(rest)?.[0] ?? 'GET') : verb.toUpperCase(),
    path: path.replace(/:\w+|<[^>]*>|\{[^}]*\}|\*/g, '1'),
  }));
  const bare = {
    method: /POST|\.on\(['"]data|for await/.test(code) ? 'POST' : 'GET',
    path: /(?:url|path) [!=]==? ['"](\/[!-~]*?)['"]/.exec(code)?.[1] ?? '/',
  };
  const usable = routes.filter(({ path }) => /^\/[!-~]*$/.test(path));
  return usable.length > 0
    ? usable.sort((a, b) => Number(a.method === 'GET') - Number(b.method === 'GET')).slice(0, MOST_ROUTES)
    : [bare];
}
