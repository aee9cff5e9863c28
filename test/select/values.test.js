import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { faultcase, run } from '../support/cli.js';
import { copyOf, file, read, readJson } from '../support/files.js';
import { har, ticket, trace } from '../support/tickets.js';
import { FLAGS, foundIn, made } from './support.js';

const API = 'https://api.shop.example';
const NULL = "TypeError: Cannot read properties of null (reading 'total')";
const program = (body) =>
  `async function main() {\n  const page = JSON.parse(await (await fetch('${API}/orders')).text());\n  ${body}\n}\nmain();\n`;
const ticketOf = (code, page, more = {}, error = NULL) =>
  ticket({
    'job.js': code,
    'error.log': trace(error, 'main job.js:3'),
    'traffic.har': har([`GET ${API}/orders`, 200, page]),
    ...more,
  });
const carried = (out) => readJson(out, 'analysis/ticket.json');

describe.concurrent('a recorded value', () => {
  it('stays, and is listed, where the failure needs it', async () => {
    const code = program("if (page.town.endsWith('ford') && page.count % 97 === 0) page.last.total;");
    const page = { buyer: 'Quillon Marsh', town: 'Brackenford', count: 97_097, phone: 4_155_501, last: null };
    const { out, json, stderr } = await made(ticketOf(code, page), '--repro-only');
    expect(json.result).toBe('VERIFIED_REPRO_ONLY');
    expect(stderr).toContain('since the failure needs them: brackenford, 97097');
    expect(carried(out).kept).toEqual(['brackenford', '97097']);
    expect(foundIn(out, ['Quillon', 'Marsh', '4155501'])).toEqual([]);
  });

  it('stays where it is one of the choices that a later fix may test for', async () => {
    const code = program('for (const order of page.orders) console.log(order.sum.total);');
    const orders = [
      { status: 'settled', buyer: 'quillon', sum: { total: 5 } },
      { status: 'written_off', buyer: 'marsh', sum: null },
    ];
    const { out, stderr } = await made(ticketOf(code, { orders }), '--repro-only');
    expect(stderr).toContain('since a fix may depend on them: settled, written, off');
    expect(read(out, 'repro/fixture.json')).toContain('"written_off"');
    expect(foundIn(out, ['quillon', 'marsh'])).toEqual([]);
  });

  it('stays where a stated result is computed from it', async () => {
    const code = program('console.log(page.orders.reduce((all, { sum }) => all + sum.total, 0));');
    const orders = [{ zip: 94_107, sum: { total: 1250 } }, { sum: { total: 3475 } }, { sum: null }];
    const input = ticketOf(code, { orders }, { 'case.yaml': 'expect: { prints: ["4725"] }\n' });
    const { out, json } = await made(input, '--patch', file('job.js', code.replace('sum.total', '(sum?.total ?? 0)')));
    expect(json.result, json.reason).toBe('VERIFIED');
    expect(carried(out).kept).toEqual(['1250', '3475']);
    expect(foundIn(out, ['94107'])).toEqual([]);
  });

  it('is replaced in a header that is only named like a rate limit', async () => {
    const headers = { 'x-ratelimit-remaining': '4321', 'x-ratelimit-user': '48213377', 'ratelimit-limit': 'Quillon' };
    const traffic = har([`GET ${API}/orders`, 200, { last: null }, headers]);
    const { out } = await made(ticketOf(program('page.last.total;'), {}, { 'traffic.har': traffic }), '--repro-only');
    expect(read(out, 'repro/fixture.json')).toContain('"4321"');
    expect(foundIn(out, ['48213377', 'Quillon'])).toEqual([]);
  });

  it('is replaced in a file that the code reads, and in the same way in the responses', async () => {
    const code = program("page.orders.find(({ id }) => id === require('./wanted.json').id).sum.total;");
    const orders = [
      { id: 'kq7Zx2', sum: { total: 1 } },
      { id: 'mw4Tb9', sum: null },
    ];
    const { out, json } = await made(ticketOf(code, { orders }, { 'wanted.json': { id: 'mw4Tb9' } }), '--repro-only');
    expect(json.result).toBe('VERIFIED_REPRO_ONLY');
    expect(carried(out).kept).toEqual([]);
    expect(readJson(out, 'repro/app/wanted.json').id).toMatch(/^[a-z]{2}\d[A-Z][a-z]\d$/);
    expect(foundIn(out, ['kq7Zx2', 'mw4Tb9'])).toEqual([]);
  });
});

