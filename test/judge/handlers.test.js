// Fixes to code that has a handler of its own for the fault, or goes through a list.
import { describe, expect, it } from 'vitest';
import { API, json, readCase, route } from '../search/support.js';
import { bundleFrom, bundleOf, judges } from './support.js';

describe('a handler for an error that breaks down', () => {
  const code = `const response = await fetch('${API}/orders/7');
const body = await response.json();
if (response.ok) {
  console.log(body.carrier);
} else {
  console.log('the server says:', body.reason.trim());
  console.log('queued for a person to look at');
}
`;
  const stated = `server:\n  - { request: "GET /orders/7", status: 404, json: { message: no such order } }\n`;
  judges(bundleOf(code, [route('/orders/7', json({ message: 'no such order' }, 404))], stated), code, [
    ["showing the server's words", 'body.reason.trim()', 'body.message', 'VERIFIED'],
    ['showing none of them', 'body.reason.trim()', 'response.statusText', 'FAILED_UNPROVEN', /./],
    ['dropping the rest of it', /body.reason.*\n.*/, 'body.message);', 'FAILED_UNPROVEN', /./],
  ]);
});

describe('a request with its fields in a wrapper, which the logged response complains of', () => {
  const code = `const payment = { source: 'card', price: { cents: 800 }, fee: { cents: 150 } };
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
  const sending = (fields) => `{ source: payment.source, ${fields} }`;
  it('is answered with the text, where the parsed body was printed only in part', async () =>
    expect(JSON.stringify(readCase(await bundle()).server)).toContain('a string value'));
  judges(bundle, code, [
    ['unwrapping it', '{ source: payment }', 'payment', 'VERIFIED'],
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

describe('a loop over a list that the unpatched code never got', () => {
  const code = `const options = undefined;
const { orders } = await (await fetch('${API}/orders', { headers: options.headers })).json();
for (const order of orders) console.log(order.carrier);
`;
  const mended = code.replace('options.headers', 'options?.headers');
  judges(bundleOf(code, []), code, [
    ['keeping the loop', code, mended, 'VERIFIED'],
    [
      'leaving it early',
      code,
      mended.replace(/console.*/, '{ $& break; }'),
      'FAILED_UNPROVEN',
      /nothing from the later ones/,
    ],
  ]);
});

describe('a client with a second host', () => {
  const code = `const options = undefined;
const get = (host) => fetch(\`https://\${host}.shop.example/orders/7\`, { headers: options.headers });
const response = await get('api').catch(() => get('spare'));
if (!response.ok) throw new Error('failed with ' + response.status);
console.log((await response.json()).carrier);
`;
  const answer = (host) =>
    `  - { request: "GET https://${host}.shop.example/orders/7", json: { carrier: Lampwright } }\n`;
  judges(bundleOf(code, [], `healthy:\n${answer('api')}${answer('spare')}`), code, [
    ['is not held to have hidden a reset at the first', 'options.headers', 'options?.headers', 'VERIFIED'],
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
