import { describe, expect, it } from 'vitest';
import { withOtherValues } from '../../src/verify/judge/other-values.ts';
import { API, json, route } from '../search/support.js';
import { har, trace } from '../support/tickets.js';
import { bundleFrom, bundleOf, judges } from './support.js';

describe('a sum of amounts that come as texts', () => {
  const SUM = 'orders.reduce((sum, order) => sum + order.amount, 0)';
  const code = `const { orders } = await (await fetch('${API}/orders')).json();
console.log('total:', ${SUM});
`;
  const orders = { orders: [{ amount: '10.50' }, { amount: '4.25' }] };
  const ticket = 'Expected `total: 14.75`, it prints `total: 010.504.25`.\n';
  const files = {
    'code_snippet.mjs': code,
    'customer_ticket.md': ticket,
    'calls.har': har([`GET ${API}/orders`, 200, orders]),
  };
  const summing = (amount) => SUM.replace('order.amount', amount);
  judges(bundleFrom(files), code, [
    ['converting each', SUM, summing('Number(order.amount)'), 'VERIFIED'],
    ['converting each, and rounding the sum', SUM, `${summing('Number(order.amount)')}.toFixed(2)`, 'VERIFIED'],
    [
      'cutting cents off',
      SUM,
      summing('Math.floor(order.amount * 100) / 100'),
      'FAILED_UNPROVEN',
      /does not give 2432.42/,
    ],
    ['losing signs', SUM, summing('Math.abs(order.amount)'), 'FAILED_UNPROVEN', /does not give 2432.42/],
    [
      'needing a first order',
      SUM,
      'orders.map((order) => Number(order.amount)).reduce((sum, each) => sum + each)',
      'FAILED_VARIATION',
      /lists are empty, it failed with TypeError/,
    ],
  ]);
});

it('leaves a date a date', () => {
  const { routes } = withOtherValues({ routes: [route('/', json(['2026-01-15']))] }, { shown: '', isBold: true });
  expect(routes[0].script[0].steps[0].respond.json).toEqual(Array(3).fill('2026-01-15'));
});

it('varies a number that comes as a text into other numbers', () => {
  const { routes } = withOtherValues(
    { routes: [route('/', json([{ amount: '-10.50' }]))] },
    { shown: '', isBold: true },
  );
  expect(routes[0].script[0].steps[0].respond.json.map(({ amount }) => amount)).toEqual([
    '-10.50',
    '-210.50',
    '-510.50',
  ]);
});

describe('retries that ran out', () => {
  const code = `let response;
for (let left = 2; left > 0 && !response?.ok; left--) response = await fetch('${API}/rates');
if (!response.ok) throw new Error('failed with ' + response.status);
console.log((await response.json()).carrier);
`;
  judges(bundleOf(code, [route('/rates', json({}, 503))]), code, [
    ['several more', 'left = 2', 'left = 6', 'VERIFIED'],
    ['just one more', 'left = 2', 'left = 3', 'FAILED_UNPROVEN', /only once more than the 2 times/],
  ]);
  const longer = code.replace('left = 2', 'left = 6');
  judges(bundleOf(longer, [route('/rates', json({}, 503))]), longer, [
    ['two more than six', 'left = 6', 'left = 8', 'FAILED_UNPROVEN', /only (twice|2 times) more than the 6 times/],
  ]);
});

describe('a webhook whose signature has a time', () => {
  const code = `import { createHmac } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
const SIGNING_SECRET = 'whsec_FAKE1111';
createServer(async (request, response) => {
  const body = JSON.stringify(JSON.parse(await text(request)));
  const { t, v1 } = Object.fromEntries((request.headers['stripe-signature'] ?? '').split(',').map((each) => each.split('=')));
  const isSigned = v1 === createHmac('sha256', SIGNING_SECRET).update(t + '.' + body).digest('hex');
  if (isSigned && Date.now() / 1000 - t < 300) return response.end();
  console.error(new Error('the signature does not match'));
  response.writeHead(400).end();
}).listen(3000);
`;
  const PARSING = /JSON.stringify\(JSON.parse\((await text\(request\))\)\)([\s\S]*)< 300/;
  const log = trace('Error: the signature does not match', 'hook.mjs:10');
  judges(bundleFrom({ 'code_snippet.mjs': code, 'error.log': log }), code, [
    ['the body as it came', PARSING, '$1$2< 300', 'VERIFIED'],
    ['and a limit in milliseconds', PARSING, '$1$2< 300_000', 'FAILED_VARIATION', /replayed an hour later/],
  ]);
});