describe('a bundle without its ticket', () => {
  const code = program('console.log(page.buyer, page.last.total);');
  const input = ticketOf(code, { buyer: 'Quillon', last: null }, { 'notes.txt': 'Call back on Tuesday.\n' });
  let bundle;
  const copy = async () => {
    bundle ??= made(input, '--repro-only');
    return copyOf((await bundle).out);
  };

  it('cites the files that it rests on by their hashes, and names no other', async () => {
    const out = await copy();
    const { inputs, facts } = readJson(out, 'analysis/evidence.json');
    const hashOf = (name) => createHash('sha256').update(read(input, name)).digest('hex');
    const names = ['customer_ticket.md', 'error.log', 'job.js', 'traffic.har'];
    expect(inputs).toEqual(Object.fromEntries(names.map((name) => [name, hashOf(name)])));
    expect(facts[0]).toMatchObject({ kind: 'failure', file: 'input/error.log', line: 1 });
    expect(existsSync(join(out, 'input'))).toBe(false);
  });

  it('is made again from an edited case, with the same responses', async () => {
    const first = await copy();
    const out = copyOf(first, { 'case.yaml': (text) => `${text}seed: 7\n` });
    const { json, stderr } = await run(['-o', out, '--resume', '--repro-only', ...FLAGS]);
    expect(stderr).toContain('Making the bundle again');
    expect(json.result).toBe('VERIFIED_REPRO_ONLY');
    expect(json.guards).toContainEqual({ name: 'customer_code', status: 'passed' });
    for (const path of ['analysis/ticket.json', 'repro/fixture.json', 'repro/failure_signature.json'])
      expect(readJson(out, path)).toEqual(readJson(first, path));
  });

  it('is compared by the failure that it carries', async () => {
    const out = copyOf(await copy(), { 'fix/verification.json': null });
    const { json } = await faultcase(['compare', join(await copy(), 'repro/failure_signature.json'), out, '--json']);
    expect(JSON.stringify(json)).toContain('analysis/ticket.json');
  });

  it('is not taken for a ticket', async () => {
    const { exit, stdout } = await made(await copy());
    expect(exit).toBe(2);
    expect(stdout).toContain('is a bundle, and not a ticket');
  });
});

it('scrubs the trace of a large log, with what the rest of it gives away', async () => {
  const [key, address] = ['FAKEq7w2e9r4t1y6u3i8', 'quillon@marsh.test'];
  const error = `Error: ${key} is not for ${address}`;
  const noise = 'GET /orders 200\n'.repeat(300_000);
  const input = ticket({
    'job.js': `function main() {\n  throw new Error('${key} is not for ' + '${address}');\n}\nmain();\n`,
    'error.log': `${noise}${trace(error, 'main job.js:2')}${noise}api_key=${key}\n${noise}`,
  });
  const { out, json, stdout, stderr } = await made(input, '--repro-only');
  expect(json.result, stdout).toBe('VERIFIED_REPRO_ONLY');
  expect(foundIn(copyOf(out, { stdout, stderr }), [key, address])).toEqual([]);
});

it('keeps the route that the ticket gives a handler, since a fix to its server names it', async () => {
  const input = ticket({
    'notes.md': 'The shop sends POST /brackenford/hooks to our Express 4.21.2 server.\n',
    'handle.js': 'function handle(req, res) {\n  res.json(req.body.order.total);\n}\nmodule.exports = handle;\n',
    'error.log': trace(NULL, 'handle handle.js:2'),
  });
  const { out, json, stderr } = await made(input, '--repro-only');
  expect(json.result, JSON.stringify(json)).toBe('VERIFIED_REPRO_ONLY');
  expect(read(out, 'repro/app/server.js')).toContain("app.post('/brackenford/hooks', handle);");
  expect(stderr).toContain('since a fix may depend on them: brackenford, hooks');
});
