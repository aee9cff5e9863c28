import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { withoutUnrelated } from '../../src/signature/command/unrelated.ts';
import { faultcase, run } from '../support/cli.js';
import { editJson, folder, freshPath, PROJECT, readJson, write } from '../support/files.js';
import { repository } from '../support/git.js';
import { LOCAL, needing } from '../support/runners.js';
import { CART, CART_FIX, capture, PYTHON_CART, patchOf, quick, verdictOn } from './support.js';

const TEST = ['node', '--test'];
const FIXED = CART_FIX['src/cart.js'](CART['src/cart.js']);
const HEAD = "const assert = require('node:assert');\nconst { test } = require('node:test');\n";
const OFFLINE = "test('reaches the printer', () => assert.strictEqual('offline', 'online'));\n";
const DISCOUNT = "test('discounts', () => assert.strictEqual(total([{ price: 2, quantity: 1, off: 1 }]), 1));\n";
const TOTALS_ONLY = CART['test/cart.test.js'].replace(/^test\('counts'.*\n/m, '');
const withTest = (line) => ({ 'test/cart.test.js': CART['test/cart.test.js'] + line });
const resume = (out, ...flags) => run(['-o', out, '--resume', '--runner', LOCAL, '--runs', '1', ...flags]);

describe('a test that fails with the fix and without it', () => {
  it('is reported and does not decide, though it comes first, if it is in another file', async () => {
    const project = folder({ ...CART, 'test/a-printer.test.js': HEAD + OFFLINE });
    const { json, out } = await capture(project, TEST, ['--patch', patchOf(project, CART_FIX)]);
    expect(json.result, json.reason).toBe('VERIFIED');
    expect(json.guards.find(({ name }) => name === 'unrelated_tests').detail).toContain('"reaches the printer"');
    expect(json.post[0].tests).toEqual({ passed: 2, failed: 1, skipped: 0, failing: ['reaches the printer'] });
    expect(readJson(out, 'bundle.json').unrelated_tests).toEqual(['reaches the printer']);

    const breaksAnother = { 'src/cart.js': () => FIXED.replace('items.length', '0') };
    const failsOtherwise = { 'src/cart.js': (text) => text.replace('item.price', 'item.no.price') };
    for (const edits of [breaksAnother, failsOtherwise])
      expect((await verdictOn(out, edits)).result).toBe('FAILED_POST');
    write(out, { 'bundle.json': editJson((manifest) => manifest.unrelated_tests.push('totals')) });
    expect((await verdictOn(out, failsOtherwise)).reason).toMatch(/every test that failed .* is listed as unrelated/);
  });

  it('decides if only this machine had it failing before the patch, listed or not', async () => {
    const here = "test('prints', () => assert.ok(!process.env.PRINTER && require('../src/cart.js').count([1])));\n";
    const project = folder({ ...CART, 'test/cart.test.js': TOTALS_ONLY, 'test/printer.test.js': HEAD + here });
    const breaksIt = { 'src/cart.js': () => FIXED.replace('items.length', '0') };
    const flags = ['--patch', patchOf(project, breaksIt)];
    const { json, out } = await capture(project, TEST, flags, { env: { PRINTER: 'a4' } });
    expect([json.result, readJson(out, 'bundle.json').unrelated_tests]).toEqual(['FAILED_POST', undefined]);
    write(out, { 'bundle.json': editJson((manifest) => Object.assign(manifest, { unrelated_tests: ['prints'] })) });
    expect(await verdictOn(out, breaksIt)).toMatchObject({ result: 'FAILED_POST', failed: ['unrelated_tests'] });
  });

  it('does not excuse a crash of what the command runs next', async () => {
    const smoke = "function start() {\n  require('./src/cart.js').name.trim();\n}\nstart();\n";
    const named = { 'src/cart.js': `${CART['src/cart.js']}exports.name = 'cart';\n` };
    const project = folder({ ...CART, ...named, 'start.js': smoke, 'test/printer.test.js': HEAD + OFFLINE });
    const command = ['sh', '-c', 'node --test; tests=$?; node start.js && exit $tests'];
    const { json, out } = await capture(project, command, ['--patch', patchOf(project, CART_FIX)]);
    expect(json.result, json.reason).toBe('VERIFIED');
    expect((await verdictOn(out, { 'src/cart.js': FIXED })).result).toBe('FAILED_POST');
  });

  it('does not hide another where the runner names more failures than it counts', () => {
    const names = { passed: [], failed: ['group', 'group > offline', 'broken'], skipped: [] };
    expect(withoutUnrelated({ failed: 2, names, unloaded: [] }, ['group', 'group > offline']).failed).toBe(1);
  });

  it('gives way to a mended test whose failure has no frames', async () => {
    const bare = CART['test/cart.test.js'].replace('  assert.strictEqual(total', '  Error.stackTraceLimit = 0;\n$&');
    const project = folder({ ...CART, 'test/cart.test.js': bare, 'test/a-printer.test.js': HEAD + OFFLINE });
    const { json } = await capture(project, TEST, ['--patch', patchOf(project, CART_FIX)]);
    expect([json.result, json.pre[0].observed.frames], json.reason).toEqual(['VERIFIED', []]);
  });

  it('does not decide for a fix that comes later', async () => {
    const project = folder({ ...CART, 'test/printer.test.js': HEAD + OFFLINE });
    const { out } = await capture(project, TEST);
    expect((await resume(out, '--patch', patchOf(project, CART_FIX))).json.result).toBe('VERIFIED');
  });

  it('decides if it is beside the mended test, since the fix may be partial', async () => {
    const project = folder({ ...CART, ...withTest(DISCOUNT) });
    const args = ['capture', '-o', freshPath(), ...quick(), '--patch', patchOf(project, CART_FIX), '--', ...TEST];
    const { exit, stdout, stderr } = await faultcase(args, { cwd: project });
    expect([exit, stdout]).toEqual([1, expect.not.stringContaining('Try another fix')]);
    expect(stderr).toMatch(/fail with the fix and without it, .*"discounts".*"unrelated_tests"/);
  });

  it.each([
    ['does not decide if it failed before a commit added its own beside it', OFFLINE, OFFLINE, 'VERIFIED'],
    ['decides if the commit added it', '', DISCOUNT, 'FAILED_POST'],
  ])('%s', async (_, earlier, later, result) => {
    const project = repository(
      { ...CART, 'test/cart.test.js': HEAD + earlier },
      { 'src/cart.js': FIXED, ...withTest(later) },
    );
    expect((await capture(project, TEST, ['--fix-from', 'HEAD'])).json.result).toBe(result);
  });

  it('is passed over if it fails only on this machine', async () => {
    const here = "test('has no printer', () => assert.strictEqual(process.env.PRINTER, undefined));\n";
    const project = folder({ ...CART, 'test/a-printer.test.js': HEAD + here });
    const { json } = await capture(project, TEST, ['--patch', patchOf(project, CART_FIX)], { env: { PRINTER: 'a4' } });
    expect(json.result, json.reason).toBe('VERIFIED');
  });
});

describe('files that git ignores, and a script of the project writes', () => {
  const built = (scripts) => ({
    ...CART,
    '.gitignore': 'dist\n',
    'package.json': { scripts: { ...scripts, preinstall: 'exit 1' } },
    'test/cart.test.js': CART['test/cart.test.js'].replace('../src/', '../dist/'),
  });
  const COPY = 'mkdir -p dist && cp src/cart.js dist/';

  it('are made again in the bundle, before the patch and after it', async () => {
    const project = write(repository(built({ prepare: COPY })), { 'dist/cart.js': CART['src/cart.js'] });
    const { json } = await capture(project, TEST, ['--patch', patchOf(project, CART_FIX)]);
    expect(json.result, json.reason).toBe('VERIFIED');
  });

  it('are built for an earlier commit, whose failure is then the real one', async () => {
    const project = repository(built({ build: COPY }), { 'src/cart.js': FIXED });
    const { json } = await capture(project, TEST, ['--fix-from', 'HEAD']);
    expect([json.result, json.pre[0].observed.exception_type]).toEqual(['VERIFIED', 'AssertionError']);
  });
});

it('runs the command under no hidden folder, which globs and file servers would skip', async () => {
  const project = folder({ 'where.js': "throw new Error('hidden: ' + /\\/\\./.test(__dirname));\n" });
  const { json } = await capture(project, ['node', 'where.js']);
  expect([json.reproduced, json.pre[0].observed.message]).toEqual([true, 'hidden: false']);
});

it('takes the version module that installing a Python package writes, and no other ignored one', async () => {
  const project = repository({
    ...PYTHON_CART,
    '.gitignore': '_version.py\nlocal.py\n',
    'shop/__init__.py': 'from ._version import VERSION\n',
    'cart.py': `import shop\n${PYTHON_CART['cart.py']}`,
  });
  write(project, { 'shop/_version.py': 'VERSION = "1.2"\n', 'shop/local.py': 'NOTE = "mine"\n' });
  const { exit, out } = await capture(project, ['python3', '-m', 'unittest']);
  expect([exit, readdirSync(join(out, 'repro/app/shop'))]).toEqual([5, ['__init__.py', '_version.py']]);
});

it("runs a script in pnpm's workspaces as pnpm does: those that are chosen, each after what it needs", async () => {
  const member = (name, dependencies) => ({ name, dependencies, scripts: { build: `echo ${name} >> ../../order` } });
  const project = folder({
    'package.json': { private: true },
    'pnpm-workspace.yaml': 'packages: [packages/*]\n',
    'packages/app/package.json': member('app', { core: 'workspace:*' }),
    'packages/core/package.json': member('core'),
    'packages/docs/package.json': member('docs'),
    order: 'core\napp\ndocs\ncore\napp\ndocs\n',
    'check.js': "throw new Error('built ' + require('fs').readFileSync('order', 'utf8').split('\\n').join());\n",
  });
  const setup = ['rm order && pnpm -r build', 'pnpm --filter app... run build', 'pnpm -F=./packages/d* build'];
  const { json } = await capture(
    project,
    ['node', 'check.js'],
    setup.flatMap((line) => ['--setup', line]),
  );
  expect(json.reproduced, json.reason).toBe(true);
});

needing('docker', 'a command that needs more memory than a run has', () => {
  it('gets it', async () => {
    const code = 'function fill() {\n  return Buffer.alloc(1100 * 2 ** 20, 1).no.length;\n}\nfill();\n';
    const on = ['--runner', 'docker', '--runs', '1'];
    const { exit, out } = await capture(folder({ 'fill.js': code }), ['node', 'fill.js'], [], { on });
    expect([exit, readJson(out, 'bundle.json').limits]).toEqual([5, { memory_mb: 4096 }]);
  });
});

it('starts its stand-in for uv, though an installed package has a program of that name', () => {
  const libraries = folder({ 'bin/uv': '#!/bin/sh\nexit 9\n' });
  const venv = freshPath();
  const code = `import sys, pathlib, environment
environment.make_environment(*map(pathlib.Path, sys.argv[1:]), [])`;
  execFileSync('python3', ['-B', '-c', code, venv, libraries, '.'], { cwd: join(PROJECT, 'templates/python/command') });
  expect(execFileSync(join(venv, 'bin/uv'), ['run', 'echo', 'ran'], { encoding: 'utf8' })).toBe('ran\n');
});
