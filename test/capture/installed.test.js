import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { treeOf } from '../../src/bundle/tree.ts';
import { emptyPackage, readGraph } from '../../src/pipeline/capture/packages/installed/graph.ts';
import { layOut, seenFrom } from '../../src/pipeline/capture/packages/installed/layout.ts';
import { versionsOf } from '../../src/pipeline/capture/packages/node-versions.ts';
import { run } from '../support/cli.js';
import { folder, freshPath, readJson, write } from '../support/files.js';
import { commit, repository } from '../support/git.js';
import { holds } from '../support/property.js';
import { LOCAL } from '../support/runners.js';
import { capture, patchOf } from './support.js';

const npm = (cwd, ...args) => execFileSync('npm', [...args, '--no-audit', '--no-fund', '--silent'], { cwd });
const NAMES = ['a', 'b', 'c', 'd'];

it('gives each package the copies that it had, wherever it is put', () => {
  // A copy needs only later ones, so that there is no ring.
  const copies = fc.array(fc.record({ name: fc.constantFrom(...NAMES), needs: fc.array(fc.nat(), { maxLength: 4 }) }), {
    minLength: 2,
    maxLength: 10,
  });
  return holds(copies, (given) => {
    const all = given.map(() => emptyPackage());
    for (const [at, { needs }] of given.slice(0, -1).entries())
      for (const other of needs.map((n) => at + 1 + (n % (given.length - at - 1))))
        all[at].needs.set(given[other].name, all[other]);
    const placed = layOut(all[0]);
    expect(new Set(placed.map(({ location }) => location)).size).toBe(placed.length);
    for (const each of placed)
      for (const [name, wanted] of each.installed.needs) expect(seenFrom(each, name).installed).toBe(wanted);
  });
});

it("follows pnpm's links, and keeps one copy of a peer", () => {
  const store = (id, name = id.split('@')[0]) => `node_modules/.pnpm/${id}/node_modules/${name}`;
  const root = folder({
    [`${store('view@1')}/package.json`]: { name: 'view', version: '1.0.0' },
    [`${store('view@2')}/package.json`]: { name: 'view', version: '2.0.0' },
    [`${store('old@1')}/package.json`]: { name: 'old', version: '1.0.0', dependencies: { view: '1', hooks: '1' } },
    [`${store('hooks@1')}/package.json`]: { name: 'hooks', version: '1.0.0', peerDependencies: { view: '*' } },
  });
  for (const [path, id] of [
    ['node_modules/view', 'view@2'],
    ['node_modules/old', 'old@1'],
    [store('old@1', 'view'), 'view@1'],
    [store('old@1', 'hooks'), 'hooks@1'],
    [store('hooks@1', 'view'), 'view@1'],
  ]) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    symlinkSync(join(root, store(id)), join(root, path));
  }
  const { members } = readGraph(root, [{ folder: '', wants: { old: '1', view: '2' } }]);
  const places = layOut(members.get('')).map(({ location, installed }) => `${location} ${installed.manifest.version}`);
  expect(places.slice(1)).toEqual([
    'node_modules/old 1.0.0',
    'node_modules/view 2.0.0',
    'node_modules/old/node_modules/view 1.0.0',
    'node_modules/old/node_modules/hooks 1.0.0',
  ]);
});

it("carries an alias, a git package, a patched one, a script's output and each workspace's own version", async () => {
  const fork = repository({
    'package.json': { name: 'is-number', version: '7.0.0' },
    'index.js': 'exports.is = "fork";',
  });
  const ran = freshPath();
  const built = folder({
    'package.json': { name: 'made-by-a-script', version: '1.0.0', scripts: { postinstall: 'node make.js' } },
    'make.js': `const fs = require('fs');
fs.writeFileSync('index.js', 'exports.is = "built";');
fs.writeFileSync(${JSON.stringify(ran)}, '');`,
  });
  const project = repository({
    '.gitignore': 'node_modules\n',
    'package.json': {
      workspaces: ['packages/*'],
      dependencies: {
        duration: 'npm:ms@2.1.2',
        'is-number': `git+file://${fork}`,
        isarray: '2.0.5',
        self: 'file:.',
        'made-by-a-script': 'file:made-by-a-script-1.0.0.tgz',
      },
    },
    'packages/new/package.json': { name: 'new', version: '1.0.0', dependencies: { ms: '2.1.3' } },
    'packages/old/package.json': { name: 'old', version: '1.0.0', dependencies: { ms: '2.0.0' } },
    'packages/new/index.js': "exports.is = require('ms/package.json').version;",
    'packages/old/index.js': "exports.is = require('ms/package.json').version;",
    'list.js': `const names = ['is-number', 'isarray', 'made-by-a-script', 'new', 'old'];
exports.list = () => [require('duration/package.json').version, ...names.map((name) => require(name).is)].join();
`,
    'list.test.js': `require('node:test').test('lists', () => {
  require('node:assert').strictEqual(require('self/list.js').list(), '2.1.2 fork patched built 2.1.3 2.0.0');
});
`,
  });
  npm(built, 'pack', `--pack-destination=${project}`);
  npm(project, 'install', '--no-ignore-scripts');
  write(project, { 'node_modules/isarray/index.js': 'exports.is = "patched";' });
  write(dirname(ran), { out: null });
  commit(project);

  const fix = { 'list.js': (text) => text.replace('join()', "join(' ')") };
  const command = ['node', '--test', 'list.test.js'];
  const { json, stderr, out } = await capture(project, command, ['--patch', patchOf(project, fix)]);
  expect(json.result, json.reason).toBe('VERIFIED');
  expect(stderr).toMatch(/No registry has is-number@7.0.0, isarray@2.0.5(,| and) made-by-a-script@1.0.0 as installed/);
  expect(existsSync(ran)).toBe(false);

  // A later fix may add a package, and all of those stay.
  const more = {
    ...fix,
    'package.json': (text) => text.replace('"isarray"', '"is-even-array": "npm:isarray@1.0.0",\n    "isarray"'),
  };
  const resume = (edits) =>
    run(['-o', out, '--resume', '--runner', LOCAL, '--runs', '1', '--patch', patchOf(project, edits)]);
  expect(JSON.stringify((await resume(more)).json)).toMatch(/a pin may not put another package, isarray, in its place/);
  more['package.json'] = (text) => text.replace('"isarray"', '"wrappy": "1.0.2",\n    "isarray"');
  expect((await resume(more)).json).toMatchObject({ result: 'VERIFIED', patch_target: 'code_and_pin' });
});

