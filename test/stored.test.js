// What earlier versions wrote, which users still have. A failure here is mended in the source, never in fixtures/stored/.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { describe, expect, it } from 'vitest';
import { PYTHON } from './python/support.js';
import { storeAsItIs } from './suite/support.js';
import { faultcase, run, verify } from './support/cli.js';
import { copyOf, fixture, freshPath, read, readJson, write } from './support/files.js';
import { LOCAL, needing } from './support/runners.js';
import { diffOf } from './support/tickets.js';

const STORED = {
  1: '2bde90ef390b94d888dc77e5111801c8d7af3fdd2b5da27e13aede8ec0e3de01',
  2: '3f6defb1a96e3b31bab25eafd74ca6d6fca496c026abe1bb41068deefc6c3a9e',
  3: '23fe59979dfed699c52d56ba77f07df6fa2c64569e10da0f66e5829fc11276b2',
  4: '3bd94ecaabe1d93762fa8735702cc9d67af5ae11a3fa0bdca5dafbfbb79799d0',
};
const BASES = { node: 'node:20.20.2-slim', python: 'python:3.11-slim' };
const BUNDLES = [
  ['1/node', BASES.node, 'TypeError'],
  ['1/python', BASES.python, 'KeyError'],
  ['2/node', BASES.node, 'TypeError'],
  ['2/python', BASES.python, 'KeyError'],
  ['2/captured', BASES.node, 'TypeError'],
  ['2/python.tgz', BASES.python, 'KeyError'],
  ['3/node', BASES.node, 'TypeError'],
  ['3/python', BASES.python, 'KeyError'],
];
/** It takes Node from an official image, which no test can pull. */
const WITH_NODE_IMAGE = '3/python';
const stored = (path) => fixture('stored', path);

it('no stored byte has changed', () => {
  const hashOf = (root) => {
    const paths = readdirSync(root, { recursive: true }).map((path) => path.replaceAll(sep, '/'));
    const files = paths.filter((path) => statSync(join(root, path)).isFile()).sort();
    const hash = files.reduce(
      (sum, path) => sum.update(path).update(readFileSync(join(root, path))),
      createHash('sha256'),
    );
    return hash.digest('hex');
  };
  expect(Object.fromEntries(readdirSync(stored('')).map((name) => [name, hashOf(stored(name))]))).toEqual(STORED);
});

it.each(BUNDLES)('%s opens with its saved verdict', async (path, _, type) => {
  const { exit, json } = await faultcase(['report', stored(path), '--json']);
  expect([exit, json.verdict.result, json.stale, json.signature.exception_type]).toEqual([0, 'VERIFIED', false, type]);
});

it('the archive unpacks to the bundle that was packed', async () => {
  const out = freshPath();
  expect((await faultcase(['unpack', stored('2/python.tgz'), '-o', out])).exit).toBe(0);
  for (const path of ['fix/verification.json', 'repro/fixture.json'])
    expect(readJson(out, path)).toEqual(readJson(stored('2/python'), path));
});

it.each(['1', '2', '3'])('the golden signature of %s knows its failure, and no other', async (version) => {
  const compare = (log) => faultcase(['compare', stored(`${version}/golden_signature.json`), stored(log)]);
  expect([(await compare('1/node/input/error.log')).exit, (await compare('2/captured')).exit]).toEqual([0, 1]);
});

describe('the suite', () => {
  const suite = (...args) => faultcase(['suite', ...args, '--suite', stored('2/suite'), '--json']);

  it('is whole, and keeps its history', async () => {
    expect((await suite('lint')).exit).toBe(0);
    expect((await suite('list')).json.cases).toMatchObject([
      { id: 'empty-cart', state: 'reopened' },
      { id: 'stock', state: 'fixed' },
    ]);
  });

  it('knows a failure that it holds', async () =>
    expect((await suite('match', stored('1/node/input/error.log'))).json.matches[0]).toMatchObject({
      id: 'stock',
      same_bug: true,
    }));
});

needing('services', 'with a service', () => {
  it('4/redis verifies', async () => {
    const { json } = await verify([stored('4/redis'), '--runner', LOCAL, '--runs', '1', '--no-write']);
    expect(json.result, json.reason).toBe('VERIFIED');
  });
});

