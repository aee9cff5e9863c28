import { inspect } from 'node:util';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readEvidence } from '../../src/pipeline/ticket/intake.ts';
import { readInspected } from '../../src/pipeline/ticket/traffic/inspected.ts';
import { readTraffic } from '../../src/pipeline/ticket/traffic/traffic.ts';
import { Scrubber } from '../../src/scrub/scrubber.ts';
import { folder } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { evidenceOf } from './evidence-support.js';

const ZIPPED = gzipSync('{"a":1}');
const URL = 'https://a.example/v1/x?p=1';
const dump = (fields, message = 'failed') =>
  inspect(Object.assign(new Error(message), { stack: `Error: ${message}\n    at f (/srv/a.js:1:1)` }, fields));
const axios = (data) =>
  dump({
    config: { adapter: () => {}, baseURL: 'https://a.example/v1/', url: '/x?p=1', method: 'post' },
    response: { status: 429, headers: { 'retry-after': '1' }, data },
  });
const vcr = (body, headers = '{}') =>
  `interactions:\n- request:\n    method: GET\n    uri: ${URL}\n  response:\n    body:\n      string: ${body}\n    headers: ${headers}\n    status: {code: 200, message: OK}\n`;
const nock = (fields) =>
  JSON.stringify(
    [{ scope: 'https://a.example:443', method: 'GET', path: '/v1/x?p=1', status: 200, ...fields }],
    null,
    2,
  );
const METER = '  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0';
const ASKED = '> GET /v1/x?p=1 HTTP/2\n> Host: a.example\n>\n';
const described = ({ method, url, status, body, line }) => `${method} ${url} ${status} ${body} :${line}`;

const SAMPLES = {
  'an axios error': [axios({ error: "it's\nslow" }), `POST ${URL} 429 {"error":"it's\\nslow"} :2`],
  'one whose body is cut short': [axios({ error: { code: 1 } }), `POST ${URL} 429 undefined :2`],
  'one whose text is cut short': [axios('x'.repeat(10_001)), `POST ${URL} 429 undefined :2`],
  'one with an empty body': [axios(''), `POST ${URL} 429  :2`],
  'an octokit error': [
    dump({ status: 403, request: { method: 'GET', url: URL }, response: { url: URL, data: [1] } }),
    `GET ${URL} 403 [1] :2`,
  ],
  'a got error': [
    dump({ options: { method: 'PUT', url: URL } }, 'Response code 502 (Bad Gateway)'),
    `PUT ${URL} 502 undefined :2`,
  ],
  'an error with no address': [dump({ statusCode: 402, headers: {}, raw: { message: 'no' } })],
  'an error with no response': [dump({ status: 500, request: { method: 'GET', url: URL }, response: undefined })],
  'curl -v with its meter': [
    `${METER}*   Trying 10.0.0.1...\n${ASKED}{ [5 bytes data]\n${METER}< HTTP/2 200\n< a: b\n<\n{ [9 bytes data]\n\n${METER}\n* Connection #0 left intact\n{\n\n"a":1}me@box:~$ \n`,
    `GET ${URL} 200 {\n\n"a":1} :6`,
  ],
  'curl -v in a quoted mail': [
    `${ASKED}< HTTP/1.1 502 Bad Gateway\n<\n<html>\n\n</html>\nThanks`.replace(/^/gm, '> '),
    `GET ${URL} 502 <html>\n\n</html> :4`,
  ],
  'curl -iL': [
    `$ curl -siL -x http://proxy.example -d a=1 \\\n  'https://a.example/old'\nHTTP/1.1 200 Connection established\n\nHTTP/2 302\nlocation: /v1/x?p=1\n\nHTTP/2 404\n\nno\n\nWhy?`,
    'POST https://a.example/old 302 undefined :5',
    `GET ${URL} 404 no :8`,
  ],
  'a body of a stated length': [
    `PUT ${URL}\n\nHTTP/1.1 500 Oops\nContent-Length: 5\n\na\n\nb\nThanks`,
    `PUT ${URL} 500 a\n\nb\n :3`,
  ],
  'chunks on the wire': [
    `${ASKED}HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n4\n{"a"\n3\n:1}\n0\n\n`,
    `GET ${URL} 200 {"a":1} :4`,
  ],
  'a stream of events': [
    `${ASKED}< HTTP/2 200\n< content-type: text/event-stream\n<\ndata: 1\n\ndata: 2\n\nThen it stops.`,
    `GET ${URL} 200 data: 1\n\ndata: 2\n\n :4`,
  ],
  "http.client's debug output": [
    `send: b'GET /v1/x?p=1 HTTP/1.1\\r\\nHost: a.example\\r\\n\\r\\n'\nreply: 'HTTP/1.1 503 Busy\\r\\n'\nheader: Retry-After: 1\nretrying\n`,
    `GET ${URL} 503 undefined :2`,
  ],
  'a cassette': [vcr(`'{"a":1}'`), `GET ${URL} 200 {"a":1} :6`],
  'a compressed one': [
    vcr(`!!binary |\n        ${ZIPPED.toString('base64')}`, '{Content-Encoding: [gzip]}'),
    `GET ${URL} 200 {"a":1} :6`,
  ],
  "Ruby's": [`---\nhttp_${vcr('!binary |-\n        w6k=')}`, `GET ${URL} 200 é :7`],
  "nock's JSON": [nock({ response: { a: 1 } }), `GET ${URL} 200 {"a":1} :3`],
  "nock's chunks": [
    nock({ response: [ZIPPED.toString('hex')], rawHeaders: ['Content-Encoding', 'gzip'] }),
    `GET ${URL} 200 {"a":1} :3`,
  ],
  "nock's code": [
    `\nnock('https://a.example:443', {"encodedQueryParams":true})\n  .get('/v1/x')\n  .query({"p":"1"})\n  .reply(200, {"a":"b: }"}, [\n  'Server',\n  'x'\n]);\n`,
    `GET ${URL} 200 {"a":"b: }"} :2`,
  ],
};

