import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fileAt } from '../../src/bundle/tree.ts';
import { cachedWheels } from '../../src/ecosystem/python/wheel-cache.ts';
import { runPipeline } from '../../src/index.ts';
import { makeWheels, PYTHON, traceback, useIndex } from '../python/support.js';
import { file, folder, freshPath, read, readJson } from '../support/files.js';
import { LOCAL, needing } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';
import { npmArchive, useRegistry } from './evidence-support.js';

const run = (input, options) => runPipeline([input], { out: freshPath(), runner: LOCAL, runs: 1, ...options });

const STATED = 'expect: { prints: [hello] }\n';

describe('--with, for Node', () => {
  const wire = (body) => ({ files: { 'index.js': `exports.send = (text) => { ${body} };` } });
  const registry = useRegistry([
    ['wire', '1.0.0', '2023-01-01', {}, wire("throw new Error('the wire is cut')")],
    ['wire', '1.1.0', '2024-01-01', {}, wire('return text')],
  ]);
  const input = () =>
    ticket({
      'app.js': "console.log(require('@acme/sdk').send('hello'));\n",
      'case.yaml': STATED,
      'date.md': 'Date: 2023-06-01\n\nIt broke.\n',
      'package.json': { dependencies: { '@acme/sdk': 'file:../sdk' } },
      'error.log': trace('Error: the wire is cut', 'send node_modules/wire/index.js:1', 'app.js:1'),
    });

  it('vendors an archive that no registry has, runs none of its scripts, and keeps it through a pin', async () => {
    const marker = freshPath();
    const scripts = Object.fromEntries(
      ['preinstall', 'postinstall', 'prepare', 'prepack'].map((name) => [name, `touch ${marker}`]),
    );
    const manifest = { name: '@acme/sdk', version: '0.3.0-beta.1', dependencies: { wire: '^1.0.0' }, scripts };
    const archive = await npmArchive(manifest, { 'index.js': "module.exports = require('wire');" });
    const { out, verdict } = await run(input(), {
      with: [file('my build.tgz', archive)],
      patch: file('package.json', { dependencies: { wire: '1.1.0' } }),
    });
    expect(verdict).toMatchObject({ result: 'VERIFIED', patch_target: 'dependency_pin' });
    expect(readFileSync(join(out, 'repro/vendor/acme+sdk-0.3.0-beta.1.tgz'))).toEqual(archive);
    expect(readJson(out, 'repro/package.json').dependencies).toEqual({ '@acme/sdk': '0.3.0-beta.1', wire: '1.0.0' });
    expect(read(out, 'analysis/likely_root_causes.md')).toContain('was named with --with, and is my build.tgz');
    expect(readJson(out, 'bundle.json').private_packages).toBeUndefined();
    expect([existsSync(marker), registry.asked.includes('@acme/sdk')]).toEqual([false, false]);
  });

  it("takes a registry's version in place of the stated one", async () => {
    const files = {
      'app.js': "require('wire').send('hello');\n",
      'versions.txt': 'wire@1.1.0\n',
      'error.log': trace('Error: the wire is cut', 'send node_modules/wire/index.js:1', 'app.js:1'),
    };
    const { out, verdict } = await run(ticket(files), { with: ['wire@1.0.0'], reproOnly: true });
    expect(verdict.result).toBe('VERIFIED_REPRO_ONLY');
    expect(readJson(out, 'analysis/evidence.json').inferred).toContainEqual(expect.stringContaining('state 1.1.0'));
  });

  it.each([
    [['wire'], 'expected ./sdk.tgz, ./sdk.whl, or PKG@VERSION with an exact version'],
    [['wire@^1.0.0'], 'with an exact version'],
    [['wire@1.0.0', 'wire@1.1.0'], '--with names two builds of wire.'],
    [['nowhere.tgz'], '--with nowhere.tgz does not exist.'],
    [[folder()], 'is a folder, not a file'],
    [[file('sdk.tgz', 'text')], 'sdk.tgz is not an npm archive'],
  ])('refuses %j', (specs, message) =>
    expect(run(input(), { with: specs })).rejects.toMatchObject({
      kind: 'usage',
      message: expect.stringContaining(message),
    }),
  );
});

needing('python', '--with, for Python', () => {
  const sdk = { name: 'acme-sdk', version: '1.0' };
  const index = useIndex([
    { ...sdk, files: { 'acme.py': 'def send(text): pass' } },
    { name: 'wire', version: '1.0' },
    { name: 'extra', version: '1.0', files: { 'extra.py': "TEXT = 'hello'" } },
  ]);
  const code = "import acme\nprint(acme.send(''))\n";
  const input = () =>
    folder({
      'ticket.md': `It breaks on Python ${PYTHON.version}.\n`,
      'app.py': code,
      'case.yaml': STATED,
      'error.log': traceback('ValueError: nothing to send', 'app.py:2 <module>', '/acme.py:2 send'),
    });
  const wheelOf = async (description) => {
    const wheels = await makeWheels([description]);
    return join(wheels, readdirSync(wheels)[0]);
  };

  it("takes the wheel by what it installs, before the index's of that version, and does not cache it", async () => {
    const files = {
      'acme.py': "def send(text):\n    if not text: raise ValueError('nothing to send')\n    return text",
    };
    const wheel = await wheelOf({ ...sdk, files, requires: ['wire'] });
    const { out, verdict } = await run(input(), {
      with: [wheel],
      patch: file('app.py', `import extra\n${code.replace("''", 'extra.TEXT')}`),
    });
    expect(verdict).toMatchObject({ result: 'VERIFIED', patch_target: 'code_and_pin' });
    expect(read(out, 'repro/requirements.lock')).toMatch(/^acme-sdk==1.0 \\\n +--hash=sha256:.*^wire==1.0/ms);
    expect(index.asked.filter((name) => name.startsWith('acme'))).toEqual([]);
    const cached = [...(await cachedWheels()).values()].map((each) => each.sha256);
    expect(cached).not.toContain((await fileAt(wheel)).sha256);
  });

  it('says why a wheel cannot be used', async () => {
    const mislabelled = await wheelOf({ ...sdk, holds: ['other', '2.0'] });
    await expect(run(input(), { with: [mislabelled] })).rejects.toThrow('holds other 2.0, not acme-sdk 1.0');
    await expect(run(input(), { with: [file('sdk.tar.gz', 'x')] })).rejects.toThrow('is not a wheel');
    const windows = await wheelOf({ ...sdk, files: { 'acme.py': '' }, tag: 'py3-none-win_amd64' });
    await expect(run(input(), { with: [windows] })).rejects.toThrow(/win_amd64.whl is not for Python 3.\d+ on linux/);
  });
});
