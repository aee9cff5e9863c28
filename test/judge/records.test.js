import { describe } from 'vitest';
import { API, json, reproduce, route, ticketFrom } from '../search/support.js';
import { har } from '../support/tickets.js';
import { bundleOf, judges } from './support.js';

describe('a bad record among good ones', () => {
  const NAME = 'order.customer.name';
  const code = `function label(order) {
  return ${NAME};
}
const orders = JSON.parse(await (await fetch('${API}/orders')).text());
for (const order of orders) console.log(order.id, label(order));
`;
  const orders = [
    { id: 'ord-11', customer: { name: 'Umbrella' } },
    { id: 'ord-12', customer: null },
    { id: 'ord-13', customer: { name: 'Initech' } },
  ];
  const stated = `server:
  - { request: "GET /orders", set: { 1.customer: null } }
healthy:
  - { request: "GET ${API}/orders", json: ${JSON.stringify(orders.with(1, { id: 'ord-12', customer: { name: 'Hooli' } }))} }
`;
  judges(bundleOf(code, [route('/orders', json(orders))], stated), code, [
    ['a fallback', NAME, "order.customer?.name ?? 'guest'", 'FAILED_UNPROVEN', /does not print "ord-12 Umbrella"/],
    ['undefined in its place', NAME, 'order.customer?.name', 'FAILED_POST', /its result holds undefined/],
    ['a fallback for all', NAME, "'guest'", 'FAILED_POST', /does not print "ord-11 Umbrella"/],
    [
      'stopping at it',
      'of orders)',
      'of orders) if (!order.customer) break; else',
      'FAILED_POST',
      /loses "\w+-13" from a record that is not at fault/,
    ],
    ['a loop over nothing', 'of orders', 'of []', 'FAILED_POST', /does not print "ord-11 Umbrella"/],
  ]);
});

describe('a bad record in a recording', () => {
  const code = `const orders = JSON.parse(await (await fetch('${API}/orders')).text());
for (const order of orders) console.log(order.id, order.customer.name);
`;
  const orders = [
    { id: 'ord-11', customer: { name: 'Umbrella' } },
    { id: 'ord-12', customer: null },
    { id: 'ord-13', customer: { name: 'Initech' } },
  ];
  const files = { 'traffic.har': har([`GET ${API}/orders`, 200, orders]) };
  const bundle = async () =>
    (await reproduce(await ticketFrom(code, { routes: [route('/orders', json(orders))] }, { files }))).out;
  judges(bundle, code, [
    ['stopping at it', 'of orders)', 'of orders) if (!order.customer) break; else', 'FAILED_POST', /loses "\w+-13"/],
  ]);
});

describe("a bad record in the code's own data", () => {
  const BODY = 'return order.customer.name;';
  const code = `function label(order) {
  ${BODY}
}
const orders = [{ id: 1, customer: { name: 'a' } }, { id: 2, customer: { name: 'b' } }, { id: 3, customer: null }];
for (const order of orders) console.log(order.id, label(order));
`;
  judges(bundleOf(code, []), code, [
    [
      'a fallback',
      BODY,
      "return order.customer?.name ?? 'guest';",
      'FAILED_UNPROVEN',
      /nothing says that the result is right/,
    ],
    ['an empty catch', BODY, `try { ${BODY} } catch {}`, 'FAILED_POST', /holds undefined/],
    ['a change to the records that worked', BODY, "return 'guest';", 'FAILED_POST', /does not print "1 a"/],
  ]);
});

describe('an answer that is sound, and that the code misreads', () => {
  const READ = 'Buffer.from(await response.arrayBuffer()).toString()';
  const code = `async function lowStock() {
  const response = await fetch('${API}/stock');
  return JSON.parse(${READ}).filter(({ left }) => left < 5).map(({ name }) => name);
}
process.stdout.write('padding\\n'.repeat(process.env.LINES ?? 0));
console.log('low:', (await lowStock()).join());
`;
  const stock = [{ name: 'kettle', left: 42 }];
  const marked = { steps: [{ respond: { status: 200, text: `\ufeff${JSON.stringify(stock)}` } }] };
  const stated = (lines) => `env: { LINES: ${lines} }
server:
  - { request: "GET /stock", fault: byte_order_mark }
healthy:
  - { request: "GET ${API}/stock", json: ${JSON.stringify(stock)} }
`;
  judges(bundleOf(code, [route('/stock', marked)], stated(0)), code, [
    ['reading it rightly', READ, 'await response.text()', 'VERIFIED'],
    [
      'asking for it a second time',
      READ,
      'await (await fetch(response.url)).text()',
      'FAILED_UNPROVEN',
      /asks for GET \/stock again/,
    ],
    [
      'an empty list, which the sample would give too',
      READ,
      `${READ}.replace(/^\\ufeff.*/, '[]')`,
      'FAILED_VARIATION',
      /comes with other values/,
    ],
    ['dropping all that is not ASCII', READ, `${READ}.replace(/[^ -~]/g, '')`, 'FAILED_CONTROL', /kettlelow/],
  ]);
  judges(bundleOf(code, [route('/stock', marked)], stated(300_000)), code, [
    [
      'a wrong result after 2 MB of output',
      `${READ}).filter(({ left }) => left < 5)`,
      'await response.text()).filter(() => false)',
      'FAILED_CONTROL',
      /does not print "low: /,
    ],
  ]);
});
