import { createHmac, createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stageInputs } from '../../src/pipeline/ticket/stage.ts';
import { unpackInputs } from '../../src/pipeline/ticket/unpack.ts';
import { luhn } from '../../src/scrub/numbers.ts';
import { Scrubber } from '../../src/scrub/scrubber.ts';
import { faultcase, run } from '../support/cli.js';
import { file, folder, freshPath, read, readJson } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { LOCAL } from '../support/runners.js';
import { har, ticket, trace } from '../support/tickets.js';

const FAKE = 'FAKE1111FAKE2222FAKE3333FAKE4444';
const base64 = (text) => Buffer.from(text).toString('base64');

function scrub(text, { isCode, ...settings } = {}) {
  const scrubber = new Scrubber(settings);
  scrubber.learn(text, isCode);
  return { text: scrubber.scrub(text, { file: 'f', isCode }), report: scrubber.report };
}

// The secret is between « and ».
it.each([
  [`key «sk_live_${FAKE}».`, 'api_key'],
  [`"\\n«whsec_${FAKE}»\\n"`, 'api_key'],
  [`«ghp_${FAKE}»`, 'api_key'],
  [`x%3D«sk-proj-${FAKE}»`, 'api_key'],
  ['id «AKIAFAKEFAKEFAKEFAKE» here', 'api_key'],
  ['«xoxb-0000-1111-FAKEFAKEFAKE»', 'api_key'],
  ['-H "Authorization: Bearer «fake.token-1»"', 'bearer_token'],
  [`authorization: 'Basic «${base64('shop:fake-pass')}»'`, 'basic_credentials'],
  ['Authorization: token «fake1234fake»', 'secret'],
  ['curl -u shop:«fakepass» https://a.example', 'password'],
  ['Cookie: sid=«fakesession»; x=1', 'cookie'],
  ["'set-cookie': [ 'sid=«fakesession»; Path=/shop; SameSite=Strict' ]", 'cookie'],
  ['"cookies": [{ "name": "sid", "value": "«fakesession»" }]', 'cookie'],
  ['{ "name": "Cookie",\n  "value": "sid=«fakesession»" }', 'cookie'],
  ['{ "name": "X-Api-Key",\n  "value": "«fakefake1»" }', 'api_key'],
  ['X-Api-Key:\n    - «fakefake1»\n', 'api_key'],
  ['postgres://shop:«fake@p4ss»@db.example/x', 'password'],
  ['https://a.example/?page=2&access_token=«fake1234»&x=1', 'secret'],
  ['DB_PASSWORD=«fakeword»\n', 'password'],
  ['export PARCEL_KEY=«fakefakefake»\n', 'api_key'],
  ['  password: «fakeword»\n', 'password'],
  ['{\\"clientSecret\\":\\"«fakefake»\\"}', 'secret'],
  ["const token: string = process.env.TOKEN ?? '«fake1234»';", 'secret'],
  ['os.getenv("API_KEY", "«fake1234»")', 'api_key'],
  ['my password is «fake1234», honest', 'password'],
  ['from «lee.park+shop@mail.example.org».', 'email'],
  ['?to=«lee%40mail.example»&x', 'email'],
  ['card «4242 4242 4242 4242».', 'card_number'],
  ['{"pan":"«378282246310005»"}', 'card_number'],
  ['at f (/home/«lpark»/shop/a.js:1:1)', 'home_folder'],
  ['file:///Users/«lee.park»/a.mjs', 'home_folder'],
  ['"C:\\\\Users\\\\«Lee Park»\\\\shop"', 'home_folder'],
])('replaces the secret in %j, and nothing else', (marked, kind) => {
  const [before, secret, after] = marked.split(/[«»]/);
  const { text, report } = scrub(before + secret + after);
  expect(report).toEqual([{ kind, file: 'f', line: before.split('\n').length, stand_in: expect.any(String) }]);
  expect(text).toBe(before + report[0].stand_in + after);
  expect(text).not.toContain(secret);
});

