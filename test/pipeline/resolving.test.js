import { existsSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readText } from '../../src/bundle/tree.ts';
import { providerOf } from '../../src/ecosystem/providers.ts';
import { lockDependencies } from '../../src/pipeline/ticket/draft/dependencies.ts';
import { Ledger } from '../../src/pipeline/ticket/draft/facts.ts';
import { PYTHON, traceback, useIndex } from '../python/support.js';
import { freshPath } from '../support/files.js';
import { needing } from '../support/runners.js';
import { trace } from '../support/tickets.js';
import { evidenceOf, useRegistry } from './evidence-support.js';

async function locking(files, { builds = [], runtime = '3.12.4', runner } = {}) {
  const evidence = await evidenceOf({ 'error.log': 'TypeError: the order is lost\n', ...files });
  const [ledger, notices] = [new Ledger(), []];
  const options = { runner, onProgress: ({ kind, message }) => kind === 'notice' && notices.push(message) };
  evidence.builds = builds;
  const app = { files: evidence.sources.map((source) => ({ source, program: source.program })) };
  const result = await lockDependencies(evidence, app, runtime, ledger, options);
  const packages = await evidence.authoring.lockedPackages(result.locked);
  const list = (releases) => releases.map(({ name, version }) => `${name} ${version}`).sort();
  const direct = list(packages.filter(({ isDirect }) => isDirect));
  return { ...result, ...ledger, notices, packages, direct, releases: list(packages) };
}

