// Package archives that are left to the registries.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readBytes, sha256 } from '../../src/bundle/tree.ts';
import { fetchArchives } from '../../src/ecosystem/fetch-archives.ts';
import { lockAndVendor } from '../../src/ecosystem/node/lock.ts';
import { npmArchive, useRegistry } from '../pipeline/evidence-support.js';
import { useIndex } from '../python/support.js';
import { faultcase, NO_ENGINE } from '../support/cli.js';
import { folder, freshPath, write } from '../support/files.js';
import { commit, gitIn, repository } from '../support/git.js';
import { LOCAL, needing } from '../support/runners.js';
import { CASES, rows, suiteIn, tiny } from './support.js';

const ARCHIVES = '.faultcase/suite/archives';
const storedIn = (root) => (existsSync(join(root, ARCHIVES)) ? readdirSync(join(root, ARCHIVES)).sort() : []);
/** Another machine, which has cached nothing. */
const elsewhere = (more) => ({
  FAULTCASE_RUNNER: LOCAL,
  FAULTCASE_RUNS: '1',
  FAULTCASE_CACHE_DIR: folder(),
  ...NO_ENGINE,
  ...more,
});

describe('with a registry', () => {
  const registry = useRegistry([
    ['@corp/left-pad', '1.0.0-rc.1', '2023-01-01'],
    ['forked', '1.0.0', '2023-01-01'],
  ]);

  /** It locks a published package, and also holds a fork under a published name and one that was never published. */
  async function bundle() {
    const locked = await lockAndVendor({ name: 'repro', dependencies: { '@corp/left-pad': '1.0.0-rc.1' } }, {});
    const files = {
      'repro/vendor/.keep': null,
      'repro/vendor/forked-1.0.0.tgz': await npmArchive({ name: 'forked', version: '1.0.0' }, { 'ours.js': '' }),
      'repro/vendor/local-1.0.0.tgz': await npmArchive({ name: 'local', version: '1.0.0' }),
    };
    const own = Object.values(files).filter(Boolean).map(sha256).sort();
    for (const path of locked.keys()) files[`repro/${path}`] = await readBytes(locked, path);
    return { path: await tiny(files), own };
  }

  test('git holds only what no registry gives back, and a clone fetches the rest', async () => {
    const [root, { path, own }] = [repository({}), await bundle()];
    const suite = suiteIn(root);
    await suite('add', path, '--id', 'one');
    const all = storedIn(root);
    const down = suiteIn(root, elsewhere({ FAULTCASE_OFFLINE: 'true' }));
    expect([(await down('archives', 'registry')).exit, storedIn(root).length]).toEqual([2, 3]);
    expect((await suite.text('archives', 'registry')).stdout).toMatch(
      /registries: 1 archive.*\nIn git.*2 archives.*forked-1.0.0.tgz, local-1.0.0.tgz/,
    );
    await suite('add', path, '--id', 'two');
    expect(storedIn(root)).toEqual(own);
    commit(root);

    const cwd = freshPath();
    gitIn(root, 'clone', '--quiet', '.', cwd);
    const offline = await suiteIn(cwd, elsewhere())('check', '--offline');
    expect([offline.exit, offline.json.error.kind, rows(offline.json)]).toEqual([
      2,
      'infrastructure',
      ['one: error fixed', 'two: error fixed'],
    ]);
    registry.asked.length = 0;
    const run = (args, env = elsewhere()) => faultcase(args, { cwd, env });
    const one = `${CASES}/one`;
    expect([(await run(['report', one])).exit, (await run(['compare', one, one])).exit]).toEqual([0, 0]);
    expect(registry.asked).toEqual([]);
    expect((await run(['suite', 'check'])).exit).toBe(0);
    expect(registry.asked.filter((name) => name.endsWith('.tgz')).length).toBeLessThan(2);
    const packed = join(folder(), 'suite.tgz');
    const others = [
      ['verify', one, '--no-write'],
      ['replay', one],
      ['pack', '.faultcase/suite', '-o', packed, '--no-image'],
    ];
    expect((await Promise.all(others.map((args) => run(args)))).map(({ exit }) => exit)).toEqual([0, 0, 0]);
    expect((await run(['verify', `${packed}/cases/two`, '--offline'])).exit).toBe(0);
    expect(gitIn(cwd, 'status', '--short')).toBe('');

    await run(['suite', 'archives', 'git']);
    expect(storedIn(cwd)).toEqual(all);
  });

  test('one that is lost or damaged is never a failure of the case', async () => {
    const [root, { path, own }] = [folder(), await bundle()];
    await suiteIn(root)('add', path);
    const all = storedIn(root);
    const suite = suiteIn(root, elsewhere());
    write(join(root, ARCHIVES), { [all.find((name) => !own.includes(name))]: 'cut off' });
    expect((await suite('lint')).json.findings).toMatchObject([
      { level: 'warning', message: expect.stringContaining('has lost 1 file') },
    ]);
    await suite('archives');
    expect(all.map((name) => sha256(readFileSync(join(root, ARCHIVES, name))))).toEqual(all);

    for (const [content, state] of [
      ['cut off', 'damaged'],
      [null, 'missing'],
    ]) {
      write(join(root, ARCHIVES), { [own[0]]: content });
      const { exit, json } = await suite('check');
      expect([exit, json.error.kind, json.error.message]).toEqual([
        2,
        'infrastructure',
        expect.stringContaining(`is ${state}.`),
      ]);
    }
    expect((await suite('lint')).exit).toBe(2);
    await suite('add', path);
    expect(storedIn(root)).toEqual(all);
  });
});

test('an archive goes with the last case that may need it', async () => {
  const root = folder();
  const suite = suiteIn(root);
  for (const id of ['a', 'b'])
    await suite('add', await tiny({ 'repro/vendor/.keep': 'shared', [`repro/vendor/${id}`]: id }), '--id', id);
  write(root, { [`${CASES}/b/case.json`]: '{' });
  await suite('rm', 'a', '--force');
  expect(storedIn(root)).toEqual(expect.arrayContaining(['shared', 'b'].map(sha256)));
  await suite('rm', 'b', '--force');
  expect(storedIn(root)).toEqual([]);
});

needing('python', 'with an index', () => {
  const index = useIndex([
    { name: 'acme-sdk', version: '1.0', files: { 'acme_sdk.py': '' } },
    { name: 'acme-sdk', version: '1.1', files: { 'acme_sdk.py': '' } },
    { name: 'fast', version: '1.0', files: { 'fast.py': '' }, tag: 'cp39-abi3-manylinux_2_17_aarch64' },
  ]);

  test("pip gives back the very wheels, also another machine's, and an outage is not taken for a lack", async () => {
    const wheels = readdirSync(index.folder).map((filename) => ({
      filename,
      sha256: sha256(readFileSync(join(index.folder, filename))),
    }));
    const rebuilt = { filename: wheels.at(-1).filename, sha256: sha256('built here') };
    const unknown = { filename: 'local-1.0-py2-none-any.whl', sha256: sha256('local') };
    expect(wheels.at(-1).filename).toContain('aarch64');
    expect(Object.fromEntries(await fetchArchives([...wheels, unknown], {}))).toEqual({
      [unknown.sha256]: 'pip cannot give it back.',
    });
    expect([...(await fetchArchives([rebuilt], {})).values()]).toEqual(["The index's wheel has another hash."]);
    index.status = 503;
    expect([...(await fetchArchives([unknown], {})).values()]).toMatchObject([{ kind: 'infrastructure' }]);
  });
});
