import { inspect } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { layersOf } from '../../src/scrub/layers.ts';
import { Scrubber } from '../../src/scrub/scrubber.ts';
import { holds, soup } from '../support/property.js';
import { expectReplaced, fake, scrub } from './support.js';

const base64 = (text) => Buffer.from(text).toString('base64');

it.each([
  inspect({ apiKey: `«${fake()}»`, password: '«fakeword»' }, { colors: true }),
  `using\x1b[32m«ghp_${fake('github')}»\x1b[39m and \x1b[1m«sk_live_${fake()}»\x1b[0m`,
  JSON.stringify({ log: `\x1b[34mtoken\x1b[0m=\x1b[1;33m«${fake()}»\x1b[0m` }),
  `[36mpassword[39m: [32m'«fakeword»'[39m`,
])('finds a secret beside a colour code: %j', (marked) => void expectReplaced(marked));

const WRAPPERS = [
  [(text) => JSON.stringify({ log: text }), (text) => JSON.parse(text).log],
  // As .NET and PHP write JSON.
  [
    (text) =>
      `{"m" : "${text.replace(/[^\w ]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`)}"}`,
    (text) => JSON.parse(text).m,
  ],
  [(text) => JSON.stringify([text]).replaceAll('/', '\\/'), (text) => JSON.parse(text)[0]],
  [(text) => `state=${encodeURIComponent(text)}`, (text) => decodeURIComponent(text.slice(6))],
  [
    (text) => `<p>${text.replaceAll('&', '&amp;').replaceAll('"', '&quot;')}</p>`,
    (text) => text.slice(3, -4).replaceAll('&quot;', '"').replaceAll('&amp;', '&'),
  ],
  [(text) => `payload ${base64(text)}`, (text) => Buffer.from(text.slice(8), 'base64').toString()],
  [
    (text) => `{"text"\n:\n"${base64(gzipSync(text))}"}`,
    (text) => gunzipSync(Buffer.from(JSON.parse(text).text, 'base64')).toString(),
  ],
];

it('scrubs a HAR alike however it is spaced and wrapped, and leaves it readable', () => {
  const headers = [
    { name: 'X-Api-Key', value: `${fake('key')}/+a=` },
    { value: `sid=${fake('cookie')}`, name: 'Cookie' },
    { name: 'From', value: 'fake.person@mail.example' },
    { name: 'Accept', value: 'text/plain' },
  ];
  const space = fc.constantFrom('', ' ', '  ', '\t', '\n', '\r\n    ');
  return holds(space, space, fc.array(fc.constantFrom(...WRAPPERS), { maxLength: 3 }), (before, after, wrappers) => {
    const har = JSON.stringify({ headers }).replace(/"([:,])/g, `"${before}$1${after}`);
    const { text } = scrub(wrappers.reduce((inner, [wrap]) => wrap(inner), har));
    const read = JSON.parse(wrappers.reduceRight((outer, [, unwrap]) => unwrap(outer), text));
    expect(read.headers.map(({ value }) => value)).toEqual([
      expect.stringMatching(/^Scrubbedx+\/x?\d+=$/),
      expect.stringMatching(/^sid=Scrubbedx+\d$/),
      expect.stringMatching(/^user\d@scrubbed\.example$/),
      'text/plain',
    ]);
  });
});

const PIECES = [
  '"',
  "'",
  '\\',
  '\n',
  ' ',
  ':',
  '=',
  ',',
  '%22',
  '%',
  '&amp;',
  '\x1b[1m',
  'password',
  'token',
  'Cookie: a=',
];

it('keeps JSON valid and its shape, whatever its strings hold', () => {
  const text = soup(...PIECES, 'Authorization: ', '<secret>', '</', 'abc12345', 'a@b.example', '/home/', fake());
  return holds(fc.array(text, { maxLength: 4 }), (texts) =>
    expect(JSON.parse(scrub(JSON.stringify(texts)).text)).toHaveLength(texts.length),
  );
});

it('knows where each decoded character was written', () =>
  holds(soup(...PIECES, '\\u0041', '\\n', '%C3%A9', '%25', '&#47;'), (text) => {
    const plain = layersOf(text).at(-1);
    for (let at = 0; at < plain.text.length; at++)
      expect(layersOf(text.slice(...plain.source(at, at + 1))).at(-1).text).toBe(plain.text[at]);
  }));

it('learns a secret from an encoded body', () => {
  expect(scrub(`${fake()} ${base64(`{"password":"${fake()}"}`)}`).text).toMatch(/^Scrubbedx+1 /);
});

it('forgets no secret, however many there are and wherever a long text has them', () => {
  const secrets = Array.from({ length: 30_000 }, (_, n) => fake(n));
  const { text } = scrub(
    [...secrets.map((each) => `saw ${each}.`), ...secrets.map((each) => `token=${each}`)].join('\n'),
  );
  expect([text.includes('FAKE'), new Set(text.match(/Scrubbedx*\d+/g)).size]).toEqual([false, secrets.length]);
});

it('replaces all of a very long secret', () => {
  expect(scrub(`"token": "${fake().repeat(400)}" sk_live_${fake().repeat(50)}`).text).not.toContain('FAKE');
});

it("leaves another scrubber's stand-ins as they are", () => {
  const { text } = scrub(`lee@mail.example sk_live_${fake()} token=${fake('b')}`);
  expect(new Scrubber().conceal(text)).toBe(text);
});
