// A suite in a project whose code is not laid out as its bundles are.
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import YAML from 'yaml';
import { runPipeline } from '../../dist/index.js';
import { bugsOf } from '../../src/suite/bugs.ts';
import { CART, CART_FIX, capture, patchOf } from '../capture/support.js';
import { faultcase, NO_ENGINE, verify } from '../support/cli.js';
import { file, folder, freshPath, read, write } from '../support/files.js';
import { commit, gitIn, repository } from '../support/git.js';
import { LOCAL } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';
import { CASES, rows, suiteIn } from './support.js';

const LABEL = `export function label(order) {
  return order.customer.name;
}
`;
const MENDED = LABEL.replace('customer.name', "customer?.name ?? 'nobody'");
const ONCE = ['--runner', LOCAL, '--runs', '1'];
const under = (prefix, files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [prefix + path, text]));

let made;
/** Its one file is `label.js`, which our caller starts. */
function labelBundle() {
  const input = ticket({
    'label.js': LABEL,
    'case.yaml': { call: 'label({ id: 7 })', expect: { returns: 'nobody' } },
    'error.log': trace("TypeError: Cannot read properties of undefined (reading 'name')", 'label label.js:2'),
  });
  const patch = patchOf(input, { 'label.js': MENDED });
  made ??= runPipeline([input], { out: freshPath(), runner: LOCAL, runs: 1, patch }).then(({ out }) => out);
  return made;
}

test("the generated job, unedited, guards a ticket's case in src/ and a captured one in another folder", async () => {
  const root = repository({
    'package.json': { name: 'shop', type: 'module' },
    'src/label.js': MENDED,
    ...under('services/cart/', CART),
  });
  const cart = join(root, 'services/cart');
  const { out } = await capture(cart, ['node', '--test'], ['--patch', patchOf(cart, CART_FIX)]);
  const suite = suiteIn(root);
  const added = [await suite('add', await labelBundle(), '--id', 'label'), await suite('add', out, '--id', 'total')];
  expect(added.map(({ json }) => json.source)).toEqual(['src', 'services/cart']);
  await faultcase(['init', '--ci', 'github'], { cwd: root });
  commit(root, under('services/cart/', CART_FIX));

  const clone = freshPath();
  gitIn(root, 'clone', '--quiet', '.', clone);
  const { steps } = YAML.parse(read(clone, '.github/workflows/faultcase.yml')).jobs.suite;
  const [install, check] = steps.flatMap(({ run }) => run ?? []);
  const runner = { RUNNER_TEMP: folder(), GITHUB_PATH: file('path', ''), GITHUB_STEP_SUMMARY: file('summary', '') };
  const step = (script) =>
    execa('bash', ['-e', '-c', script], {
      cwd: clone,
      reject: false,
      all: true,
      env: {
        ...{ ...runner, ...NO_ENGINE, FAULTCASE_RUNNER: LOCAL, FAULTCASE_RUNS: '1' },
        PATH: `${read(runner.GITHUB_PATH).trim()}:${process.env.PATH}`,
      },
    });
  expect((await step(install)).exitCode).toBe(0);
  expect(await step(check)).toMatchObject({ exitCode: 0, all: expect.stringContaining('2 passed') });

  write(clone, { 'src/label.js': LABEL, 'services/cart/src/cart.js': CART['src/cart.js'] });
  const { exitCode, stdout } = await step(check);
  expect([exitCode, stdout.match(/✗ \w+ +\(reopened\)\n +The bug is back/g)?.length]).toEqual([1, 2]);
});

test('a case keeps to its folder, and its code may import from outside that', async () => {
  const importing = (code) => `import { NOBODY } from '../lib/names.js';\n${code.replace("'nobody'", 'NOBODY')}`;
  const root = repository({
    'package.json': { type: 'module' },
    'label.js': 'export const other = 1;\n',
    'src/label.js': importing(MENDED),
    'lib/names.js': "export const NOBODY = 'nobody';\n",
  });
  const suite = suiteIn(root);
  await suite('add', await labelBundle(), '--id', 'label');
  const check = async (source = '.') => (await suite('check', '--source', source)).json;
  expect(rows(await check())).toEqual(['label: passed fixed']);
  write(root, { 'src/label.js': importing(LABEL), 'legacy/label.js': MENDED });
  expect((await check()).cases[0].bug).toBe('present');
  expect((await verify([`${CASES}/label`, ...ONCE, '--source', '.'], { cwd: root })).json.result).toBe('FAILED_POST');
  write(root, { 'src/label.js': MENDED });
  expect((await check('src')).result).toBe('PASSED');

  // Neither a file of the same name nor a copy stands in for it.
  write(root, { src: null });
  expect((await check()).error.message).toBe('--source . has no src/label.js, which the scenario runs.');
  const move = async (to) => (await suite('add', `${CASES}/label`, '--source', to)).json;
  expect((await move('lib')).error.message).toBe('--source lib has no label.js, which the scenario runs.');
  expect(await move('legacy')).toMatchObject({ outcome: 'replaced', source: 'legacy' });
});

test('a bundle that remembers no folder is found by its code, and never guessed', async () => {
  const bundle = await labelBundle();
  const on = async (files) =>
    (await verify([bundle, ...ONCE, '--source', folder({ 'package.json': { type: 'module' }, ...files })])).json;
  const ticketCopy = { 'ticket/label.js': LABEL, 'ticket/error.log': '' };
  expect((await on({ 'src/label.js': MENDED, 'ui/label.js': 'other();\n', ...ticketCopy })).result).toBe('VERIFIED');
  expect((await on({ 'src/label.js': LABEL, 'old/label.js': MENDED })).error.message).toMatch(/may be in old or src/);
  expect((await on({ 'src/label.js': LABEL, 'label.js': 'other();\n' })).error.message).toMatch(/may be in \. or src/);
});

test('cases are one bug where the same frame threw the same error, whoever called it', () => {
  const thrown = (id, message_regex, ...top_frames) => ({
    id,
    record: { signature: { comparator_version: 3, exception_type: 'TypeError', message_regex, top_frames } },
  });
  const bugs = bugsOf([
    thrown('a', 'no id', ['app/orders', 'load'], ['sdk/index', 'parse']),
    thrown('b', 'no id', ['app/stock', 'count'], ['sdk/index', 'parse']),
    thrown('c', 'no id', ['app/stock', 'count']),
    thrown('d', 'no name', ['app/orders', 'load'], ['sdk/index', 'parse']),
  ]);
  expect([...bugs.values()].map(({ group }) => group)).toEqual(['a', 'a', 'c', 'd']);
});

test('cases are two bugs where one function of the app fails on two fields', () => {
  const failing = (id, expression) => {
    const site = { file: 'label.js', frames: [{ name: 'label', line: 2 }], expression };
    const common = { exception_type: 'TypeError', message_regex: 'of null', top_frames: [['app/label', 'label']] };
    return { id, record: { signature: { comparator_version: 4, ...common, site } } };
  };
  const bugs = bugsOf([
    failing('a', 'order.buyer.name'),
    failing('b', 'order.seller.name'),
    failing('c', 'order.buyer.name'),
  ]);
  expect([...bugs.values()].map(({ group }) => group)).toEqual(['a', 'b', 'a']);
});
