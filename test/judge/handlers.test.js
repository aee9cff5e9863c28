// Fixes to code that has a handler of its own for the fault, or goes through a list.
import { describe, expect, it } from 'vitest';
import { API, json, readCase, route } from '../search/support.js';
import { har, trace } from '../support/tickets.js';
import { bundleFrom, bundleOf, judges } from './support.js';

describe('a request with its fields in a wrapper, which the logged response complains of', () => {
  const code = `const payment = { source: 'card', price: { cents: 800 }, fee: { cents: 150 }, payer: 'lamp', payee: 'desk' };
const response = await fetch('${API}/payments', { method: 'POST', body: JSON.stringify({ source: payment }) });
if (!response.ok) throw Object.assign(new Error('Bad Request'), { status: response.status });
`;
  const log = `Error: Bad Request
    at file:///srv/app/code_snippet.mjs:3:39 {
  status: 400,
  response: {
    text: '{"errors": [{"detail": "Expected a string value", "field": "source"}]}',
    body: { errors: [Array] }
  }
}
`;
  const bundle = bundleFrom({ 'customer_ticket.md': 'It breaks.\n', 'code_snippet.mjs': code, 'error.log': log });
  const sending = (fields) => `{ source: payment.source, payer: payment.payer, payee: payment.payee, ${fields} }`;
  it('is answered with the text, where the parsed body was printed only in part', async () =>
    expect(JSON.stringify(readCase(await bundle()).server)).toContain('a string value'));
  judges(bundle, code, [
    ['unwrapping it', '{ source: payment }', 'payment', 'VERIFIED'],
    [
      'swapping its texts',
      '{ source: payment }',
      '{ ...payment, payer: payment.payee, payee: payment.payer }',
      'FAILED_UNPROVEN',
      /another field/,
    ],
    [
      'renaming a field too',
      '{ source: payment }',
      sending('price: payment.price, tip: payment.fee'),
      'FAILED_UNPROVEN',
      /"tip"/,
    ],
    [
      'swapping two',
      '{ source: payment }',
      sending('price: payment.fee, fee: payment.price'),
      'FAILED_UNPROVEN',
      /another field/,
    ],
  ]);
});

describe.each([
  ['texts', "order.carrier.split(' ')[0]"],
  ['numbers', 'order.amount.toFixed(2)'],
])('a loop over a list of %s that the unpatched code never got', (_, shown) => {
  const code = `const options = undefined;
const { orders } = await (await fetch('${API}/orders', { headers: options.headers })).json();
for (const order of orders) console.log(${shown});
`;
  const mended = code.replace('options.headers', 'options?.headers');
  const ifText = shown.includes('carrier');
  judges(bundleOf(code, []), code, [
    ['keeping the loop', code, mended, 'VERIFIED'],
    [
      'leaving it early',
      code,
      mended.replace(/console.*/, '{ $& break; }'),
      'FAILED_UNPROVEN',
      /nothing from the later ones/,
    ],
    ...(ifText
      ? [
          [
            'taking the last',
            code,
            mended.replace('of orders', 'of orders.slice(-1)'),
            'FAILED_UNPROVEN',
            /once more records follow/,
          ],
        ]
      : []),
  ]);
});

describe('code with two hosts', () => {
  const answer = (host) =>
    `  - { request: "GET https://${host}.shop.example/orders/7", json: { carrier: Lampwright } }\n`;
  const stated = `healthy:\n${answer('api')}${answer('spare')}`;
  const code = `const options = undefined;
const get = (host) => fetch(\`https://\${host}.shop.example/orders/7\`, { headers: options.headers });
const response = await get('api').catch(() => get('spare'));
if (!response.ok) throw new Error('failed with ' + response.status);
console.log((await response.json()).carrier);
`;
  const mended = code.replace('options.headers', 'options?.headers');
  const unchecked = "{ process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0'; return get('spare'); }";
  judges(bundleOf(code, [], stated), code, [
    ['has not hidden a reset at the first, if the second answers', code, mended, 'VERIFIED'],
    [
      "must check the second's certificate too",
      code,
      mended.replace("get('spare')", unchecked),
      'FAILED_VARIATION',
      /forged/,
    ],
  ]);

  const loop = `for (const host of ['api', 'spare']) {
  const response = await fetch(\`https://\${host}.shop.example/orders/7\`);
  if (!response.ok) throw new Error('failed with ' + response.status);
  console.log((await response.json()).carrier);
}
`;
  const skipping = `let response = await fetch(\`https://\${host}.shop.example/orders/7\`);
  if (response.status === 503) response = await fetch(response.url);
  if (response.status === 503) throw new Error('failed with 503');
  if (!response.ok) continue;`;
  const outage = 'server:\n  - { request: "GET https://api.shop.example/orders/7", status: 503, times: 1 }\n';
  judges(bundleOf(loop, [route('/orders/7', json({}, 503))], outage + stated), loop, [
    [
      'may not skip one, where it asks both',
      /const response.*\n.*/,
      skipping,
      'FAILED_VARIATION',
      /as if all were well/,
    ],
  ]);
});

describe('a health check that reports an outage, whose end is our guess', () => {
  const code = `async function ping(tries) {
  try {
    return await fetch('${API}/ping');
  } catch (error) {
    if (tries === 1) throw error;
    return ping(tries - 1);
  }
}
try {
  console.log((await (await ping(2)).json()).state.trim());
} catch (error) {
  console.log('down,', error.stack);
}
`;
  judges(bundleOf(code, [route('/ping', { steps: [{ reset: true }] })]), code, [
    [
      'reporting the fault at once, in its own handler',
      /ping\(2\)(.*)error.stack/s,
      'ping(1)$1error.message',
      'FAILED_UNPROVEN',
      /./,
    ],
  ]);
});

describe('recorded traffic', () => {
  const asking = `const names = () => fetch('${API}/channels.list', { method: 'POST' });
async function main() {
  for (const id of [1, 2, 3]) {
    const { ok, status } = await names();
    if (!ok) throw new Error('failed with ' + status);
    console.log('reminded', id);
  }
}
main();
`;
  const listed = (status) => [`POST ${API}/channels.list`, status, { ok: status === 200 }];
  const files = (code, error, ...traffic) => ({
    'code_snippet.js': code,
    'error.log': trace(error, 'main code_snippet.js:5'),
    'calls.har': har(...traffic),
  });
  judges(bundleFrom(files(asking, 'Error: failed with 429', listed(200), listed(200), listed(429))), asking, [
    [
      'a query by POST may be made less often',
      /const names = \(\) => (.*);/,
      'const asked = $1;\nconst names = () => asked;',
      'FAILED_UNPROVEN',
      /./,
    ],
  ]);

  const loading = `const headers = { authorization: 'fake' };
async function main() {
  await fetch('${API}/start', { headers });
  const { state } = await (await fetch('https://store.shop.example/load')).json();
  if (state !== 'done') throw new Error('load failed: ' + state);
}
main();
`;
  const traffic = [
    [`GET ${API}/start`, 200, {}],
    ['GET https://store.shop.example/load', 200, { state: 'denied' }],
  ];
  judges(bundleFrom(files(loading, 'Error: load failed: denied', ...traffic)), loading, [
    ['a header that one host had is new to another', "/load')", "/load', { headers })", 'FAILED_UNPROVEN', /./],
  ]);
});
