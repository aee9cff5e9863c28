import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { parseJsonValue } from '../../src/core/json.ts';
import { GB, MB } from '../../src/core/limits.ts';
import { parseYaml } from '../../src/core/yaml.ts';
import { requireRoom } from '../../src/pipeline/reproduce/shelved.ts';
import { faultcase } from '../support/cli.js';
import { copyOf, fixture, folder } from '../support/files.js';
import { holds } from '../support/property.js';

const brackets = (levels) => `${'['.repeat(levels)}1${']'.repeat(levels)}`;

it.each([
  ['JSON', parseJsonValue, brackets],
  ['YAML in brackets', parseYaml, brackets],
  ['YAML in blocks', parseYaml, (levels) => `${'- '.repeat(levels)}1`],
])('%s may nest 200 levels, and no more', (_, parse, nested) => {
  expect(JSON.stringify(parse('a', nested(200)))).toBe(brackets(200));
  for (const levels of [201, 100_000])
    expect(() => parse('a', nested(levels))).toThrow('a: nested deeper than the fixed limit of 200 levels');
});

it('YAML reads back as it was written, and a mistake has its line', async () => {
  const roundTrip = (value) => expect(JSON.stringify(parseYaml('a', stringify(value)))).toBe(JSON.stringify(value));
  await holds(fc.jsonValue(), roundTrip);
  expect(() => parseYaml('a', 'b: 1\nb: 2\n')).toThrow(/^a: not valid YAML \(.* at line 2\)$/);
  expect(() => parseYaml('a', 'b: 1\n---\nb: 2\n')).toThrow('several documents');
});

it('YAML that would exhaust the heap is refused', async () => {
  const cwd = folder({ 'faultcase.yaml': '- a\n'.repeat(MB / 4) });
  const { exit, json } = await faultcase(['doctor', '--json'], {
    cwd,
    env: { NODE_OPTIONS: '--max-old-space-size=64' },
  });
  expect([exit, json.error.message]).toEqual([2, expect.stringContaining("too much YAML for Node's heap")]);
});

it.each([
  ['error.log', 2 * GB, ['signature', 'error.log'], 'error.log is just over the limit of 2 GB.'],
  ['big.js', 256 * MB, ['run', '.', '-o', '../out'], 'big.js is just over the limit of 256 MB.'],
  [
    'fix.patch',
    256 * MB,
    ['verify', fixture('perl'), '--patch', 'fix.patch'],
    '--patch fix.patch is over the limit of 256 MB.',
  ],
])('%s is refused one byte past its limit, with its flag', async (name, limit, args, message) => {
  const cwd = folder({ [name]: 'const a = 1;\n'.repeat(10_000) });
  truncateSync(join(cwd, name), limit + 1);
  const { exit, json } = await faultcase([...args, '--json'], { cwd });
  expect([exit, json.error]).toMatchObject([2, { message, hint: expect.stringContaining('--max-input') }]);
});

it('a bundle of more than 4 GB is refused', async () => {
  const bundle = copyOf(fixture('perl'), { 'input/core': '' });
  truncateSync(join(bundle, 'input/core'), 4 * GB);
  const { exit, json } = await faultcase(['verify', bundle, '--json']);
  expect([exit, json.reason]).toEqual([1, expect.stringContaining('past its fixed limit of 4 GB and 200000 entries')]);
});

it('responses that no fixture could hold are refused, with the limit', () => {
  const large = { body: Buffer.alloc(50 * MB) };
  expect(() => requireRoom([large])).not.toThrow();
  expect(() => requireRoom([large, large])).toThrow('hold 100 MB, over the fixed limit of 96 MB');
});
