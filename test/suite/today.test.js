// The scenarios against today's code and packages.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runPipeline } from '../../dist/index.js';
import { CART, CART_FIX, capture, patchOf, quick } from '../capture/support.js';
import { npmArchive, useRegistry } from '../pipeline/evidence-support.js';
import { makeWheels, PYTHON, traceback, useIndex } from '../python/support.js';
import { faultcase, verify } from '../support/cli.js';
import { file, folder, freshPath, read, write } from '../support/files.js';
import { commit, repository } from '../support/git.js';
import { LOCAL, needing, onBothRunners } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';
import { baseFor } from '../support/tiny-bundles.js';
import { rows, suiteIn } from './support.js';

const ONCE = ['--runner', LOCAL, '--runs', '1'];
const bundleOf = async (input, options) =>
  (await runPipeline([input], { out: freshPath(), runner: LOCAL, runs: 1, ...options })).out;

onBothRunners('--source', (runner) => {
  test('goes red when a fixed bug is put back, and shows the case as reopened', async () => {
    const root = repository(CART);
    const on = runner === 'docker' ? ['--runs', '1', '--base-image', await baseFor(runner)] : quick();
    const { out } = await capture(root, ['npm', 'test'], ['--patch', patchOf(root, CART_FIX)], { on });
    const suite = suiteIn(root, { FAULTCASE_RUNNER: runner, FAULTCASE_RUNS: '1' });
    await suite('add', out, '--id', 'total');
    commit(root, { ...CART_FIX, 'test/later.test.js': "throw new Error('needs a database');" });
    const check = async () => {
      const { exit, json } = await suite('check', '--source', '.');
      return [exit, ...rows(json)];
    };
    expect(await check()).toEqual([0, 'total: passed fixed']);

    // The tree's own test no longer notices, and the code has moved.
    const moved = { 'src/cart.js': "module.exports = require('./sum.js');\n", 'src/sum.js': CART['src/cart.js'] };
    write(root, { ...moved, 'test/cart.test.js': '' });
    const { exit, stdout } = await suite.text('check', '--source', '.');
    expect([exit, stdout]).toEqual([
      1,
      expect.stringMatching(/✗ total {2}\(reopened\)\n +The bug is back[\s\S]*expected It passes/),
    ]);
    expect((await suite('list')).json.cases[0].state).toBe('reopened');
    if (runner === 'docker') return;
    const next = /next +faultcase (.*)/.exec(stdout)[1].split(' ');
    expect(await faultcase(next, { cwd: root })).toMatchObject({ exit: 1, stdout: expect.stringContaining('2 !== 6') });

    write(root, { 'src/sum.js': 'syntax error(' });
    expect(await check()).toEqual([1, 'total: failed reopened']);
    write(root, { 'src/sum.js': CART_FIX['src/cart.js'](CART['src/cart.js']) });
    expect(await check()).toEqual([0, 'total: passed fixed']);
    expect((await suite('show', 'total')).json.history.map(({ bug }) => bug)).toEqual(['absent', 'present', 'absent']);
  });
});