it.each([
  'commit 9fceb02d0ae598e95dc970b74767f19372d61af8, req_8f2cAb91xY, 6b1f0c3e-52d7-4a0e-9a41-0d7c2f9e81aa',
  '"integrity": "sha512-PRp66vJ865SSqOlgqS8hujT5U4AOgMfhrwYIuIhfKaoSCZcirrmASQr8CX7cUg+RMih+hgznrjp99o+W4pJLHQ=="',
  'stripe@14.25.0 @slack/web-api@6.11.1 ms@2.0.0-beta.rc git@git.example:a/b.git logo@2x.png',
  "SyntaxError: Unexpected token: '<'. invalid token: expired. The password is wrong.",
  '{"next_token":"abc123def456","max_tokens":1024,"idempotency_key":"order-12345678","key":"intake/1.pdf"}',
  "const token = getToken(), password = config.db.password; login({ password: userPassword, credentials: 'include' })",
  'Authorization: Bearer <removed>, x-api-key: REDACTED, `Bearer ${token}`, "password": "must be longer"',
  'time 1798188776316, id 4242424242424241, https://a.example/home/feed, ${API}/Users/abc, PWD=/srv/app',
  'Basic authentication failed. Bearer token missing. 3 tests pass: cart',
])('leaves %j as it is', (text) => expect(scrub(text).text).toBe(text));

describe('a stand-in', () => {
  it('is the same wherever its secret is, also with no label, in a URL or in a base64 body', () => {
    const { text, report } = scrub(
      `connect('fake/p4ss')\n"password": "fake/p4ss"\nq=fake%2Fp4ss\n"text": "${base64('{"a":"fake/p4ss"}')}"`,
    );
    const [{ stand_in }] = report;
    expect(text).toBe(
      `connect('${stand_in}')\n"password": "${stand_in}"\nq=${stand_in}\n"text": "${base64(`{"a":"${stand_in}"}`)}"`,
    );
  });

  it('keeps the prefix, length and alphabet, and differs between secrets', () => {
    const [first, second, hex, card] = scrub(
      `whsec_${FAKE} whsec_${FAKE.replace('4444', '5555')} secret=${'fa4e'.repeat(8)} 5555-5555-5555-4444`,
    ).report.map((each) => each.stand_in);
    expect([first, second, hex, card]).toEqual(
      [/^whsec_\w{32}$/, /^whsec_\w{32}$/, /^[\da-f]{32}$/, /^55\d\d(-\d{4}){3}$/].map((shape) =>
        expect.stringMatching(shape),
      ),
    );
    expect([first === second, luhn(card.replaceAll('-', ''))]).toEqual([false, 0]);
  });

  it('of a signed token still verifies, with the stand-in of its key', () => {
    const sign = (body, key) => `${body}.${createHmac('sha256', key).update(body).digest('base64url')}`;
    const part = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
    const token = sign(`${part({ alg: 'HS256' })}.${part({ sub: 'lee@mail.example', exp: 9 })}`, 'fakekey1');
    const [scrubbed, key] = scrub(`${token} secret=fakekey1`).text.split(' secret=');
    expect(sign(scrubbed.replace(/\.[^.]*$/, ''), key)).toBe(scrubbed);
    expect(JSON.parse(Buffer.from(scrubbed.split('.')[1], 'base64url'))).toEqual({
      sub: expect.stringMatching(/@scrubbed\.example$/),
      exp: 9,
    });
  });

  it.each([
    ['ec', { namedCurve: 'P-256' }, 'pkcs8'],
    ['ed25519', {}, 'pkcs8'],
    ['rsa', { modulusLength: 1024 }, 'pkcs1'],
  ])('of a private %s key is another working key, also inside JSON', (type, options, encoding) => {
    const key = generateKeyPairSync(type, options).privateKey.export({ type: encoding, format: 'pem' });
    const scrubbed = JSON.parse(scrub(JSON.stringify({ key })).text).key;
    expect([createPrivateKey(scrubbed).asymmetricKeyType, scrubbed === key]).toEqual([type, false]);
    expect(scrub(key.slice(0, 100)).text).not.toContain(key.split('\n')[1].slice(-24));
  });
});

it('takes patterns and exceptions from the settings', () => {
  const { text } = scrub('tenant=ACME-123456789 help@shop.example', {
    patterns: ['ACME-(?<secret>\\d+)'],
    keep: ['help@shop.example'],
  });
  expect(text).toMatch(/^tenant=ACME-(?!123456789)\d{9} help@shop\.example$/);
});