it.each(Object.entries(SAMPLES))('traffic is read, under any file name, from %s', async (_, [text, ...expected]) => {
  expect((await evidenceOf({ 'attachment.dat': text })).exchanges.map(described)).toEqual(expected);
});

it('takes an error that is both logged and pasted for one response, with its headers', async () => {
  const { exchanges } = await evidenceOf({ 'error.log': axios({ a: { b: 1 } }), 'ticket.md': axios('slow') });
  expect(exchanges).toMatchObject([{ file: 'ticket.md', headers: [['retry-after', '1']] }]);
});

it.each([
  [dump({ status: 429, error: { code: 'slow' } }), '{"error":{"code":"slow"}}'],
  [dump({ statusCode: 429, raw: { code: 'slow', statusCode: 429, headers: {} } }), '{"error":{"code":"slow"}}'],
  ['HTTP/1.1 429 Slow\n\n[1]\n', '[1]'],
])('keeps apart a response whose request is not shown', async (text, body) => {
  const { exchanges, unaddressed } = await evidenceOf({ 'attachment.dat': text });
  expect([exchanges, unaddressed.map((each) => `${each.status} ${each.body}`)]).toEqual([[], [`429 ${body}`]]);
});

it('gives a pasted response the address that the error states', async () => {
  const { exchanges, unaddressed } = await evidenceOf({
    'error.log': dump({}, `HTTP 429 for ${URL}`),
    'ticket.md': 'We get:\n\nHTTP/1.1 429 Slow\n\n[1]\n',
  });
  expect([exchanges.map(described), unaddressed]).toEqual([[`* ${URL} 429 [1] :3`], []]);
});

