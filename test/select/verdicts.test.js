// A verdict on made-up values is the one that the ticket's own would give, or none.
import { describe, expect, it } from 'vitest';
import { run } from '../support/cli.js';
import { file, read, readJson } from '../support/files.js';
import { har, ticket, trace } from '../support/tickets.js';
import { FLAGS, foundIn, made } from './support.js';

const API = 'https://api.shop.example';
const NULL = "TypeError: Cannot read properties of null (reading 'total')";
const program = (step) =>
  `async function main() {\n  const { orders } = await (await fetch('${API}/orders')).json();\n  for (const order of orders) { ${step} }\n}\nmain();\n`;
const PRINT = 'console.log(order.id, order.sum.total);';

function ticketOf({ orders, step = PRINT, prints, traffic = [], files }) {
  return ticket({
    'job.js': program(step),
    'error.log': trace(NULL, 'main job.js:3'),
    'traffic.har': har([`GET ${API}/orders`, 200, { orders }], ...traffic),
    ...(prints && { 'case.yaml': `expect: ${JSON.stringify({ prints })}\n` }),
    ...files,
  });
}

const fixOf = (step) => file('job.js', program(step));
const atOnce = (given, fix) => made(ticketOf(given), '--patch', fixOf(fix));
async function later(given, fix) {
  const { out } = await made(ticketOf(given), '--repro-only');
  return { ...(await run(['-o', out, '--resume', '--patch', fixOf(fix), ...FLAGS])), out };
}

const first = { id: 1, sum: { total: 5 } };
const unless = (test) => `console.log(order.id, order.sum ? order.sum.total : ${test} ? 'held' : 'lapsed');`;
const dated = {
  orders: [
    { ...first, until: '2071-03-04' },
    { id: 2, sum: null, until: '2073-05-06' },
  ],
  prints: ['2 held'],
};
const large = {
  orders: [
    { ...first, weight: 2345 },
    { id: 2, sum: null, weight: 7654 },
  ],
  prints: ['2 held'],
};
const paid = {
  orders: [
    { ...first, via: 'giro' },
    { id: 2, sum: null, via: 'voucher' },
  ],
};

describe.concurrent('a fix that is given with the ticket', () => {
  it.each([
    ['a date', dated, 'new Date(order.until) > new Date()', 'new Date(order.until) < new Date()'],
    ['a threshold', large, 'order.weight > 5500', 'order.weight < 5500'],
  ])('is judged as on its own values: %s', async (_, given, right, wrong) => {
    expect((await atOnce(given, unless(right))).json.result).toBe('VERIFIED');
    expect((await atOnce(given, unless(wrong))).json.result).toBe('FAILED_POST');
  });

  it('keeps only the values that it needs', async () => {
    const orders = large.orders.map((order, at) => ({ ...order, zip: 94_107 + at, buyer: `Quillon${at}` }));
    const { json, out } = await atOnce({ ...large, orders }, unless('order.weight > 5500'));
    expect(json.result, json.reason).toBe('VERIFIED');
    expect(foundIn(out, ['94107', '94108', 'Quillon'])).toEqual([]);
  });

  it('still prints a stated result that is cut from a text', async () => {
    const step = 'console.log(order.buyer.slice(0, 5), order.sum.total);';
    const orders = [
      { ...first, buyer: 'Quillon Marsh' },
      { sum: null, buyer: 'Brackenford Ash' },
    ];
    const given = { orders, step, prints: ['Quill 5', 'Brack 0'] };
    const { json, out } = await atOnce(given, step.replace('sum.total', 'sum?.total ?? 0'));
    expect(json.result, json.reason).toBe('VERIFIED');
    expect(foundIn(out, ['Marsh'])).toEqual([]);
  });
});

describe.concurrent('a fix that comes later', () => {
  it.each([
    ['a date', dated, 'new Date(order.until) > new Date()', 'new Date(order.until) < new Date()'],
    ['a threshold', large, 'order.weight > 5500', 'order.weight < 5500'],
  ])('is unproven where it turns on a made-up value: %s', async (_, given, ...tests) => {
    for (const test of tests) {
      const { json } = await later(given, unless(test));
      expect([json.result, json.reason]).toEqual(['FAILED_UNPROVEN', expect.stringContaining('--include-input')]);
    }
  });

  it('is unproven where it tests for a word that was replaced, and verified with the ticket', async () => {
    const [given, fix] = [{ ...paid, prints: ['2 held'] }, unless("order.via === 'voucher'")];
    const { json, out } = await later(given, fix);
    expect([json.result, json.reason]).toEqual(['FAILED_UNPROVEN', expect.stringContaining('values are made up')]);
    const again = await run([ticketOf(given), '-o', out, '--force', '--patch', fixOf(fix), ...FLAGS]);
    expect(again.json.result, again.json.reason).toBe('VERIFIED');
  });

  it('is not verified for passing over a case that the made-up values lack', async () => {
    const fix = "if (order.via === 'giro') continue; console.log(order.id, order.sum?.total ?? 0);";
    const { json } = await later({ ...paid, prints: ['2 0'] }, fix);
    expect(json.result).toBe('FAILED_UNPROVEN');
    expect(json.variations).toContainEqual(expect.objectContaining({ name: 'made_up_values', status: 'unproven' }));
  });

  it('is unproven where a stated result is worked out from a made-up number', async () => {
    const orders = [first, { id: 2, sum: null, cents: 4250 }];
    const fix = 'console.log(order.id, order.sum ? order.sum.total : order.cents / 100);';
    expect((await later({ orders, prints: ['2 42.5'] }, fix)).json.result).toBe('FAILED_UNPROVEN');
  });

  it('is verified or rejected where it treats them all alike', async () => {
    const step = 'console.log(order.via, order.sum.total);';
    const given = { ...paid, step, prints: ['voucher 0'] };
    const { json } = await later(given, step.replace('sum.total', 'sum?.total ?? 0'));
    expect(json.result, json.reason).toBe('VERIFIED');
    expect(json.variations).toContainEqual(expect.objectContaining({ name: 'made_up_values', status: 'passed' }));
    expect((await later(given, step.replace('sum.total', 'sum?.total ?? 9'))).json.result).toBe('FAILED_POST');
  });

  it('may follow a link in a response', async () => {
    const href = 'https://archive.brackenford.example/kept/quillon';
    const given = {
      orders: [first, { id: 2, sum: null, href }],
      prints: ['2 77'],
      traffic: [[`GET ${href}`, 200, { total: 77 }]],
    };
    const { json, out } = await later(given, `order.sum ??= await (await fetch(order.href)).json(); ${PRINT}`);
    expect(json.result, json.reason).toBe('VERIFIED');
    expect(foundIn(out, ['brackenford', 'quillon'])).toEqual([]);
  });

  it.each([
    ['rates.csv', 'region,fallback\nBrackenford,7\n', 'region,fallback\nXxxxxxxxxxa,7\n'],
    ['rates.ini', '[billing]\nregion = Brackenford\nfallback = 7\n', '[billing]\nregion = Xxxxxxxxxxa\nfallback = 7\n'],
  ])('finds the names in %s as they were', async (name, text, carried) => {
    const step = `require('fs').readFileSync(__dirname + '/${name}', 'utf8').includes('region'); ${PRINT}`;
    const { out } = await made(
      ticketOf({ orders: [first, { sum: null }], step, files: { [name]: text } }),
      '--repro-only',
    );
    expect(read(out, `repro/app/${name}`)).toBe(carried);
    expect(readJson(out, 'analysis/ticket.json').kept).toContain('fallback');
  });
});
