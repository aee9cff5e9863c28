import { z } from 'zod';
import type { Route, Step } from '../../bundle/fixture.ts';
import { tryParseJson } from '../../core/json.ts';
import type { Exchange } from '../ticket/har.ts';

// Code branches on these, and an honest patch may start to.
const STEERING_KEY =
  /status|state|type|kind|object|code|result|version|count|page|size|limit|offset|next|cursor|expire|retry|currency/i;
export const MORE_PAGES_KEY =
  /^(has_?more|has_?next(_?page)?|is_?truncated|more)$|^next(_?(page|cursor|token|url|link|page_?token|offset))?$|^cursor$/i;

type Change = (value: unknown, key: string) => unknown;

/** With other numbers in its JSON, and other texts where the program was seen to print them. The very same route where nothing changed. */
export function routeWithOtherValues(route: Route, printed: string): Route {
  const script = route.script.map((reply) => ({
    ...reply,
    steps: reply.steps.map(({ respond, ...step }): Step => {
      const json = respond?.json ?? tryParseJson(respond?.text, z.json());
      if (!respond || json === undefined) return respond ? { respond } : step;
      const other = changeJson(json, '', otherValue(printed)) as typeof json;
      if (JSON.stringify(other) === JSON.stringify(json)) return { respond };
      return {
        respond: respond.text === undefined ? { ...respond, json: other } : { ...respond, text: JSON.stringify(other) },
      };
    }),
  }));
  if (JSON.stringify(script) === JSON.stringify(route.script)) return route;
  return markedAsVaried({ ...route, script });
}

/** With a source that says that its values are no longer the ones it started from. */
function markedAsVaried(route: Route): Route {
  const { source } = route;
  const given = source.kind === 'observed' ? source.evidence.join(', ') : 'the stated answer';
  const from = source.kind === 'inferred' ? source.why : `gives ${given}`;
  return { ...route, source: { kind: 'inferred', why: `${from}, with other values` } };
}

function otherValue(printed: string): Change {
  return (value, key) => {
    if (STEERING_KEY.test(key)) return value;
    // 0 and 1 often stand for no and yes.
    if (typeof value === 'number')
      return Math.abs(value) > 1 || !Number.isInteger(value) ? Number((value + 7).toPrecision(15)) : value;
    if (
      typeof value !== 'string' ||
      value.length < 2 ||
      !printed.includes(value) ||
      /^(https?:|\d{4}-\d\d)/.test(value)
    )
      return value;
    // The same length and kinds of character, so that whatever checks the format still accepts it.
    return value.replace(/[a-yA-Y1-8](?=[^a-yA-Y1-8]{0,200}$)/, (char) => String.fromCharCode(char.charCodeAt(0) + 1));
  };
}

/** A page that is repeated must not point to a next one, or the code would never stop. */
export function asLastPage(exchange: Exchange): Exchange {
  const last = changeBody(exchange, (value, key) =>
    !MORE_PAGES_KEY.test(key) ? value : typeof value === 'boolean' ? false : null,
  );
  const headers = last.headers.filter(
    ([name, value]) => !(name === 'link' && /rel="?next/.test(value)) && name !== 'x-next-page',
  );
  return headers.length < last.headers.length ? { ...last, headers } : last;
}

export function asEmptyPage(exchange: Exchange): Exchange {
  const json = tryParseJson(exchange.body?.toString(), z.unknown());
  const empty = json === undefined ? undefined : JSON.stringify(emptied(json));
  return !empty || empty === JSON.stringify(json) ? exchange : { ...exchange, body: Buffer.from(empty) };
}

export function emptied(json: unknown): unknown {
  return JSON.parse(JSON.stringify(json, (_, value) => (Array.isArray(value) ? [] : value)));
}

export function isJson({ body }: Exchange): boolean {
  return tryParseJson(body?.toString(), z.unknown()) !== undefined;
}

/** The very same exchange where nothing changed. */
function changeBody(exchange: Exchange, change: Change): Exchange {
  const json = tryParseJson(exchange.body?.toString(), z.unknown());
  const changed = JSON.stringify(changeJson(json, '', change));
  return json === undefined || changed === JSON.stringify(json)
    ? exchange
    : { ...exchange, body: Buffer.from(changed) };
}

function changeJson(value: unknown, key: string, change: Change): unknown {
  if (Array.isArray(value)) return value.map((item) => changeJson(item, key, change));
  if (typeof value !== 'object' || value === null) return change(value, key);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, changeJson(item, name, change)]));
}
