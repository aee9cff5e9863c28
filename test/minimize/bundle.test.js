import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { minimize } from '../../src/investigate/minimize/minimize.ts';
import { CART, CART_FIX, capture, contentsOf, patchOf } from '../capture/support.js';
import { faultcase } from '../support/cli.js';
import { copyOf, editJson, fixture, folder, freshPath, read, readJson, write } from '../support/files.js';
import { runBlocks } from '../support/manual.js';
import { LOCAL, needing } from '../support/runners.js';
import { nodeBundle } from '../support/tiny-bundles.js';

const shrunk = (bundle, options) => minimize({ bundle }, { out: freshPath(), runner: LOCAL, ...options });
const appOf = ({ out }) => Object.keys(contentsOf(join(out, 'repro/app'))).sort();

needing('sandbox', 'the example', () => {
  it('shrinks 500 recorded orders to the one that matters, and still verifies', async () => {
    const cwd = copyOf(fixture('examples/one-bad-order'));
    const env = { FAULTCASE_RUNNER: 'sandbox', FAULTCASE_RUNS: '1', FAULTCASE_JOBS: '1' };
    write(cwd, {
      'faultcase.yaml': `base-image: node@sha256:${'0'.repeat(64)}\n`,
      'ticket/sdk_version.txt': (text) => text.replace('20.20.2', process.versions.node),
      'ticket/error.log': (text) => text.replace('20.20.2', process.versions.node),
    });
    const [, { stdout }] = await runBlocks(read(cwd, 'README.md').replace('--runner auto', ''), { cwd, env });
    expect(stdout).toMatch(/^MINIMIZED .* in 2\d candidates.*found at +\.orders\[376\]\n +afresh +VERIFIED /s);
    const bodyOf = (bundle) => readJson(cwd, bundle, 'repro/fixture.json').routes[0].script[0].steps[0].respond.json;
    expect(bodyOf('small')).toEqual({ orders: [{ address: null }] });
    expect(bodyOf('bundle').orders).toHaveLength(500);
    expect(read(cwd, 'small/README.md')).toMatch(/^# .*\n\n\*\*Minimized\.\*\*/);

    // The case would bring all 500 back.
    const hasCase = (bundle) => [
      ...['case.yaml', 'analysis/compiled_case.json'].map((path) => existsSync(join(cwd, bundle, path))),
      read(cwd, bundle, 'README.md').includes('| `case.yaml` |'),
    ];
    expect([hasCase('bundle'), hasCase('small')]).toEqual([
      [true, true, true],
      [false, false, false],
    ]);
    const resumed = await faultcase(['run', '-o', 'small', '--resume'], { cwd, env });
    expect([resumed.exit, bodyOf('small')]).toEqual([0, { orders: [{ address: null }] }]);
  });
});

it('keeps a file that only the patched code needs, unless the failure alone is asked for', async () => {
  const files = { 'repro/app/later': '', 'repro/app/docs/a': '' };
  const bundle = write(await nodeBundle(LOCAL, { after: "fs.readFileSync('app/later')" }), files);
  const whole = await shrunk(bundle);
  expect([appOf(whole), whole.kept_for_verdict > 0]).toEqual([['later', 'state'], true]);
  expect((await faultcase(['report', whole.out, '--json'])).json).toMatchObject({
    stale: false,
    verdict: { result: 'VERIFIED' },
  });
  const bare = await shrunk(bundle, { reproOnly: true });
  expect([appOf(bare), readdirSync(join(bare.out, 'fix'))]).toEqual([['state'], ['verification.json']]);
});

it('shrinks a captured project from its archive', async () => {
  const project = folder({ ...CART, 'docs/guide.md': '# Guide\n' });
  const { out } = await capture(project, ['node', '--test'], ['--patch', patchOf(project, CART_FIX)]);
  const archive = `${freshPath()}.tar`;
  await faultcase(['pack', out, '-o', archive, '--no-image']);
  const result = await shrunk(archive, { jobs: 1 });
  expect(result.verdict).toMatchObject({ result: 'VERIFIED', oracle: 'asserted' });
  expect(appOf(result)).toEqual(['src/cart.js', expect.stringMatching(/test\.js$/)]);
});

it.each([
  [3, { before: 'process.exit(0)' }, 'did not show the failure'],
  [1, { after: 'process.exit(1)' }, 'FAILED_POST'],
])('exits %i and writes nothing for %j', async (exit, scenario, reason) => {
  const out = freshPath();
  const result = await faultcase(['minimize', await nodeBundle(LOCAL, scenario), '-o', out, '--runner', LOCAL]);
  expect([result.exit, result.stdout, existsSync(out)]).toEqual([exit, expect.stringContaining(reason), false]);
});

it('blames a malformed bundle, and refuses a classic one', async () => {
  const malformed = write(await nodeBundle(LOCAL), { 'bundle.json': editJson((manifest) => delete manifest.id) });
  expect(await shrunk(malformed)).toMatchObject({ outcome: 'not_verified', reason: expect.stringContaining('id') });
  await expect(shrunk(fixture('classic'))).rejects.toThrow('is a classic bundle, which cannot be shrunk');
});