it('packs no key of a linked folder, and stops at a credential in its code', async () => {
  const linked = folder({
    'package.json': { name: 'made-up-linked', version: '1.0.0' },
    'index.js': "exports.is = 'linked';",
    'deploy.txt': '-----BEGIN PRIVATE KEY-----\nfake\n-----END PRIVATE KEY-----\n',
  });
  const project = folder({
    'package.json': { dependencies: { 'made-up-linked': '1.0.0' } },
    'main.js': "throw new Error('it is ' + require('made-up-linked').is);\n",
  });
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(linked, join(project, 'node_modules/made-up-linked'));
  const { out } = await capture(project, ['node', 'main.js']);
  const listing = execFileSync('tar', ['tzf', join(out, 'repro/vendor/made-up-linked-1.0.0.tgz')], {
    encoding: 'utf8',
  });
  expect(listing.trim().split('\n').sort()).toEqual(['package/index.js', 'package/package.json']);
  write(linked, { 'try.js': "exports.key = 'sk_live_fake0Linked9Lm2Pw4Rt6Vb8q7Zx';\n" });
  const { json } = await capture(project, ['node', 'main.js']);
  expect(json.error.message).toContain('node_modules/made-up-linked/try.js:1');
});

it('takes an alias from the manifest where nothing is installed', async () => {
  const project = folder({
    'package.json': { dependencies: { duration: 'npm:ms@^2.1.3' } },
    'main.js': 'function wait() { return null.toFixed(); }\nwait();\n',
  });
  const { exit, out } = await capture(project, ['node', 'main.js']);
  expect([exit, readJson(out, 'repro/package.json').dependencies]).toEqual([5, { duration: 'npm:ms@2.1.3' }]);
});

it("overrides a peer's range only for a package that has no copy of its own", async () => {
  const wantsNew = { version: '1.0.0', peerDependencies: { view: '^2' } };
  const packages = {
    'node_modules/view': { version: '1.0.0' },
    'node_modules/forced': wantsNew,
    'node_modules/served': wantsNew,
    'node_modules/served/node_modules/view': { version: '2.0.0' },
  };
  const files = treeOf({ 'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }) });
  expect((await versionsOf(files, '')).peers).toEqual({ forced: { view: '1.0.0' } });
});

it('keeps two copies of one release apart where their files differ', async () => {
  const copy = (at, name, code, dependencies) => ({
    [`${at}/package.json`]: { name, version: '1.0.0', dependencies },
    [`${at}/index.js`]: code,
  });
  const project = folder({
    'package.json': { dependencies: { 'made-up-inner': '1.0.0', 'made-up-outer': '1.0.0' } },
    ...copy('node_modules/made-up-inner', 'made-up-inner', 'exports.is = "patched";'),
    ...copy('node_modules/made-up-outer', 'made-up-outer', 'exports.is = require("made-up-inner").is;', {
      'made-up-inner': '1.0.0',
    }),
    ...copy('node_modules/made-up-outer/node_modules/made-up-inner', 'made-up-inner', 'exports.is = "plain";'),
    'main.js': "throw new Error(require('made-up-inner').is + ' and ' + require('made-up-outer').is);\n",
  });
  const { json } = await capture(project, ['node', 'main.js']);
  expect([json.reproduced, json.pre[0].observed.message]).toEqual([true, 'patched and plain']);
});
