import { readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { faultcase } from '../support/cli.js';
import { folder, write } from '../support/files.js';
import { git, NODE_TEST, prove, repository, tests } from './support.js';

const BUGGY = 'exports.add = (a, b) => a - b;';
const RIGHT = 'exports.add = (a, b) => a + b;';
const ADDS = "assert.equal(require('./sum').add(1, 2), 3)";
const OLD = { 'sum.js': BUGGY, 'sum.test.js': tests({ loads: "require('./sum')" }) };
const FIX = { 'sum.js': RIGHT, 'new.test.js': tests({ adds: ADDS }) };
const red = (cwd, command, options) => prove(cwd, ['--red', 'HEAD'], command, options);
const snapshot = (root) =>
  readdirSync(root, { recursive: true }).map((path) => `${path} ${statSync(join(root, path)).mtimeMs}`);

describe.concurrent('--red', () => {
  test('proves a test that needs the change, and touches neither the tree nor git', async () => {
    const root = repository(OLD, FIX);
    git(root, 'add', 'sum.js');
    const [before, TMPDIR] = [snapshot(root), folder()];
    const { exit, json } = await red(root, [...NODE_TEST, join(root, 'new.test.js')], { env: { TMPDIR } });
    expect([exit, json.reason]).toEqual([0, '1 test ran and passed. With the code of HEAD, 1 of them failed.']);
    expect(json.red).toMatchObject({ commit: git(root, 'rev-parse', 'HEAD'), failed: 1, caught: ['adds'], fixed: [] });
    expect([snapshot(root), readdirSync(TMPDIR)]).toEqual([before, []]);
  });

  test('does not take a flaky test for one that needs the change', async () => {
    const count = JSON.stringify(join(folder(), 'count'));
    const second = `const fs = require('fs'); fs.appendFileSync(${count}, 'x'); assert(fs.statSync(${count}).size !== 2)`;
    const { json } = await red(repository(OLD, { 'sum.js': RIGHT, 'new.test.js': tests({ races: second }) }));
    expect([json.proven, json.reason]).toEqual([
      false,
      expect.stringContaining('races failed in only one of two runs'),
    ]);
  });

  test('proves the mending of a test that was already failing', async () => {
    const { json } = await red(repository({ ...OLD, 'sum.test.js': tests({ adds: ADDS }) }, { 'sum.js': RIGHT }));
    expect(json).toMatchObject({ proven: true, red: { caught: [], fixed: ['adds'] } });
  });

  test("uses installed packages, the old code of a workspace, and today's test script", async () => {
    const root = repository(
      { 'package.json': {}, 'packages/sum/index.js': BUGGY },
      {
        'package.json': { scripts: { test: 'node --test' } },
        'node_modules/three/index.js': 'module.exports = 3;',
        'node_modules/@shop/.keep': '',
        'packages/sum/index.js': RIGHT,
        'new.test.js': tests({ adds: "assert.equal(require('@shop/sum').add(1, 2), require('three'))" }),
      },
    );
    symlinkSync('../../packages/sum', join(root, 'node_modules/@shop/sum'));
    expect((await red(root, ['npm', 'test'])).json).toMatchObject({ proven: true, red: { caught: ['adds'] } });
  });

  test('tells failures that were already there from new ones', async () => {
    const suite = tests({ old: 'assert.fail()', subtracts: "assert.equal(require('./sum').add(3, 2), 1)" });
    const cwd = repository({ ...OLD, 'sum.test.js': suite }, { 'sum.js': RIGHT });
    expect(await faultcase(['prove', '--red', 'HEAD', '--', ...NODE_TEST], { cwd })).toMatchObject({
      exit: 1,
      stdout: expect.stringMatching(
        /NOT PROVEN.*\n.*\n.*\n {2}already failing {2}old\n {2}newly failing {4}subtracts$/,
      ),
    });
  });

  test('calls no failure new where the old tests could not run', async () => {
    const suite = `require('./dist/a'); ${tests({ old: 'assert.fail()' })}`;
    const cwd = repository(
      { ...OLD, '.gitignore': 'dist', 'sum.test.js': suite },
      { 'sum.js': RIGHT, 'dist/a.js': '' },
    );
    expect((await red(cwd)).json.red).toMatchObject({ newly_failing: [], unknown_before: ['old'] });
  });

  test("keeps the old code's build out of a shared Cargo folder", async () => {
    const build =
      "const at = process.env.CARGO_TARGET_DIR; require('fs').mkdirSync(at + '/' + require('./sum').add(1, 2), { recursive: true })";
    const env = { CARGO_TARGET_DIR: folder() };
    const root = repository(OLD, { ...FIX, 'build.test.js': tests({ builds: build }) });
    expect([(await red(root, NODE_TEST, { env })).exit, readdirSync(env.CARGO_TARGET_DIR)]).toEqual([0, ['3']]);
  });

  test.each([
    ['a test that passes either way', OLD, { ...FIX, 'new.test.js': tests({ adds: '' }) }, 'the command passes too'],
    ['no change', OLD, {}, 'Nothing differs from HEAD'],
    [
      'an idle test beside an old failure',
      { ...OLD, 'sum.test.js': tests({ adds: ADDS }) },
      { ...FIX, 'new.test.js': tests({ idles: '' }) },
      'The only failures were already there',
    ],
    [
      'a test that the change makes skip itself',
      OLD,
      { ...FIX, 'new.test.js': tests({ adds: "require('./sum').add(1, 2) === 3 ? t.skip() : assert.fail()" }) },
      'none of them is seen to pass now',
    ],
    [
      'a test file that cannot load',
      OLD,
      { 'more.js': '', 'new.test.js': `require('./more'); ${tests({ idles: '' })}` },
      'new.test.js could not be loaded',
    ],
    [
      'a package that only the old code needs',
      { ...OLD, 'sum.js': `require('not-installed'); ${RIGHT}` },
      FIX,
      "something was missing (Cannot find module 'not-installed')",
    ],
    [
      'a test that fails in any copy',
      { ...OLD, '.gitignore': 'dist' },
      { 'sum.js': RIGHT, 'dist/a': '', 'new.test.js': tests({ built: "assert(require('fs').existsSync('dist/a'))" }) },
      "Today's code does not pass in a scratch copy either",
    ],
  ])('takes %s for no proof', async (_, committed, change, words) => {
    expect(await red(repository(committed, change))).toMatchObject({
      exit: 1,
      json: { exit_code: 0, reason: expect.stringContaining(words) },
    });
  });

  test('finds the old failures where the command names a new file too', async () => {
    const change = { ...FIX, 'new.test.js': tests({ idles: '' }) };
    const root = repository({ ...OLD, 'sum.test.js': tests({ adds: ADDS }) }, change);
    const { json } = await red(root, [...NODE_TEST, 'sum.test.js', 'new.test.js']);
    expect(json).toMatchObject({ proven: false, red: { caught: [], fixed: ['adds'] } });
  });

  test('runs in the same folder of the copy, and takes a program that the old code lacks for no proof', async () => {
    const root = write(repository({ 'api/sum.js': BUGGY }), {
      'api/sum.js': RIGHT,
      'api/a.test.js': FIX['new.test.js'],
    });
    symlinkSync(process.execPath, join(root, 'api/run'));
    expect((await red(join(root, 'api'))).exit).toBe(0);
    expect((await red(join(root, 'api'), ['./run', '--test'])).json.reason).toContain('./run could not be started');
  });

  test('refuses a name that is no commit before it runs anything', async () => {
    expect(await prove(repository(OLD), ['--red', 'nowhere'])).toMatchObject({
      exit: 2,
      stderr: '',
      json: { error: { message: '--red nowhere names no commit in this repository.' } },
    });
  });
});
