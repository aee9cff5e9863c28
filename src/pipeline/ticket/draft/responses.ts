import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { jsonValue, type MockResponse } from '../../../bundle/fixture.ts';
import { tryParseJson } from '../../../core/json.ts';
import { STAND_IN } from '../../../ecosystem/program.ts';
import type { Exchange } from '../har.ts';

// They describe the bytes that were on the wire, and a HAR holds the body already decoded.
const WIRE_HEADER =
  /^(content-length|content-encoding|transfer-encoding|connection|keep-alive|alt-svc|trailer|upgrade)$/;

/** A recorded response as the mock gives it. */
export function toResponse({
  status,
  reason,
  headers,
  body = Buffer.alloc(0),
}: Pick<Exchange, 'status' | 'reason' | 'headers' | 'body'>): MockResponse {
  const kept = new Map<string, string[]>();
  for (const [name, value] of headers) {
    if (WIRE_HEADER.test(name) || !/^[\w!#$%&'*+.^`|~-]+$/.test(name)) continue;
    // Browsers join repeated headers with line feeds. A cookie's value is a session.
    const values = value
      .split('\n')
      .map((each) => (name === 'set-cookie' ? each.replace(/=[^;]*/, `=${STAND_IN}`) : each));
    kept.set(name, [...(kept.get(name) ?? []), ...values.map((each) => each.replace(/[^\t\x20-\x7e\x80-\xff]/g, '?'))]);
  }
  const fields = Object.fromEntries(
    [...kept].map(([name, values]) => [name, values.length > 1 ? values : (values[0] as string)]),
  );
  // Clients quote it in their errors.
  const isOwn = reason !== undefined && reason !== STATUS_CODES[status] && /^[ -~]+$/.test(reason);
  return {
    status,
    ...(isOwn && { reason }),
    ...(kept.size > 0 && { headers: fields }),
    ...bodyField(body, kept.has('content-type')),
  };
}

/** As JSON only where that gives back the very same bytes, since an error message may quote them. */
function bodyField(body: Buffer, typed: boolean): Pick<MockResponse, 'json' | 'text' | 'base64'> {
  if (body.length === 0) return {};
  if (!isUtf8(body) || body.includes(0)) return { base64: body.toString('base64') };
  const text = body.toString();
  const json = typed ? tryParseJson(text, jsonValue) : undefined;
  return typeof json === 'object' && json !== null && JSON.stringify(json) === text && depthIsModest(text)
    ? { json }
    : { text };
}

/** The fixture nests a body further, and has its own limit on depth. */
function depthIsModest(text: string): boolean {
  return tryParseJson(`${'['.repeat(20)}${text}${']'.repeat(20)}`, z.unknown()) !== undefined;
}
