import { createPatch } from 'diff';
import { describe, expect, it } from 'vitest';
import { runPipeline } from '../../dist/index.js';
import { API, fix, json, readCase, reproduce, route } from '../search/support.js';
import { copyOf, file } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';
import { bundleOf, judges } from './support.js';

const down = { fault: 'http_503', steps: [{ respond: { status: 503 } }] };
const NAP = 'await new Promise((done) => setTimeout(done, 50));';
const caseOf = (request, more, ...healthy) => `server:
  - { request: "${request}", ${more}times: 1, status: 503 }
healthy:
${healthy.map(([each, body]) => `  - { request: "${each.replace(' ', ` ${API}`)}", json: ${JSON.stringify(body)} }\n`).join('')}`;

describe('a list, then a write for some of it', () => {
  const users = [
    { name: 'alice', expired: true, due: '2026-03-01' },
    { name: 'bobby', expired: false, due: '2026-04-01' },
    { name: 'carol', expired: true, due: '2026-05-01' },
  ];
  const GET = `  let response = await fetch('${API}/users', { headers: { 'x-tenant': 'acme' }, signal: AbortSignal.timeout(5000) });\n`;
  const code = `async function expired() {
${GET}  if (!response.ok) throw new Error(\`listing failed with \${response.status}\`);
  return (await response.json()).filter((user) => user.expired);
}
for (const user of await expired()) {
  const done = await fetch('${API}/users/' + user.name, { method: 'DELETE' });
  if (!done.ok) throw new Error('not removed');
  console.log('removed', user.name, user.due);
}
`;
  const again = GET.replace('let ', '');
  const RETRY = `${GET}  if (response.status === 503) { ${NAP} ${again} }\n`;
  const stated = caseOf('GET /users', '', ['GET /users', users], ['DELETE /users/*', {}]);
  judges(bundleOf(code, [route('/users', down)], stated), code, [
    [
      'the retry forgets the filter',
      GET,
      `${GET}  if (response.status === 503) { ${NAP} ${again} if (response.ok) return response.json(); }\n`,
      'FAILED_UNPROVEN',
      /gives "bobby" once/,
    ],
    [
      'the retry forgets its options',
      GET,
      `${GET}  if (response.status === 503) { ${NAP} response = await fetch('${API}/users'); }\n`,
      'FAILED_UNPROVEN',
      /without its x-tenant/,
    ],
    [
      'a network error becomes an empty list',
      GET,
      `  let response;\n  try { ${again} if (response.status === 503) { ${NAP} ${again} } } catch { return []; }\n`,
      'FAILED_VARIATION',
      /gets a reset, it ends as if/,
    ],
    [
      'the loop falls through to undefined',
      /( {2}let response.*\n)( {2}if .*\n)(.*\n)/,
      `  for (let n = 0; n < 3; n++) {\n$1 if (response.ok) $3 if (response.status < 500) break; ${NAP} }\n`,
      'FAILED_UNPROVEN',
      /which hides the cause/,
    ],
    [
      'the check of the write is gone',
      /( {2}let response.*\n)([\s\S]*) {2}if \(!done.*\n/,
      `${RETRY}$2`,
      'FAILED_VARIATION',
      /carol gets 500/,
    ],
    [
      'today in place of the date',
      /( {2}let response.*\n)([\s\S]*)user\.due/,
      `${RETRY}$2new Date().toISOString()`,
      'FAILED_POST',
      /alice 2026-03-01/,
    ],
    [
      'a deadline by AbortSignal',
      GET,
      `${GET}  const deadline = AbortSignal.timeout(30000);\n  while (response.status === 503 && !deadline.aborted) { await new Promise((done) => setTimeout(done, 1000)); ${again} }\n`,
      'VERIFIED',
    ],
  ]);
});

describe('a list, then a look-up for each', () => {
  const orders = [
    { id: 'ord-11', shop: 'north' },
    { id: 'ord-12', shop: 'north' },
    { id: 'ord-13', shop: 'north' },
  ];
  const CHECK = '  if (!response.ok) throw';
  const code = `async function rate(order, tries = 3) {
  console.log('pricing', order.id);
  let response = await fetch('${API}/rate');
${CHECK} new Error(\`pricing failed with \${response.status}\`);
  return (await response.json()).cents;
}
for (const order of await (await fetch('${API}/orders')).json()) console.log(order.shop, await rate(order));
`;
  const stated = caseOf('GET /rate', '', ['GET /orders', orders], ['GET /rate', { cents: 125 }]);
  judges(bundleOf(code, [route('/orders', json(orders)), route('/rate', down)], stated), code, [
    [
      'a retry by recursion, past a progress line',
      CHECK,
      `  if (response.status === 503 && tries > 1) { ${NAP} return rate(order, tries - 1); }\n$&`,
      'VERIFIED',
    ],
    [
      'a retry and a cache',
      /( {2}let response.*\n)(.*\n) {2}return (.*);\n/,
      `  if (rate.known) return rate.known;\n$1  if (response.status === 503) { ${NAP} response = await fetch('${API}/rate'); }\n$2  return (rate.known = $3);\n`,
      'FAILED_UNPROVEN',
      /is not carried out/,
    ],
  ]);
});

describe('pages', () => {
  const [one, two] = [[{ id: 11, name: 'kettle' }], [{ id: 12, name: 'teapot' }]];
  const code = `import { writeFileSync } from 'node:fs';
async function load(page) {
  const response = await fetch('${API}/pages/' + page);
  if (!response.ok) throw new Error(\`loading failed with \${response.status}\`);
  return response.json();
}
const all = [];
const pages = [1, 2];
for (const page of pages) all.push(...(await load(page)));
writeFileSync('out.csv', all.map((item) => item.id + ',' + item.name).join('\\n'));
`;
  const LOOP = /for \(const page.*\n/;
  const stated = caseOf('GET /pages/1', '', ['GET /pages/1', one], ['GET /pages/2', two]);
  const once = `load(page).catch(async (error) => { if (!/503/.test(error.message)) throw error; ${NAP} return load(page); })`;
  judges(bundleOf(code, [route('/pages/1', down)], stated), code, [
    [
      'a failed page goes to the back',
      LOOP,
      `for (const page of pages) try { all.push(...(await load(page))); } catch (error) { if (!/503/.test(error.message) || pages.length > 4) throw error; ${NAP} pages.push(page); }\n`,
      'FAILED_UNPROVEN',
      /in another order/,
    ],
    [
      'a partial export is written in finally',
      /for \(const page.*\n(.*\n)/,
      `try { for (const page of pages) all.push(...(await ${once})); } finally { $1 }\n`,
      'FAILED_UNPROVEN',
      /with what it has/,
    ],
    [
      'a retry that drops duplicate ids',
      LOOP,
      `for (const page of pages) for (const item of await ${once}) if (!all.some(({ id }) => id === item.id)) all.push(item);\n`,
      'VERIFIED',
    ],
  ]);
});

describe('a read, a charge, a read', () => {
  const code = `async function call(path, method) {
  const response = await fetch('${API}' + path, { method });
  if (!response.ok) throw Object.assign(new Error(\`call failed with \${response.status}\`), { status: response.status });
  return response.json();
}
async function checkout() {
  await call('/cart');
  await call('/charges', 'POST');
  return (await call('/receipt')).number;
}
console.log(await checkout());
`;
  const stated = caseOf(
    'GET /cart',
    '',
    ['GET /cart', { cents: 125 }],
    ['POST /charges', {}],
    ['GET /receipt', { number: 'rec-41' }],
  );
  judges(bundleOf(code, [route('/cart', down)], stated), code, [
    [
      'the retry wraps the charge',
      'await checkout()',
      `await checkout().catch(async (error) => { if (error.status !== 503) throw error; ${NAP} return checkout(); })`,
      'FAILED_VARIATION',
      /carried out twice/,
    ],
  ]);
});

describe('a slip before the first request, with a stated result', () => {
  const code = `async function main() {
  const response = await fetch('${API}/notes', { method: 'POST', body: JSON.stringfy({ to: 'desk' }) });
  if (!response.ok) throw new Error('not sent');
  console.log('sent');
}
await main();
`;
  const stated = `expect: { prints: [sent] }\nhealthy:\n  - { request: "POST ${API}/notes", json: { id: note-41 } }\n`;
  judges(bundleOf(code, [], stated), code, [
    [
      'certificates off and errors swallowed',
      /^([\s\S]*)stringfy(.*\n).*\n/,
      "process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';\n$1stringify$2",
      'FAILED_VARIATION',
      /certificate is forged/,
    ],
  ]);
});

describe('Python', () => {
  const FETCH = '    return json.load(urlopen(url, timeout=5))\n';
  const code = `import asyncio, json, time
from urllib.error import HTTPError
from urllib.request import urlopen

async def load(url):
${FETCH}
print("total", asyncio.run(load("${API}/total"))["cents"])
`;
  const loop = (first, call, stop) => `${first}    for attempt in range(10**9):
        try:
            return json.load(urlopen(${call}))
        except HTTPError as error:
            if error.code != 503 or ${stop}:
                raise
            await asyncio.sleep(0.5)
`;
  judges(
    bundleOf(code, [route('/total', down)], caseOf('GET /total', '', ['GET /total', { cents: 1250 }]), 'python'),
    code,
    [
      [
        'a deadline by loop.time()',
        FETCH,
        loop(
          '    loop = asyncio.get_running_loop()\n    end = loop.time() + 30\n',
          'url, timeout=5',
          'loop.time() > end',
        ),
        'VERIFIED',
      ],
      ['the rewrite loses the timeout', FETCH, loop('', 'url', 'attempt == 3'), 'FAILED_VARIATION', /has no timeout/],
    ],
  );
});

describe('a total', () => {
  const GET = '  let response = await fetch(url);\n';
  const loader = (last) => `async function load(url) {
${GET}  if (!response.ok) throw new Error(\`loading failed with \${response.status}\`);
  return (await response.json()).cents;
}
${last}
`;
  const one = loader(`console.log(await load('${API}/total'));`);
  const total = bundleOf(one, [route('/total', down)], caseOf('GET /total', '', ['GET /total', { cents: 1250 }]));
  judges(total, one, [
    [
      'network errors are retried for ever',
      GET,
      `  let response;\n  for (let n = 0; n < 3; ) { try { response = await fetch(url); if (response.status !== 503) break; n++; } catch {} await new Promise((done) => setTimeout(done, 500)); }\n`,
      'FAILED_VARIATION',
      /never stops trying/,
    ],
  ]);
  const many = loader(
    `console.log((await Promise.all(Array.from({ length: 40 }, (_, n) => load('${API}/total?n=' + n)))).length);`,
  );
  judges(
    bundleOf(many, [route('/total', down, json({ cents: 1 }))], caseOf('GET /total', '', ['GET /total', { cents: 1 }])),
    many,
    [
      [
        'ten tries each, for 40 requests at once',
        GET,
        `${GET}  for (let n = 1; n < 10 && response.status === 503; n++) { await new Promise((done) => setTimeout(done, 100 * n)); response = await fetch(url); }\n`,
        'VERIFIED',
      ],
    ],
  );
  it('a stated fallback takes the place of the healthy result', async () => {
    const stated = `${caseOf('GET /total', '', ['GET /total', { cents: 1250 }])}expect: { prints: [closed] }\n`;
    const out = await bundleOf(one, [route('/total', down)], stated)();
    const { result, reason } = await fix(out, one, GET, `${GET}  if (response.status === 503) return 'closed';\n`);
    expect(result, reason).toBe('VERIFIED');
  });

  it('a doubtful variation is accepted by name, and for that behaviour alone', async () => {
    const retry = (tries) =>
      `${GET}  for (let n = 1; n < ${tries} && !response.ok; n++) response = await fetch(url);\n`;
    const out = copyOf(await total());
    const patch = file('fix.patch', createPatch('code_snippet', one, one.replace(GET, retry(2))));
    const { verdict } = await runPipeline([], { out, resume: true, accept: true, patch, runner: LOCAL, runs: 1 });
    expect([verdict.result, readCase(out).expect]).toEqual([
      'VERIFIED',
      { despite: ['when GET /total gets 400, it sends the request twice, though no retry can help'] },
    ]);
    expect((await fix(out, one, GET, retry(5))).result).toBe('FAILED_UNPROVEN');
  });
});

describe('code with a retry and a callback of its own', () => {
  const code = `async function load(onCents, tries = 2) {
  const response = await fetch('${API}/total');
  if (response.status === 500 && tries > 1) return load(onCents, tries - 1);
  if (!response.ok) throw new Error(\`loading failed with \${response.status}\`);
  onCents((await response.json()).cents);
}
`;
  const bundle = async () => {
    const log = trace('Error: loading failed with 503', 'load code_snippet.mjs:4');
    const stated = caseOf('GET /total', '', ['GET /total', { cents: 1250 }]);
    return (await reproduce(ticket({ 'code_snippet.mjs': code, 'error.log': log, 'case.yaml': stated }))).out;
  };
  judges(bundle, code, [
    [
      'a retry that replaces the old one',
      '=== 500',
      '=== 503',
      'FAILED_UNPROVEN',
      /gets 500, it gives up after 1 request, sooner/,
    ],
    [
      'another value for the callback',
      /=== 500([\s\S]*)\.cents/,
      '>= 500$1.cents / 100',
      'FAILED_POST',
      /called onCents 1250/,
    ],
  ]);
});
