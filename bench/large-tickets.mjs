// Measures `faultcase run` on tickets with one large file, on Linux: node bench/large-tickets.mjs [megabytes] [kind...]
import { randomBytes } from 'node:crypto';
import { closeSync, mkdirSync, mkdtempSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { measureRun } from './peak.mjs';

const MB = 1024 ** 2;
const API = 'https://api.shop.example';
const CODE = `async function total(id) {
  const order = JSON.parse(await (await fetch(\`${API}/orders/\${id}\`)).text());
  return order.lines.length;
}
for (const id of [7, 8]) console.log(await total(id));
`;
const ERROR = `TypeError: Cannot read properties of null (reading 'length')
    at total (file:///srv/app/job.mjs:3:22)
    at async file:///srv/app/job.mjs:5:38
`;

const word = () => randomBytes(6).toString('hex');
const headers = () => Array.from({ length: 12 }, (_, i) => ({ name: `x-header-${i}`, value: word() }));
const entry = (url, content) => {
  const [request, response] = [
    { method: 'GET', url, headers: headers() },
    { status: 200, headers: headers(), content },
  ];
  return `${JSON.stringify({ startedDateTime: '2026-01-05T10:00:00Z', request, response }, null, 1)},\n`;
};
const order = (id) => {
  const lines = id === 8 ? null : Array.from({ length: 40 }, () => ({ sku: word(), title: word() }));
  return entry(`${API}/orders/${id}`, { mimeType: 'application/json', text: JSON.stringify({ id, lines }) });
};
const asset = (i) =>
  entry(`https://cdn${i % 40}.example/${word()}.png`, {
    encoding: 'base64',
    text: randomBytes(75_000).toString('base64'),
  });
const request = (i) =>
  `${new Date(1.8e12 + i * 137).toISOString()} INFO GET /orders/${i} 200 user=${word()}@shop.example\n`;
const har = (part) => [
  'traffic.har',
  '{"log":{"version":"1.2","entries":[\n',
  part,
  `${order(7)}${order(8).slice(0, -2)}]}}`,
];

/** The file's name, its start, what repeats, and its end. */
const KINDS = {
  log: ['error.log', '', (i) => Array.from({ length: 100 }, (_, n) => request(100 * i + n)).join(''), ERROR],
  'har-of-calls': har((i) => order(i + 9)),
  'har-of-assets': har(asset),
};

const [size = '30', ...named] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'faultcase-bench-'));
try {
  console.table((named.length > 0 ? named : Object.keys(KINDS)).map(measure));
} finally {
  rmSync(folder, { recursive: true });
}

function measure(kind) {
  const input = join(folder, kind);
  mkdirSync(input);
  const small = { 'ticket.md': `It breaks, on Node ${process.version}.\n`, 'job.mjs': CODE, 'error.log': ERROR };
  for (const [name, text] of Object.entries(small)) writeFileSync(join(input, name), text);
  const [name, start, part, end] = KINDS[kind];
  const file = openSync(join(input, name), 'w');
  for (let [i, bytes] = [0, writeSync(file, start)]; bytes < Number(size) * MB; i++) bytes += writeSync(file, part(i));
  writeSync(file, end);
  closeSync(file);
  return { kind, ...measureRun([input, '-o', `${input}-bundle`, '--repro-only'], 'VERIFIED_REPRO_ONLY') };
}