describe('npm packages', () => {
  const registry = useRegistry([
    ['shop', '1.0.0', '2023-01-01', { wire: '^1.0.0' }],
    ['shop', '1.1.0', '2024-01-01', { wire: '^1.0.0' }],
    ['shop', '1.2.0', '2025-01-01', { wire: '^1.0.0' }],
    ['wire', '1.0.0', '2023-01-01'],
    ['wire', '1.1.0', '2024-01-01'],
    ['wire', '1.2.0', '2025-01-01'],
    ['@corp/auth', '2.0.0', '2025-01-01'],
  ]);
  const code = { 'app.js': "require('shop');\n" };
  const lockOf = (versions) => ({
    lockfileVersion: 3,
    packages: Object.fromEntries(
      Object.entries(versions).map(([name, version]) => [
        `node_modules/${name}`,
        { version, resolved: `https://registry.example/${name}.tgz` },
      ]),
    ),
  });

  it("take the lock's versions, also indirect ones, and nothing else from it", async () => {
    const { releases, facts, inferred, notices, locked } = await locking({
      ...code,
      'ticket.md': 'We are on shop 1.2.0.\n',
      'attachment.dat': lockOf({ shop: '1.1.0', wire: '1.0.0', unrelated: '1.0.0' }),
    });
    expect([releases, inferred]).toEqual([['shop 1.1.0', 'wire 1.0.0'], []]);
    expect(facts).toMatchObject([
      { summary: 'shop 1.1.0', file: 'input/attachment.dat', line: 4 },
      { kind: 'conflict', file: 'input/attachment.dat', line: 4, against: { file: 'input/ticket.md', line: 1 } },
      { summary: 'wire 1.0.0', line: 8 },
    ]);
    expect(notices).toEqual([expect.stringContaining('1.1.0 at attachment.dat:4, and 1.2.0 at ticket.md:1')]);
    expect(registry.asked).not.toContain('unrelated');
    for (const name of ['package.json', 'package-lock.json'])
      expect(await readText(locked, name)).not.toMatch(/http|overrides/);
  });

  it('are as of the date, but for a stated one that is newer; and a private one is pointed out', async () => {
    const { releases, inferred, privatePackages, notices } = await locking({
      'app.js': "require('shop'); require('@corp/auth');\n",
      'ticket.md': 'Subject: Broken\nDate: 2024-06-01\n\nWith @corp/auth 2.0.0 and shop ^1.0.0.\n',
    });
    expect(releases).toEqual(['@corp/auth 2.0.0', 'shop 1.1.0', 'wire 1.1.0']);
    expect(inferred).toEqual([
      'shop is stated as ^1.0.0; 1.1.0 is the newest that fits as of 2024-06-01.',
      expect.stringMatching(/as of 2024-06-01: wire 1.1.0/),
    ]);
    expect(privatePackages).toEqual([{ name: '@corp/auth', origin: 'private_registry' }]);
    expect(notices).toEqual([expect.stringContaining('@corp/auth')]);
  });

  it('say so where the registry has no times, or lacks a locked version', async () => {
    registry.hasTimes = false;
    onTestFinished(() => {
      registry.hasTimes = true;
    });
    const { releases, inferred } = await locking({
      ...code,
      'ticket.md': 'Date: 2024-06-01\n\nBroken.\n',
      'package-lock.json': lockOf({ wire: '1.0.7' }),
    });
    expect(releases).toEqual(['shop 1.2.0', 'wire 1.2.0']);
    expect(inferred).toEqual([
      expect.stringMatching(/1.0.7, which could not be had/),
      expect.stringMatching(/today.*shop 1.2.0/),
    ]);
  });

  it('are, with no date, as of the stated release and the runtime', async () => {
    const on = async (runtime) => (await locking({ ...code, 'versions.txt': 'shop@1.0.0\n' }, { runtime })).releases;
    expect([await on('20.1.0'), await on('22.1.0')]).toEqual([
      ['shop 1.0.0', 'wire 1.0.0'],
      ['shop 1.0.0', 'wire 1.1.0'],
    ]);
  });

  it('take an indirect version from a listing', async () => {
    const { releases } = await locking({ ...code, 'ls.dat': 'app@1.0.0\n└─┬ shop@1.2.0\n  └── wire@1.1.0\n' });
    expect(releases).toEqual(['shop 1.2.0', 'wire 1.1.0']);
  });

  it('are not asked for again where a stated one is in no registry', async () => {
    await expect(locking({ ...code, 'ticket.md': 'With shop 9.9.9.' })).rejects.toMatchObject({
      kind: 'infrastructure',
      message: expect.stringContaining('shop@9.9.9'),
    });
  });

  it('are those that the ticket names, imported or not, less any that cannot be had', async () => {
    const versions = 'shop 1.1.0\nunpublished 2.0.0\n';
    const { direct, inferred } = await locking({ 'app.js': 'client.buy();\n', 'versions.txt': versions });
    expect(direct).toEqual(['shop 1.1.0']);
    expect(inferred).toContainEqual(expect.stringMatching(/left out: unpublished\.$/));
  });

  it('include one that --with names and nothing imports', async () => {
    const builds = [{ name: 'shop', version: '1.0.0', provides: ['shop'] }];
    expect((await locking({ 'app.js': 'client.buy();\n' }, { builds })).direct).toEqual(['shop 1.0.0']);
  });

  it('include the outermost of the trace, as of the date where no version is stated', async () => {
    const { direct } = await locking({
      'app.js': 'client.buy();\n',
      'ticket.md': 'Date: 2024-06-01\n\nBroken.\n',
      'error.log': trace('Error: no', 'send node_modules/wire/a.js:1', 'buy node_modules/shop/a.js:1', 'app.js:1'),
    });
    expect(direct).toEqual(['shop 1.1.0']);
  });

  it('leave a package of the trace to the one that brings it, unless the code calls it', async () => {
    const files = { ...code, 'versions.txt': 'shop@1.2.0\n' };
    const inside = await locking({ ...files, 'error.log': trace('Error: no', 'send node_modules/wire/a.js:1') });
    const log = trace('Error: no', 'send node_modules/wire/a.js:1', 'app.js:1');
    const called = await locking({ ...files, 'error.log': log });
    expect([inside.direct, called.direct]).toEqual([['shop 1.2.0'], ['shop 1.2.0', 'wire 1.2.0']]);
  });

  it('are refused with the reason where a local one is in no registry', async () => {
    const files = { 'app.js': "require('mine');\n", 'package.json': { dependencies: { mine: 'file:../mine' } } };
    await expect(locking(files)).rejects.toMatchObject({
      missing: [
        {
          kind: 'private_package',
          why: expect.stringContaining('local file or folder (package.json:3)'),
          how_to_collect: expect.stringContaining('`npm pack`'),
        },
      ],
    });
  });
});

const MARKER = freshPath();
const BACKEND = `
import contextlib, glob, pathlib, shutil
def get_requires_for_build_wheel(): return ['quay']
def build_wheel(folder):
    import quay
    with contextlib.suppress(OSError): pathlib.Path(${JSON.stringify(MARKER)}).touch()
    return pathlib.Path(shutil.copy(glob.glob('*.whl')[0], folder)).name
`;