it.each([
  ['The body we get is `{"a":1}`.', '{"a":1}'],
  ['We send a cart. Response:\n\n```json\n{"a":1}\n```\n', '{"a":1}'],
  ['The request body is {"b":2}.\nIt returns\n{code:json}\n{"a":1}\n{code}', '{"a":1}'],
  ['```js\nput({ body: {"a":1} });\n```\n', undefined],
  ['We expected the response {"a":1}.', undefined],
  ['The body is {"a":1}, or the body is {"a":2}.', undefined],
])('an error response takes its body from %j', async (ticket, body) => {
  const { exchanges } = await evidenceOf({ 'error.log': dump({}, `HTTP 429 for ${URL}`), 'ticket.md': ticket });
  expect(exchanges.map((each) => each.body?.toString())).toEqual([body]);
});

it('reads a recording that was pasted, and says so of one that is damaged', async () => {
  const [text] = SAMPLES["nock's JSON"];
  const { exchanges } = await evidenceOf({ 'ticket.md': `See:\n\`\`\`json\n${text}\n\`\`\`\n` });
  expect(exchanges.map(described)).toEqual([`GET ${URL} 200 {"a":1} :5`]);
  const events = [];
  await readEvidence(folder({ 'cut.json': text.slice(0, -9) }), { onProgress: (event) => events.push(event) });
  expect(JSON.stringify(events)).toContain('cut.json looks like a recording');
});

const PRIVATE = JSON.stringify({ token: 'fakefake12345678', to: 'fake@mail.example', more: 'é'.repeat(99) });
it.each([
  vcr(
    `!!binary |\n${gzipSync(PRIVATE)
      .toString('base64')
      .replace(/.{1,60}/g, '        $&\n')
      .trimEnd()}`,
    '{Content-Encoding: [gzip]}',
  ),
  nock({
    response: gzipSync(PRIVATE)
      .toString('hex')
      .match(/.{1,40}/g),
    rawHeaders: { 'content-encoding': 'gzip' },
  }),
  nock({ response: [brotliCompressSync(PRIVATE).toString('hex')], rawHeaders: { 'content-encoding': 'br' } }),
])("a recording's compressed body is scrubbed, and can still be read", async (text) => {
  const { exchanges } = await evidenceOf({ recording: new Scrubber().scrub(text, { file: 'recording' }) });
  expect(JSON.parse(exchanges[0].body)).toEqual({
    token: expect.stringMatching(/^Scrubbed/),
    to: expect.stringMatching(/@scrubbed\.example$/),
    more: 'é'.repeat(99),
  });
});

it("does not take nock's recording for the customer's code", async () => {
  const { sources, exchanges } = await evidenceOf({ 'recorded.js': SAMPLES["nock's code"][0] });
  expect([sources.length, exchanges.length]).toEqual([0, 1]);
});

describe('whatever the text', () => {
  const read = (text) => readTraffic([{ file: 'f', text }], [], undefined).exchanges;
  const samples = Object.values(SAMPLES)
    .map(([text]) => text)
    .filter((text) => text.length < 1000);

  it('what Node prints of data is read back', () =>
    holds(fc.json({ maxDepth: 3 }), (text) => {
      const value = JSON.parse(text, (key, each) =>
        key === '__proto__' ? undefined : typeof each === 'number' ? each % 1e9 || 0 : each,
      );
      expect(readInspected(inspect([value], { depth: null }), 0).value).toEqual([value]);
    }));

  it('only lines that exist are cited', () =>
    holds(soup(...samples, ...samples.flatMap((text) => text.split(/(?<=\n)/)), '*a', '&a ', '[', "'"), (text) => {
      for (const { line } of read(text)) expect(text.split('\n')[line - 1].trim()).not.toBe('');
    }));

  it('a long run of one token is no traffic', () => {
    for (const start of ['    at f {\n', 'interactions:\n- ', '[{"scope":'])
      for (const piece of [' ', '{', '[', "'", '"\\', '\n', '    at f {\n'])
        expect(read(start + piece.repeat(20_000))).toEqual([]);
    for (const start of ['curl ', `${ASKED}HTTP/2 200\n\n`, 'HTTP/2 200\n'])
      for (const piece of [' ', '> ', '{', "'", '0 ', '\n', ' \\\n', 'HTTP/2 200\n', METER])
        expect(read(`${start + piece.repeat(50_000)}\nHTTP/2`).length).toBeLessThan(2);
  });
});