describe('with a registry', () => {
  const wire = (body) => ({ files: { 'index.js': `exports.send = (text, spare) => { ${body} };` } });
  const [CUT, WHOLE] = ["if (spare) return text; throw new Error('the wire is cut')", 'return text'];
  const registry = useRegistry([
    ['wire', '1.0.0', '2023-01-01', {}, wire(CUT)],
    ['wire', '1.1.0', '2024-01-01', {}, wire(WHOLE)],
    ['wire', '2.0.0', '2025-01-01', {}, wire(WHOLE)],
    ['sdk', '1.0.0', '2023-01-01', { wire: '1.0.0' }, { files: { 'index.js': "module.exports = require('wire');" } }],
  ]);
  const codeFor = (name) => `console.log(require('${name}').send('hello'));\n`;
  const ticketFor = (name) =>
    ticket({
      'app.js': codeFor(name),
      'versions.txt': `${name}@1.0.0\n`,
      'case.yaml': { expect: { prints: ['hello'] } },
      'error.log': trace('Error: the wire is cut', 'send node_modules/wire/index.js:1', 'app.js:1'),
    });
  const pin = file('package.json', { dependencies: { wire: '1.1.0' } });

  test('--with swaps a build in over any pin, also beneath another package', async () => {
    const suite = suiteIn(folder());
    await suite('add', await bundleOf(ticketFor('wire'), { patch: pin }), '--id', 'direct');
    await suite('add', await bundleOf(ticketFor('sdk'), { reproOnly: true }), '--id', 'beneath');
    const old = await suite('check', '--with', 'wire@1.0.0', '-o', 'old.json');
    expect([old.exit, ...rows(old.json)]).toEqual([1, 'beneath: passed open', 'direct: failed reopened']);

    const now = await suite('check', '--with', 'wire@2.0.0', '--baseline', 'old.json');
    expect([now.exit, ...rows(now.json)]).toEqual([
      1,
      'beneath: failed fixed newly_failing',
      'direct: passed fixed fixed',
    ]);
    expect(now.json.cases[0].next).toBe('faultcase suite expect beneath unpatched');
    const effects = ({ json }) =>
      json.bugs.map(({ failure, cases }) => [failure, ...cases.map(({ id, effect }) => `${id} ${effect}`)]);
    expect([effects(old), effects(now)]).toEqual([
      [['Error: the wire is cut', 'direct brought_back', 'beneath still_open']],
      [['Error: the wire is cut', 'beneath fixed', 'direct still_fixed']],
    ]);
    await suite('expect', 'beneath', 'unpatched');

    // A candidate may still carry the version of the release before it.
    const candidate = async (version, body) =>
      file('rc.tgz', await npmArchive({ name: 'wire', version }, wire(body).files));
    const good = await suite('check', '--with', await candidate('1.0.0', WHOLE));
    expect([good.exit, good.json.on, good.json.counts.passed]).toEqual([0, 'rc.tgz', 2]);
    const bad = await suite('check', '--with', await candidate('1.1.0', CUT), '--no-write');
    expect(rows(bad.json)).toEqual(['beneath: failed reopened', 'direct: failed reopened']);
    expect((await suite('list')).json.cases.map(({ state }) => state)).toEqual(['fixed', 'fixed']);
    const absent = await suite('check', 'direct', '--with', 'wire@9.0.0');
    expect([absent.exit, absent.json.error.message]).toEqual([
      2,
      expect.stringMatching(/wire@9.0.0 cannot be installed/),
    ]);
  });

  test("says by bug whether a build ends the need for a customer's own patch", async () => {
    const root = folder({ 'package.json': { name: 'wire' }, 'examples/app.js': codeFor('wire') });
    const suite = suiteIn(root);
    const around = patchOf(folder({ 'app.js': codeFor('wire') }), {
      'app.js': (code) => code.replace("'hello'", "'hello', true"),
    });
    const added = await suite('add', await bundleOf(ticketFor('wire'), { patch: around }), '--id', 'acme');
    expect([added.json.expect, added.json.source]).toEqual(['patched', undefined]);
    const { stdout } = await suite.text('check', '--with', 'wire@1.0.0', '--source', '.');
    expect(stdout).toContain('By bug\n  Error: the wire is cut\n    still needs its patch: acme\n');
    await suite('check', '--with', 'wire@2.0.0', '--markdown', 'rc.md', '-o', 'rc.json');
    expect(read(root, 'rc.md')).toContain('- `Error: the wire is cut`\n  - fixed: `acme`\n');
    expect((await suite('merge', 'rc.json')).json.bugs[0].cases).toEqual([{ id: 'acme', effect: 'fixed' }]);
    await faultcase(['report', 'rc.json', '--html', 'rc.html'], { cwd: root });
    expect(read(root, 'rc.html')).toMatch(/By bug.*the wire is cut.*fixed.*acme/);
    // The project makes the package, and holds none of its customers' code.
    expect((await suite('check', '--source', '.')).json.cases).toMatchObject([
      { status: 'skipped', reason: expect.stringContaining("a customer's") },
    ]);
  });

  test("--source takes the tree's own versions, and downloads nothing where they are the bundle's", async () => {
    const bundle = await bundleOf(ticketFor('wire'), { patch: pin });
    const saved = read(bundle, 'fix/verification.json');
    const tree = (version) =>
      folder({ 'app.js': codeFor('wire'), 'package.json': { dependencies: { wire: version } } });
    const on = async (source, ...flags) => (await verify([bundle, ...ONCE, '--source', source, ...flags])).json;
    expect(await on(tree('1.0.0'))).toMatchObject({ result: 'FAILED_POST', in_place: 'the working tree' });
    expect((await on(tree('1.0.0'), '--with', 'wire@2.0.0')).result).toBe('VERIFIED');
    registry.asked.length = 0;
    expect([(await on(tree('1.1.0'))).result, registry.asked]).toEqual(['VERIFIED', []]);
    expect((await on(folder({ 'other.js': '' }))).error).toMatchObject({
      kind: 'usage',
      message: expect.stringMatching(/has no app.js/),
      hint: expect.stringContaining('test your package with --with'),
    });
    const hiding = folder({ 'app.js': `try { ${codeFor('wire')} } catch {}\n` });
    expect(await on(hiding, '--no-patch')).toMatchObject({
      result: 'FAILED_POST',
      reason: expect.stringContaining('did not print "hello"'),
    });
    expect(read(bundle, 'fix/verification.json')).toBe(saved);
  });
});