it('the recording of 4 gives a bundle', async () => {
  const { json } = await run([
    stored('4/faultcase-recording.json'),
    '-o',
    freshPath(),
    '--runner',
    LOCAL,
    '--repro-only',
  ]);
  expect(json.result, json.reason).toBe('VERIFIED_REPRO_ONLY');
});

describe.runIf(PYTHON?.version.startsWith('3.11.'))('[Python 3.11] on this machine', () => {
  it(`${WITH_NODE_IMAGE} verifies`, async () => {
    const { json } = await verify([stored(WITH_NODE_IMAGE), '--runner', LOCAL, '--runs', '1', '--no-write']);
    expect(json.result, json.reason).toBe('VERIFIED');
  });
});

needing('docker', 'on the engine', () => {
  it.each(BUNDLES.filter(([path]) => path !== WITH_NODE_IMAGE))(
    '%s verifies, with a harness that is still known as ours',
    async (path, base) => {
      const { exit, json } = await verify([stored(path), '--base-image', base, '--runs', '1', '--no-write']);
      const flagged = json.guards.filter(({ status }) => status === 'flagged').map(({ name }) => name);
      expect([exit, json.result, flagged]).toEqual([0, 'VERIFIED', ['own_base_image']]);
    },
  );

  it('the suite passes against its own earlier report', async () => {
    const flags = ['--baseline', stored('2/suite-report.json'), '--base-image', BASES.node, '--runs', '1', '--json'];
    const { exit, json } = await faultcase(['suite', 'check', '--suite', copyOf(stored('2/suite')), ...flags]);
    expect([exit, json.cases.map(({ status }) => status)]).toEqual([0, ['passed', 'passed']]);
  });

  // The stored fixes can all be proven. These ones passed as well, and now need a person's word.
  const UNPROVEN = {
    node: {
      'repro/app/stock.mjs': (code) =>
        code.replace('  return', "  if (report.building) throw new Error('not yet');\n$&"),
    },
    python: {
      'repro/app/stock.py': (code) =>
        code.replace('    return', '    if report.get("building"):\n        raise RuntimeError("not yet")\n$&'),
    },
  };
  const withUnproven = (bundle, language) =>
    write(bundle, { 'fix/candidate.patch': diffOf(bundle, UNPROVEN[language]) });
  const onEngine = (language) => ['--runner', 'docker', '--base-image', BASES[language], '--runs', '1'];

  it.each([
    ['node', 'failing_test.mjs', 'throws: "Error: not yet"'],
    ['python', 'failing_test.py', 'throws="RuntimeError: not yet"'],
  ])('--accept states the result in the test file of 1/%s, which has no case.yaml', async (language, test, line) => {
    const out = withUnproven(copyOf(stored(`1/${language}`)), language);
    const { exit, json, stderr } = await run(['-o', out, '--resume', '--accept', ...onEngine(language)]);
    const flagged = json.guards.filter(({ status }) => status === 'flagged').map(({ name }) => name);
    expect([exit, json.result, json.oracle, flagged], stderr).toEqual([0, 'VERIFIED', 'asserted', ['own_base_image']]);
    expect(read(out, 'repro', test)).toContain(line);
  });

  it('one `suite check --accept` upgrades the suite, and leaves a proven case alone', async () => {
    const root = copyOf(stored('2/suite'));
    await storeAsItIs(withUnproven(join(root, 'cases/stock'), 'node'));
    const suite = (...args) => faultcase(['suite', ...args, '--suite', root, '--json']);
    const { exit, json, stderr } = await suite('check', '--accept', ...onEngine('node'));
    expect([exit, json.cases.map(({ status }) => status)], stderr).toEqual([0, ['passed', 'passed']]);
    expect(read(root, 'cases/stock/repro/failing_test.mjs')).toContain('throws: "Error: not yet"');
    for (const path of ['history.jsonl', 'cases/empty-cart/case.json'])
      expect(read(root, path)).toBe(read(stored('2/suite'), path));
    expect((await suite('lint')).json.findings).toEqual([]);
  });
});
