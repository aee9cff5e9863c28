import { hostname } from 'node:os';
import { expect, it } from 'vitest';
import { argumentsOf } from '../../src/pipeline/ticket/draft/arguments.ts';
import { commonLines } from '../../src/verify/judge/proposal.ts';
import { read } from '../support/files.js';
import { har, ticket, trace } from '../support/tickets.js';
import { API, reproduce, tryFix } from './support.js';

it.concurrent('a request that was refused for lack of credentials is refused until it has some', async () => {
  const code = `async function load(tries) {
  const response = await fetch('${API}/invoices', { headers: { token: 'fake' } });
  if (!response.ok) throw new Error('not allowed in');
  console.log((await response.json()).invoices.length, 'open');
}
load(1);
`;
  const files = {
    'code_snippet.js': code,
    'error.log': trace('Error: not allowed in', 'load job.js:3'),
    'a.har': har([`GET ${API}/invoices`, 401, {}]),
    'case.yaml': 'expect: { sends: { GET /invoices: 1 } }\n',
  };
  const { out, fixture } = await reproduce(ticket(files));
  expect(fixture.routes.map(({ source }) => source.kind)).toEqual(['observed', 'inferred']);
  expect((await tryFix(out, 'job.js', 'token:', 'authorization:')).result).toBe('VERIFIED');
  expect(
    (await tryFix(out, 'job.js', 'if (!', 'if (!response.ok && tries < 3) return load(tries + 1);\n  if (!')).result,
  ).toBe('FAILED_POST');
});

it.concurrent('a failure that needs one variable unset, or its own date, gets that', async () => {
  const unset =
    'function load() {\n  return process.env.SHOP_KEY.trim() + process.env.SHOP_REGION.toUpperCase();\n}\nload();\n';
  const log = trace("TypeError: Cannot read properties of undefined (reading 'toUpperCase')", 'load job.js:2');
  const test = read(
    (await reproduce(ticket({ 'code_snippet.js': unset, 'error.log': log }))).out,
    'repro/failing_test.mjs',
  );
  expect([test.includes('SHOP_KEY'), test.includes('SHOP_REGION')]).toEqual([true, false]);

  const dated =
    "function load() {\n  if (new Date().toISOString().startsWith('2024-02-29')) throw new RangeError('no such day last year');\n}\nload();\n";
  const stamped = `2024-02-29T06:00:00Z starting\n${trace('RangeError: no such day last year', 'load job.js:2')}`;
  const { out } = await reproduce(ticket({ 'code_snippet.js': dated, 'error.log': stamped }));
  expect(read(out, 'repro/failing_test.mjs')).toContain('start: "2024-02-29T06:00:00Z"');
});

it('masks what is the same in three runs here and another on the next machine', () => {
  const run = `{"pid":7,"hostname":"${hostname()}"} synced 12 in 80 ms\n`;
  expect(commonLines([run, run, run])).toEqual(['{"pid":{*},"hostname":"{*}"} synced 12 in {*} ms']);
});

it('takes the arguments of a quoted command, without its redirections', () => {
  expect(argumentsOf('bin/sync.js', ['node other.js 1', 'node bin/sync.js --day "7 May" 2> error.log'])).toEqual([
    '--day',
    '7 May',
  ]);
});