needing('python', 'for Python', () => {
  const sdk = (version, body) => ({
    name: 'acme-sdk',
    version,
    files: { 'acme_sdk.py': `def send(text):\n    ${body}` },
  });
  const [BROKEN, WHOLE] = ["raise ValueError('nothing to send')", 'return text'];
  useIndex([sdk('1.0', BROKEN), sdk('1.1', WHOLE)]);

  test('a wheel, a release and a working tree take the place of the pin', async () => {
    const code = "import acme_sdk\nprint(acme_sdk.send('a'))\n";
    const input = folder({
      'ticket.md': `It breaks on Python ${PYTHON.version}.\n`,
      'requirements.txt': 'acme-sdk==1.0\n',
      'app.py': code,
      'case.yaml': { expect: { prints: ['a'] } },
      'error.log': traceback('ValueError: nothing to send', 'app.py:2 <module>', '/acme_sdk.py:2 send'),
    });
    const bundle = await bundleOf(input, { reproOnly: true });
    const wheels = await makeWheels([sdk('1.0', WHOLE)]);
    const on = async (...flags) => (await verify([bundle, ...ONCE, ...flags])).json.result;
    expect(await on('--with', join(wheels, readdirSync(wheels)[0]))).toBe('VERIFIED');
    expect(await on('--with', 'acme_sdk==1.0')).toBe('FAILED_POST');
    expect(await on('--source', folder({ 'app.py': code, 'requirements.txt': 'acme-sdk==1.1\n' }))).toBe('VERIFIED');

    // It is a part of a package now, and the versions are stated at the top.
    const project = folder({
      'requirements.txt': 'acme-sdk==1.1\n',
      'src/shop/app.py': `from .texts import A\nimport shop.texts\n${code}`,
      'src/shop/texts.py': 'A = 1\n',
    });
    const suite = suiteIn(project);
    expect((await suite('add', bundle, '--expect', 'open')).json.source).toBe('src/shop');
    expect((await suite('check', '--source', '.')).json.cases[0].bug).toBe('absent');
    const { bugs } = (await suite('check', '--with', join(wheels, readdirSync(wheels)[0]))).json;
    expect(bugs).toMatchObject([{ failure: 'ValueError: nothing to send', cases: [{ effect: 'fixed' }] }]);
  });
});
