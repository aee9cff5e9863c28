import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { faultcase, run } from '../support/cli.js';
import { file, folder, read } from '../support/files.js';
import { LOCAL, nodeVersionFor } from '../support/runners.js';
import { har, trace } from '../support/tickets.js';
import { FLAGS, foundIn, made } from './support.js';

const NODE = `Node ${nodeVersionFor(LOCAL)}`;
const CODE = `const settings = require('./settings.json');
async function total(id) {
  const response = await fetch(\`\${process.env.SHOP_URL}/orders/\${id}\`);
  const order = JSON.parse(await response.text());
  console.log('checking order of', order.buyer);
  return order.lines.length * settings.factor;
}
async function main() {
  const { ids } = await (await fetch(\`\${process.env.SHOP_URL}/orders\`)).json();
  for (const id of ids) console.log(await total(id));
}
main();
`;
const FIXED = CODE.replace('order.lines.length', '(order.lines ?? []).length');
const ERROR = trace("TypeError: Cannot read properties of null (reading 'length')", 'total job.js:6', 'main job.js:10');

const FORMS = {
  markdown: ({ subject, message, note }) => ({ 'ticket.md': `# ${subject}\n\n${message}\n\nInternal note: ${note}\n` }),
  mail: ({ subject, message, note }) => ({
    'ticket.eml': `From: ${note} <a@shop.example>\nTo: b@sdk.example\nSubject: ${subject}\nMIME-Version: 1.0\nContent-Type: text/plain\n\n${message}\n`,
  }),
  'help desk': ({ subject, message, note }) => ({
    'export.json': { subject, description: message, comments: [{ public: false, body: note }] },
  }),
};

/** A ticket with a new value from `plant` wherever the failure does not depend on one. */
function ticketWith(plant, form, code = CODE) {
  const [host, tenant, first, second] = [plant('word'), plant('word'), plant(), plant()];
  const base = `https://${host}.example/${tenant}`;
  const order = (lines) => ({ buyer: plant(), lines, extra: { note: `${plant()} ${plant()}`, sum: +plant('number') } });
  const [good, bad] = [order([{ title: plant() }]), order(null)];
  const traffic = har(
    [`GET https://${plant('word')}.example/${plant()}?q=${plant()}`, 200, { name: plant() }],
    [`GET ${base}/${plant('word')}`, 200, `<p>${plant()}</p>`],
    [`GET ${base}/orders`, 200, { ids: [first, second], owner: plant() }, { 'x-served-for': plant() }],
    [`GET ${base}/orders/${first}`, 200, good, { etag: `"${plant()}"`, link: `<${base}/${plant()}>; rel="next"` }],
    [`GET ${base}/orders/${second}`, 200, bad],
  );
  for (const { request } of traffic.log.entries) request.headers = [{ name: 'x-trace', value: plant() }];
  const message = `${plant()} says it broke, see https://${plant('word')}.example/${plant()} and {"a": "${plant()}", "b": 1}. ${NODE}.`;
  return folder({
    ...FORMS[form]({ subject: `Crash at ${plant()}`, message, note: plant() }),
    'job.js': code,
    'settings.json': { factor: 2, owner: plant(), list: [plant()] },
    // A refusal names the log to the customer who sent it.
    [code === CODE ? `${plant('word')}-error.log` : 'error.log']:
      `${plant()} signed in\nchecking order of ${good.buyer}\n1\nchecking order of ${bad.buyer}\n${ERROR}${plant()} left\n`,
    [`${plant('word')}.log`]: `session of ${plant()}\n`,
    'people.csv': `name,town\n${plant()},${plant()}\n`,
    [`${plant('word')}.har`]: traffic,
  });
}

function planter(seed) {
  const shapes = {
    word: /^[a-z]{11}$/,
    name: /^[A-Z][a-z]{4}[äéñø][a-z]{4}$/,
    mixed: /^[a-z]{3}[0-9]{2}[A-Z]{3}[a-z]{3}$/,
    number: /^[2-9][0-9]{7}$/,
  };
  const values = [];
  const plant = (shape = Object.keys(shapes)[(values.length + seed) % 4]) => {
    const options = { seed: seed * 1000 + values.length, numRuns: 1, unbiased: true };
    values.push(...fc.sample(fc.stringMatching(shapes[shape]), options));
    return values.at(-1);
  };
  return { plant, values };
}

const printedBy = ({ stdout, stderr }) => folder({ stdout, stderr });

it.concurrent.each(Object.keys(FORMS).map((form, at) => [form, at + 1]))(
  'no output holds a value that the failure does not need: %s',
  async (form, seed) => {
    const { plant, values } = planter(seed);
    const first = await made(ticketWith(plant, form), '--repro-only');
    expect(first.json.result, first.stdout).toBe('VERIFIED_REPRO_ONLY');
    expect(new Set(values).size).toBeGreaterThan(35);
    const resumed = await run(['-o', first.out, '--resume', '--patch', file('job.js', FIXED), ...FLAGS]);
    expect(resumed.json.reproduced, resumed.stdout).toBe(true);
    const reports = folder();
    const report = await faultcase([
      'report',
      first.out,
      '--html',
      join(reports, 'page.html'),
      '--markdown',
      join(reports, 'page.md'),
    ]);
    expect(readdirSync(reports), report.stderr).toHaveLength(2);
    expect(read(reports, 'page.html')).toContain('at total (/srv/app/job.js:6)');
    const outputs = [first.out, reports, printedBy(first), printedBy(resumed)];
    expect(outputs.flatMap((each) => foundIn(each, values))).toEqual([]);
  },
);

it('nor does a refusal', async () => {
  const { plant, values } = planter(4);
  const input = ticketWith(plant, 'markdown', CODE.replace('return order', 'throw new Error(order.buyer);\n  order'));
  const refused = await made(input, '--search-timeout', '5s');
  expect(refused.exit, refused.stdout).toBe(3);
  expect([refused.out, printedBy(refused)].flatMap((each) => foundIn(each, values))).toEqual([]);
});

it('--include-input brings them all back', async () => {
  const { plant, values } = planter(5);
  const input = ticketWith(plant, 'markdown');
  const { out, json } = await made(input, '--repro-only', '--include-input');
  expect(json.result).toBe('VERIFIED_REPRO_ONLY');
  expect(values.filter((value) => foundIn(out, [value]).length === 0)).toEqual([]);
});