needing('python', 'Python packages', () => {
  const yearly = (file) => `${2023 + Number(file.split('-')[1][0])}-01-01T00:00:00Z`;
  const index = useIndex([
    { name: 'early', version: '1.0', requires: ['wire>=2'] },
    { name: 'dusty', version: '1.0', files: { 'dusty.py': 'import pkg_resources\n' } },
    ...['1.0', '82.0'].map((version) => ({ name: 'setuptools', version })),
    { name: 'loose', version: '1.0', requires: ['wire'], backend: BACKEND },
    { name: 'native', version: '1.0', tag: 'cp311-cp311-linux_x86_64', backend: BACKEND },
    ...['1.0', '2.0', '3.0'].flatMap((version) => [
      { name: 'shop', version, requires: ['wire'] },
      { name: 'wire', version },
      { name: 'harbour-client', version, files: { 'quay/__init__.py': '' } },
      { name: 'quay', version, files: { 'quay.py': '' } },
    ]),
  ]);
  const files = { 'app.py': 'import shop\nshop.go()\n', 'ticket.md': 'Date: 2025-06-01\n\nWith shop==1.0\n' };

  it('are as of the date', async () => {
    index.uploaded = yearly;
    const { releases, inferred } = await locking(files);
    expect([releases, inferred]).toEqual([['shop 1.0', 'wire 2.0'], [expect.stringMatching(/as of 2025-06-01: wire/)]]);
  });

  it('are, with no date, as of the release that needs them, or the first that fits after it', async () => {
    index.uploaded = yearly;
    const stating = (line) => locking({ 'app.py': 'go()\n', 'requirements.txt': `${line}\n` });
    expect((await stating('shop==2.0')).releases).toEqual(['shop 2.0', 'wire 2.0']);
    const { releases, inferred } = await stating('early==1.0');
    expect([releases, inferred]).toEqual([['early 1.0', 'wire 2.0'], [expect.stringContaining('first that fits')]]);
  });

  it('include setuptools for one that imports pkg_resources, unless its absence is the failure', async () => {
    const dusty = { 'app.py': 'import dusty\n', 'requirements.txt': 'dusty==1.0\n' };
    const log = traceback("ModuleNotFoundError: No module named 'pkg_resources'", 'app.py:1 <module>');
    expect((await locking(dusty)).releases).toEqual(['dusty 1.0', 'setuptools 1.0']);
    expect((await locking({ ...dusty, 'error.log': log })).releases).toEqual(['dusty 1.0']);
  });

  needing('sandbox', 'with only a source archive', () => {
    const building = (name, runner) =>
      locking(
        { 'app.py': `import ${name}\n`, 'requirements.txt': `${name}==1.0\n` },
        { runtime: PYTHON.version, runner },
      );

    it("are built in the runner, out of reach of this machine's files, with the tools that they ask for", async () => {
      const { releases, locked } = await building('loose', 'sandbox');
      expect(releases).toEqual(['loose 1.0', expect.stringMatching(/^wire/)]);
      expect([locked.has('vendor/loose-1.0-py3-none-any.whl'), existsSync(MARKER)]).toEqual([true, false]);
    });

    it.each([
      ['loose', 'host', 'no isolation'],
      ['native', 'sandbox', 'not pure Python'],
    ])("are not the customer's to mend: %s on the %s runner", async (name, runner, why) => {
      await expect(building(name, runner)).rejects.toMatchObject({
        kind: 'infrastructure',
        message: expect.stringContaining(why),
      });
      expect(existsSync(MARKER)).toBe(false);
    });
  });

  it.each([
    ['a few', 0],
    ['many', 30],
  ])('are found by what their wheels hold, among %s that are stated', async (_, more) => {
    index.asked.length = 0;
    const others = Array.from({ length: more }, (_, i) => `other${i}==1.0\n`).join('');
    const { direct, packages } = await locking({
      'app.py': 'import quay\nquay.go()\n',
      'requirements.txt': `${others}harbour-client==2.0\n`,
      'error.log': traceback('ValueError: no', 'app.py:2 <module>', '/quay/__init__.py:1 go'),
    });
    expect([direct, providerOf(packages, 'quay').name]).toEqual([['harbour-client 2.0'], 'harbour-client']);
    expect(index.asked).not.toContain('quay');
  });

  it('are the newest where the index has no times, and say so', async () => {
    index.uploaded = undefined;
    const { releases, inferred } = await locking(files);
    expect([releases, inferred]).toEqual([['shop 1.0', 'wire 3.0'], [expect.stringMatching(/today.*wire/)]]);
  });
});