it('never lets a marked key through, whatever stands around it', () => {
  const noise = soup(
    '"',
    '\\',
    '\n',
    ' ',
    'password',
    '=',
    ':',
    'Bearer ',
    'Cookie: a=',
    '@a.example',
    '-----BEGIN PRIVATE KEY-----',
    'eyJ',
    '.',
    '://',
    '/home/',
    '"text": "',
  );
  return holds(noise, noise, (before, after) =>
    expect(scrub(`${before} sk_live_${FAKE} ${after}`).text).not.toContain(FAKE),
  );
});

it('finds a secret wherever a large log is cut into pieces', async () => {
  const record = (n) => `{\n  "name": "x-api-key",\n  "value": "FAKE${n}",\n  "pad": "${'.'.repeat(2000)}"\n},\n`;
  const [input, staged] = [
    folder({ 'big.log': Array.from({ length: 1500 }, (_, n) => record(100_000 + n)).join('') }),
    folder(),
  ];
  const scrubber = new Scrubber();
  await stageInputs(await unpackInputs([input], undefined, {}), staged, scrubber, {});
  expect([read(staged, 'big.log').includes('FAKE'), scrubber.count, scrubber.report.at(-1).line]).toEqual([
    false,
    1500,
    1499 * 5 + 3,
  ]);
});

it('replaces a secret at the start of a long log that is labelled only at its end', async () => {
  const log = `saw ${FAKE}\n${`${'.'.repeat(1023)}\n`.repeat(18 * 1024)}token=${FAKE}\n`;
  const staged = folder();
  await stageInputs(await unpackInputs([folder({ 'big.log': log })], undefined, {}), staged, new Scrubber(), {});
  expect(read(staged, 'big.log').includes(FAKE)).toBe(false);
});

it('a ticket full of secrets reproduces, takes a fix that has them too, and leaves none in any output', async () => {
  const secrets = [`sk_test_${FAKE}`, 'fake-p4ssword', 'lee@mail.example', 'lpark'];
  const [key, password, email, home] = secrets;
  const code = `let tries = 2; const connect = (user, pass) => \`\${user} \${pass.length}\`;
const session = connect('${email}', '${password}');
async function owner() {
  const res = await fetch('https://api.shop.example/me?email=${encodeURIComponent(email)}', { headers: { authorization: 'Bearer ${key}' } });
  if (!res.ok) throw new Error(await res.text());
  return (await res.json()).email;
}
console.log(session, await owner());
`;
  const url = `GET https://api.shop.example/me?email=${encodeURIComponent(email)}`;
  const input = ticket({
    'notes.md': `The password is ${password}.\n`,
    'code_snippet.mjs': code,
    'error.log': trace(`Error: key ${key} is busy`, 'owner me.mjs:5').replace('/srv/', `/home/${home}/`),
    'a.har': har([url, 503, Buffer.from(`key ${key} is busy`)], [url, 200, { email }]),
    'screenshot.png': Buffer.alloc(64, 1),
  });
  const out = freshPath();
  const flags = ['-o', out, '--runner', LOCAL, '--runs', '1'];
  const first = await run([input, ...flags, '--include-input']);
  const second = await run([
    ...flags,
    '--resume',
    '--patch',
    file(
      'me.mjs',
      code.replace('  if (!res.ok)', '  if (res.status === 503 && tries-- > 0) return owner();\n  if (!res.ok)'),
    ),
  ]);
  const signature = await faultcase(['signature', input, '--json']);
  expect([first.exit, second.json.result, signature.exit]).toEqual([5, 'VERIFIED', 0]);
  expect(first.stderr).toMatch(/Left out screenshot\.png.*Replaced \d+ secrets with stand-ins: .*api_key in/s);
  expect(read(out, 'fix/candidate.patch').match(/^[-+] /gm)).toEqual(['+ ']);
  expect(readJson(out, 'analysis/evidence.json').scrubbed).toContainEqual({
    kind: 'password',
    file: 'code_snippet.mjs',
    line: 2,
    stand_in: expect.any(String),
  });

  const paths = readdirSync(out, { recursive: true }).filter((path) => statSync(join(out, path)).isFile());
  const body = Buffer.from(readJson(out, 'input/a.har').log.entries[0].response.content.text, 'base64');
  const everything = [
    ...paths.map((path) => read(out, path)),
    body,
    ...[first, second, signature].flatMap(({ stdout, stderr }) => [stdout, stderr]),
  ].join('\n');
  for (const secret of [...secrets, encodeURIComponent(email)]) expect(everything).not.toContain(secret);
});
