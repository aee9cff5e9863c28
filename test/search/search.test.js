import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { errorPage } from '../../src/bundle/faults/answers.ts';
import { HOST, SOURCE } from '../harness/programs.js';
import { faultcase } from '../support/cli.js';
import { copyOf, file, read, readJson, write } from '../support/files.js';
import { needing } from '../support/runners.js';
import { API, json, readCase, refuse, reproduce, route, ticketFrom, tryFix } from './support.js';

const QUOTES = `async function quote(zip) {
  const response = await fetch(\`${API}/rates?to=\${zip}\`);
  return (await response.json()).rates;
}
for (const zip of ['10115', '20095', '80331']) {
  const rates = await quote(zip);
  console.log(zip, rates[0].service.toUpperCase(), rates[0].cents);
}
`;
const RATES = json({ rates: [{ service: 'ground', cents: 855 }] });
const BAD_GATEWAY = { fault: 'http_502', steps: [{ respond: errorPage(502) }] };
const READ = 'return (await';
const retryIf = (condition) => [
  /quote\(zip\) \{(.*?)return \(await/s,
  `quote(zip, tries = 3) {$1if (${condition} && tries > 1) return quote(zip, tries - 1);\n  ${READ}`,
];
const RETRY = retryIf('response.status >= 500');
const RESET = { fault: 'reset', steps: [{ reset: true }] };

describe.concurrent('a ticket that does not hold the response', () => {
  it.each([
    [429, 'A rate limit was exceeded'],
    [404, 'Unexpected server response: 404'],
  ])('does not call status %i a guess, where the error says "%s"', async (status, message) => {
    const code = `const response = await fetch('${API}/rates');\nif (response.status === ${status}) throw new Error('${message}');\n`;
    const { out } = await reproduce(await ticketFrom(code, { routes: [route('/rates', json({}, status))] }));
    expect(read(out, 'reply.md')).toContain("We rebuilt the server's answer");
  });

  it('gets the fault at the request where its log stops, with a server that recovers', async () => {
    const { out, fixture, faults, analysis, verdict } = await reproduce(
      await ticketFrom(QUOTES, { routes: [route('/rates', RATES, BAD_GATEWAY)] }),
    );
    expect([faults, verdict.oracle]).toEqual([['http_502'], 'reference']);
    expect(readCase(out).server).toMatchObject([{ after: 1, times: 1, status: 502, source: 'inferred' }]);
    expect(fixture.routes.at(-1).script).toEqual([json({ rates: [{ service: 'sample-service', cents: 42 }] })]);
    expect(fixture.routes.map(({ source }) => source.kind)).toEqual(['inferred', 'inferred']);
    expect(analysis).toMatch(/No input states that.*That this fault is what happened/s);
    expect(read(out, 'reply.md')).toContain('We had to guess what the server did');
    expect((await tryFix(out, 'main.mjs', ...RETRY)).result).toBe('VERIFIED');
    const madeUp = "if (!response.ok) return [{ service: 'sample-service', cents: 42 }];\n  return (await";
    expect((await tryFix(out, 'main.mjs', READ, madeUp)).result).toBe('FAILED_POST');

    write(out, { 'analysis/likely_root_causes.md': `${analysis}\nIt rained [E99], and \`[E98]\` is only quoted.\n` });
    const resumed = await faultcase(['run', '-o', out, '--resume', '--json']);
    expect([resumed.exit, resumed.json.static_problems]).toEqual([
      1,
      ['analysis/likely_root_causes.md: [E99] is no fact about a file of the ticket'],
    ]);
  });

  it('is reproduced from its log alone, and says that the code is ours', async () => {
    const input = await ticketFrom(QUOTES, { routes: [route('/rates', BAD_GATEWAY)] });
    const { out, faults, analysis } = await reproduce(copyOf(input, { 'code_snippet.mjs': null }));
    expect(faults).toEqual(['http_502']);
    const code = read(out, 'repro/app', ...readdirSync(join(out, 'repro/app')));
    expect(code).toMatch(/^\/\/ A reconstruction/);
    // Node 24 prints no frame of the app's for this error.
    expect(code.includes('async function quote(')).toBe(read(input, 'error.log').includes('at async quote'));
    expect(analysis).toContain("Our reconstruction of the customer's call fails");
    expect(read(out, 'README.md')).toContain("Not the customer's code");
    expect(read(out, 'reply.md')).toContain('our own reconstruction of the call');
    expect(read(out, 'reply.md') + analysis).not.toMatch(/faultcase\.|http_502|sample-/);
  });

  it('gets a null field that asking again does not cure', async () => {
    const spoilt = json({ rates: [{ service: null, cents: 1 }] });
    const files = { 'case.yaml': 'expect: { prints: ["20095 none {*}"] }\n' };
    const input = await ticketFrom(QUOTES, { routes: [route('/rates', RATES, spoilt)] }, { files });
    const { out, faults } = await reproduce(input);
    expect(faults).toEqual(['null_field']);
    expect((await tryFix(out, 'main.mjs', '.service.toUpperCase()', ".service?.toUpperCase() ?? 'none'")).result).toBe(
      'VERIFIED',
    );
    const again = 'let rates = await quote(zip);\n  if (!rates[0].service) rates = await quote(zip);';
    expect((await tryFix(out, 'main.mjs', 'const rates = await quote(zip);', again)).result).toBe('FAILED_POST');
  });

  it("gets as many faults as its client's retries, with the server's own words in them", async () => {
    const code = `async function send(tries) {
  const response = await fetch('${API}/orders', { method: 'POST', body: '{}' });
  if (response.status === 429 && tries > 1) return send(tries - 1);
  const body = await response.json();
  if (!response.ok) throw new Error(\`shop says: \${body.message} (giving up)\`);
  return body.id;
}
console.log('order', await send(3));
`;
    const throttled = { ...json({ message: 'Too many requests, friend' }, 429), fault: 'http_429' };
    const { out, fixture, faults } = await reproduce(await ticketFrom(code, { routes: [route('/orders', throttled)] }));
    expect(faults).toEqual(Array(3).fill('http_429'));
    expect(fixture.routes[0].script[0].steps[0].respond.json).toMatchObject({ message: 'Too many requests, friend' });
    const waits =
      "{\n    await new Promise((done) => setTimeout(done, 1000 * response.headers.get('retry-after')));\n    $1\n  }$2send(5)";
    const patient = await tryFix(out, 'main.mjs', /(return send\(tries - 1\);)(.*)send\(3\)/s, waits);
    expect(patient.result).toBe('VERIFIED');
  });

  it.each([1500, 10_000])('gets a delay, which a timeout longer than %i ms cures', async (timeout) => {
    const code = QUOTES.replace('`);', `\`, { signal: AbortSignal.timeout(${timeout}) });`);
    const { out, faults } = await reproduce(
      await ticketFrom(code, { routes: [route('/rates', { steps: [{ wait: 60_000 }] })] }),
    );
    expect(faults).toEqual(['delay']);
    expect((await tryFix(out, 'main.mjs', String(timeout), '30000')).result).toBe('VERIFIED');
  });

  it('tells connection faults apart by their cause', async () => {
    const connections = [{ host: HOST, fault: 'dns_try_again', source: SOURCE }];
    const { out, faults, analysis } = await reproduce(await ticketFrom(QUOTES, { connections }));
    expect(faults).toEqual(['dns_try_again']);
    expect(analysis).not.toContain('in the same way');
    expect((await tryFix(out, 'main.mjs', 'await quote(zip)', 'await quote(zip).catch(() => quote(zip))')).result).toBe(
      'VERIFIED',
    );
  });

  it('keeps the likeliest cause and lists the others, where unrelated faults all match', async () => {
    const code = QUOTES.replace('`);', "`).catch(() => { throw new Error('could not get rates'); });");
    const { faults, analysis } = await reproduce(await ticketFrom(code, { routes: [route('/rates', RESET)] }));
    expect(faults).toHaveLength(1);
    expect(analysis).toMatch(/in the same way/);
    for (const cause of ['resets the connection', 'refuses the connection']) expect(analysis).toContain(cause);
  });

  it('is refused with what was tried, where time runs out', async () => {
    const input = await ticketFrom(QUOTES, { routes: [route('/rates', BAD_GATEWAY)] });
    const { missing } = await refuse(input, { searchTimeoutMs: 1 });
    expect(missing[0]).toMatchObject({
      kind: 'no_matching_fault',
      why: expect.stringMatching(/Time ran out with \d+ more to try \(--search-timeout\)/),
    });
  });

  it("takes healthy responses from the vendor's description", async () => {
    const example = { rates: [{ service: 'express', cents: 1999 }] };
    const responses = { 200: { content: { 'application/json': { example } } } };
    const openapi = file('shop.json', { openapi: '3.1.0', paths: { '/rates': { get: { responses } } } });
    const input = await ticketFrom(QUOTES, { routes: [route('/rates', BAD_GATEWAY)] });
    const { fixture } = await reproduce(input, { openapi });
    expect(fixture.routes.at(-1).source.why).toBe('gives the 200 that shop.json describes for GET /rates');
    expect(fixture.routes.at(-1).script[0].steps[0].respond.json).toEqual(example);
  });

  it("takes them from the vendor's fixture, and gains a route for a fix that does not walk away from the fault", async () => {
    const input = await ticketFrom(QUOTES, { routes: [route('/rates', BAD_GATEWAY)] });
    const given = (more) => ({ fixture: file('ours.json', { format_version: 1, ...more }) });
    await expect(reproduce(input, given({}))).rejects.toThrow(/--fixture ours\.json: routes/);
    const { out, fixture } = await reproduce(input, given({ routes: [route('/rates', RATES)] }));
    expect(fixture.routes.at(-1).script).toEqual([RATES]);

    const resume = async (bundle, code) =>
      (
        await faultcase(['run', '-o', bundle, '--resume', '--patch', file('main.mjs', code), '--runs', '1', '--json'], {
          env: { DOCKER_HOST: 'unix:///nonexistent' },
        })
      ).json;
    const elsewhere = await resume(copyOf(out), QUOTES.replace('/rates?', '/prices?'));
    expect([elsewhere.result, elsewhere.reason]).toEqual([
      'FAILED_UNPROVEN',
      expect.stringContaining('no route answers'),
    ]);
    const asks = retryIf(`response.status >= 500 && (await (await fetch('${API}/health')).json()).ready`);
    const { result, reason } = await resume(out, QUOTES.replace(...asks));
    expect([result, reason]).toEqual(['FAILED_UNPROVEN', expect.stringContaining('GET /health carries "health"')]);
    expect(readJson(out, 'repro/fixture.json').routes.at(-1)).toMatchObject({
      match: { path: '/health' },
      script: [json({ ready: true })],
    });
  });
});

needing('python', 'in Python', () => {
  it('learns the body from what the code reads, pages to the end, and finds the missing key', async () => {
    const code = `import json
from urllib.request import urlopen

def total():
    cents, page = 0, 1
    while orders := json.load(urlopen(f"${API}/orders?page={page}"))["orders"]:
        for order in orders:
            if order["status"] != "paid":
                raise ValueError("unpaid")
            cents += order["price"]["net"]
        page += 1
    return cents

print(f"total {total():.2f}")
`;
    const input = await ticketFrom(
      code,
      { routes: [route('/orders', json({ orders: [{ status: 'paid' }] }))] },
      { language: 'python' },
    );
    const { out, fixture, faults } = await reproduce(input);
    expect(faults).toEqual(['missing_field']);
    expect(fixture.routes.at(-1).script).toEqual([
      json({ orders: [{ status: 'paid', price: { net: 42 } }] }),
      json({ orders: [] }),
    ]);
    expect((await tryFix(out, 'main.py', '["price"]["net"]', '.get("price", {}).get("net", 0)')).result).toBe(
      'VERIFIED',
    );
  });
});
