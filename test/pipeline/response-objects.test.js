import { inspect } from 'node:util';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readResponseObjects } from '../../src/pipeline/ticket/traffic/response-object.ts';
import { holds, soup } from '../support/property.js';
import { evidenceOf } from './evidence-support.js';

async function heard(text) {
  const { unaddressed } = await evidenceOf({ 'ticket.md': `It looks like this {sic:\n\n${text}\n` });
  return unaddressed.map(({ status, headers, body, line }) => [
    status,
    Object.fromEntries(headers),
    body?.toString(),
    line,
  ]);
}

it.each([
  ["{ statusCode: 451, body: 'Unavailable' }", [451, {}, 'Unavailable', 3]],
  ["> {\n>   statusCode: \x1b[33m451\x1b[39m,\n>   body: 'No'\n> }", [451, {}, 'No', 3]],
  [
    "{'status_code': 429, 'headers': {'Retry-After': '1'}, 'content': b'caf\\xc3\\xa9 shut'}",
    [429, { 'retry-after': '1' }, 'café shut', 3],
  ],
  ["{'status': 400, 'json': {'ok': False, 'next': None}}", [400, {}, '{"ok":false,"next":null}', 3]],
  ['{"msg":"failed","response":{"status":"502","data":"<html>"}}', [502, {}, '<html>', 3]],
  [
    "{'ResponseMetadata': {'HTTPStatusCode': 403, 'HTTPHeaders': {'server': 'S3'}}}",
    [403, { server: 'S3' }, undefined, 3],
  ],
  [
    "Response { status: 503, headers: Headers { via: 'lb' }, body: ReadableStream { locked: false }, bodyUsed: false }",
    [503, { via: 'lb' }, undefined, 3],
  ],
])('%j is a response', async (text, response) => {
  expect(await heard(text)).toEqual([response]);
});

it.each([
  "return { statusCode: 500, body: 'oops' };",
  "reply({ status: 404, body: 'none' })",
  '{"status": 404, "message": "Not Found"}',
  '{"status": 200, "data": []}',
  '{"res":{"statusCode":200,"headers":{"etag":"1"}}}',
  '{ statusCode: 500, body: [Object] }',
])('%j is none', async (text) => {
  expect(await heard(text)).toEqual([]);
});

it('gives back the status and body that Node or JSON printed', () =>
  holds(
    fc.integer({ min: 200, max: 599 }),
    fc.string(),
    fc.constantFrom(inspect, JSON.stringify),
    (statusCode, body, print) => {
      const [response] = readResponseObjects('log', print({ statusCode, body }));
      expect([response.status, response.body.toString()]).toEqual([statusCode, body]);
    },
  ));

it('gives only final statuses, whatever the text', () =>
  holds(soup('{', '}', 'status', ': ', '404', '99', ', ', 'body', "'", "b'", '[', '\n'), (text) => {
    for (const { status } of readResponseObjects('log', text)) expect(status >= 200 && status < 600).toBe(true);
  }));
