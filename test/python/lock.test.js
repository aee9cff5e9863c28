import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { fileOf, filterTree, mergeTrees, readText, sha256, treeOf, underFolder } from '../../src/bundle/tree.ts';
import { pythonAuthoring as authoring } from '../../src/ecosystem/python/authoring.ts';
import { python } from '../../src/ecosystem/python/python.ts';
import { checkScope } from '../../src/verify/patch-scope.ts';
import { folder } from '../support/files.js';
import { needing } from '../support/runners.js';
import { makeWheels, useIndex } from './support.js';

// Other test files cache other wheels under the same names.
process.env.FAULTCASE_CACHE_DIR = folder();

const BOTH = ['linux/amd64', 'linux/arm64'];
const native = (name, version, ...machines) =>
  machines.map((machine) => ({ name, version, tag: `cp312-cp312-manylinux_2_17_${machine}.manylinux2014_${machine}` }));
const SOURCE = folder({ 'trap/setup.py': 'import pathlib\npathlib.Path(__file__).with_name("ran").touch()\n' });
const WHEELS = [
  {
    name: 'Shop_SDK',
    version: '1.0',
    requires: ['wire<3', 'extra-bit; extra == "fast"'],
    extras: ['fast'],
    files: { 'shop_sdk/__init__.py': '' },
  },
  { name: 'Shop_SDK', version: '2.0', requires: ['wire>=2'], files: { 'shop_sdk/__init__.py': '' } },
  ...['1.0', '2.0', '3.0'].map((version) => ({ name: 'wire', version, files: { 'wire_format.py': '' } })),
  {
    name: 'picky',
    version: '1.0',
    requires: [
      'wire; python_version == "3.12" and sys_platform == "linux"',
      'absent; python_version != "3.12" or platform_system == "Darwin"',
      'extra-bit; platform_machine == "aarch64"',
    ],
  },
  { name: 'extra-bit', version: '1.0' },
  ...native('speedy', '1.0', 'x86_64', 'aarch64'),
  ...native('speedy', '2.0', 'x86_64'),
  { name: 'speedy', version: '3.0', tag: 'cp311-cp311-manylinux2014_x86_64' },
  { name: 'modern', version: '1.0', tag: 'cp312-abi3-manylinux_2_34_x86_64' },
  { name: 'modern', version: '2.0', tag: 'cp312-abi3-manylinux_2_39_x86_64' },
  { name: 'patchy', version: '1.0', requires: ['wire; python_full_version < "3.12.3"'] },
  { name: 'builder', version: '1.0', requires: [`trap @ ${pathToFileURL(join(SOURCE, 'trap'))}`] },
];

const lock = (requirements, stated = {}, options = {}, programs = []) =>
  authoring.lock(
    { requirements, programs, runtimeVersion: '3.12.4', stated: (name) => stated[name] },
    { platform: BOTH[0], ...options },
  );
const versions = (tree) => authoring.lockedVersions(tree);

needing('python', 'locking', () => {
  const index = useIndex(WHEELS);
  let locked;
  beforeAll(async () => {
    locked = await lock({ 'shop-sdk': '1.0' }, { wire: '1.0' });
  });

  it('takes the stated versions, also of what a package needs, and names no index', async () => {
    const hash = (name) => sha256(readFileSync(join(index.folder, `${name}-1.0-py3-none-any.whl`)));
    expect([...locked.keys()]).toEqual([
      'requirements.lock',
      '.python-version',
      'vendor/Shop_SDK-1.0-py3-none-any.whl',
      'vendor/wire-1.0-py3-none-any.whl',
    ]);
    expect((await readText(locked, 'requirements.lock')).split('\n').slice(1)).toEqual([
      'shop-sdk==1.0 \\',
      `    --hash=sha256:${hash('Shop_SDK')}`,
      'wire==1.0 \\',
      `    --hash=sha256:${hash('wire')}`,
      '    # needed by another package',
      '',
    ]);
    expect([await python.lockProblems(locked), await python.platformsOf(locked)]).toEqual([[], BOTH]);
  });

  it.concurrent('lets go of a stated version that cannot be had, and of no other', async () => {
    const tree = await lock({ 'shop-sdk': '[fast]==1.0' }, { wire: '1.0', 'extra-bit': '7.0' });
    expect(await versions(tree)).toEqual({ 'extra-bit': '1.0', 'shop-sdk': '1.0', wire: '1.0' });
  });

  it.concurrent('takes an optional import only where its version is stated', async () => {
    const tree = await lock({}, { wire: '2.0' }, {}, [{ optionalPackages: ['wire', 'absent'] }]);
    expect(await versions(tree)).toEqual({ wire: '2.0' });
  });

  it.concurrent("evaluates markers for the image's Python and for each machine", async () => {
    const tree = await lock({ picky: '*' });
    expect(await versions(tree)).toEqual({ 'extra-bit': '1.0', picky: '1.0', wire: '3.0' });
    expect(await readText(tree, 'requirements.lock')).toContain('extra-bit==1.0 ; platform_machine == "aarch64"');
    expect(await python.platformsOf(tree)).toEqual(BOTH);
  });

  it.concurrent("lets no other platform's missing wheel hold a version or a pin back", async () => {
    const newest = await lock({ speedy: '*' });
    expect([await versions(newest), await python.platformsOf(newest)]).toEqual([{ speedy: '2.0' }, [BOTH[0]]]);
    const old = await lock({ speedy: '1.0' });
    const pinned = await authoring.relock(old, { speedy: '2.0' }, { platform: BOTH[0] });
    expect([await python.platformsOf(old), await python.platformsOf(mergeTrees(old, pinned))]).toEqual([
      BOTH,
      [BOTH[0]],
    ]);
    const onArm = authoring.relock(old, { speedy: '2.0' }, { platform: BOTH[1] });
    await expect(onArm).rejects.toThrow('no wheels for linux/arm64');
  });

  it.concurrent("takes a wheel for the image's glibc, and none for a newer one", async () => {
    expect(await versions(await lock({ modern: '*' }))).toEqual({ modern: '1.0' });
    await expect(lock({ modern: '*' }, {}, { baseImage: 'python:3.12-slim-bullseye' })).rejects.toThrow('no wheels');
  });

  it.concurrent("evaluates markers for the customer's very Python", async () => {
    const request = { requirements: { patchy: '*' }, programs: [], runtimeVersion: '3.12.4', stated: () => undefined };
    const on = async (statedRuntime) =>
      Object.keys(await versions(await authoring.lock({ ...request, statedRuntime }, {})));
    expect([await on('3.12.1'), await on('3.12')]).toEqual([['patchy', 'wire'], ['patchy']]);
  });

  it.concurrent('moves a stated package with the one that needs it', async () => {
    const both = await lock({ 'shop-sdk': '1.0', wire: '1.0' });
    const moved = mergeTrees(both, await authoring.relock(both, { 'shop-sdk': '2.0' }, {}));
    expect(await versions(moved)).toEqual({ 'shop-sdk': '2.0', wire: '3.0' });
  });

  it.concurrent('claims only the platform that a stated version has', async () => {
    const tree = await lock({ speedy: '2.0' }, {}, { platform: BOTH[1] });
    expect([await python.lockProblems(tree), await python.platformsOf(tree)]).toEqual([[], [BOTH[0]]]);
  });

  it.concurrent('relocks, and moves another package only where it must', async () => {
    const moved = mergeTrees(locked, await authoring.relock(locked, { 'shop-sdk': '>=2' }, {}));
    expect(await versions(moved)).toEqual({ 'shop-sdk': '2.0', wire: '3.0' });
    expect([await python.lockProblems(moved), await python.pinProblems(locked, moved)]).toEqual([[], []]);
    const added = mergeTrees(locked, await authoring.relock(locked, { 'extra-bit': '*' }, {}));
    expect(await versions(added)).toEqual({ 'extra-bit': '1.0', 'shop-sdk': '1.0', wire: '1.0' });
  });

  it.concurrent('blames the ticket for a version that the index lacks', async () => {
    await expect(lock({ wire: '9.9' })).rejects.toMatchObject({
      name: 'ContentError',
      message: expect.stringMatching(/^pip found no wheels for Python 3.12 on linux\/amd64: .*wire==9.9$/),
    });
  });

  it.concurrent('never builds a package that a wheel names by its address', async () => {
    await expect(lock({ builder: '*' })).rejects.toMatchObject({
      name: 'ContentError',
      message: expect.stringContaining('only an index'),
    });
    expect(existsSync(join(SOURCE, 'trap/ran'))).toBe(false);
  });

  it.each([401, 503])('blames the index for a %i, without its address', async (status) => {
    index.status = status;
    onTestFinished(() => delete index.status);
    const error = await lock({ wire: '*' }).catch((thrown) => thrown);
    expect(error).toMatchObject({ kind: 'infrastructure' });
    expect(error.message).not.toContain('127.0.0.1');
  });

  it('asks the index nothing for a lock that it made lately, unless the settings differ', async () => {
    vi.stubEnv('PIP_NO_CACHE_DIR', undefined).stubEnv('PIP_CACHE_DIR', folder());
    onTestFinished(() => vi.unstubAllEnvs());
    const asks = async () => {
      index.asked.length = 0;
      expect(await versions(await lock({ wire: '2.0' }))).toEqual({ wire: '2.0' });
      return index.asked.length > 0;
    };
    expect([await asks(), await asks()]).toEqual([true, false]);
    vi.stubEnv('PIP_INDEX_URL', `${index.url}/simple/`);
    expect(await asks()).toBe(true);
  });

  it('locks offline from the cache alone', async () => {
    index.asked.length = 0;
    const again = await lock({ 'shop-sdk': '1.0' }, { wire: '1.0' }, { offline: true });
    expect(await readText(again, 'requirements.lock')).toBe(await readText(locked, 'requirements.lock'));
    await expect(lock({ absent: '*' }, {}, { offline: true })).rejects.toMatchObject({
      kind: 'infrastructure',
      hint: expect.stringContaining('--offline'),
    });
    expect(index.asked).toEqual([]);
  });

  describe('checks', () => {
    const withLock = async (change, tree = locked) =>
      mergeTrees(tree, treeOf({ 'requirements.lock': change(await readText(tree, 'requirements.lock')) }));
    const problems = (tree) => python.lockProblems(tree).catch((error) => error.problems);
    /** The lock with one more wheel, in place of any of that name. */
    const withWheel = async (description) => {
      const name = `${description.name}-${description.version}-${description.tag ?? 'py3-none-any'}.whl`;
      const file = fileOf(readFileSync(join(await makeWheels([description]), name)));
      const line = `${description.name}==${description.version} --hash=sha256:${file.sha256}\n`;
      const tree = mergeTrees(locked, new Map([[`vendor/${name}`, file]]));
      return withLock((text) => text.replace(new RegExp(`^${description.name}==.*\n.*\n`, 'm'), '') + line, tree);
    };

    it.each([
      ['other==1.0', 'has no hash'],
      [`other>=1.0 --hash=sha256:${'0'.repeat(64)}`, 'is not NAME==VERSION'],
      [`other==1.0 --hash=sha256:${'0'.repeat(64)}`, 'its wheel is missing'],
      [`Wire==2.0 --hash=sha256:${'0'.repeat(64)}`, 'locked twice'],
      ['--index-url https://index.example/simple', 'is not NAME==VERSION'],
      ['-e ./app', 'is not NAME==VERSION'],
      ['-r app/more.txt', 'is not NAME==VERSION'],
      ['other @ https://files.example/other-1.0-py3-none-any.whl', 'is not NAME==VERSION'],
      ['# a comment is not continued \\\n-r app/more.txt', 'is not NAME==VERSION'],
      ['# pip ends a line at a form feed\f-r app/more.txt', 'plain ASCII'],
    ])('refuses the line %j', async (line, problem) => {
      expect(await problems(await withLock((text) => `${text}${line}\n`))).toEqual([expect.stringContaining(problem)]);
    });

    it.each([
      [{ 'vendor/wire-1.0-py3-none-any.whl': 'altered' }, 'has another hash'],
      [{ 'vendor/wire-1.0-1-py3-none-any.whl': 'a better build' }, 'has another hash'],
      [{ 'site-packages/wire_format.py': '' }, 'laid over the locked packages'],
      [{ 'vendor/links.html': '' }, 'would follow its links'],
      [{ '.python-version': 'system' }, 'expected a version'],
    ])('refuses %j', async (files, problem) => {
      expect(await problems(mergeTrees(locked, treeOf(files)))).toEqual([expect.stringContaining(problem)]);
    });

    it('accepts a lock with Windows line endings, and not a missing one', async () => {
      expect(await problems(await withLock((text) => text.replaceAll('\n', '\r\n')))).toEqual([]);
      expect(await problems(filterTree(locked, (path) => path !== 'requirements.lock'))).toEqual([
        'repro/requirements.lock: missing',
      ]);
    });

    it.each([
      [
        { name: 'wire', version: '1.0', files: { 'wire_format.py': 'patched = 1' } },
        'hashes change while the version stays',
      ],
      [{ name: 'wire', version: '1.1', holds: ['other', '1.1'] }, 'holds other 1.1, not wire 1.1'],
      [
        { name: 'zz', version: '1.0', files: { 'shop_sdk/__init__.py': '' } },
        'would replace shop_sdk/__init__.py of shop-sdk',
      ],
    ])('refuses a pin to %j', async (description, problem) => {
      expect(await python.pinProblems(locked, await withWheel(description))).toEqual([
        expect.stringContaining(problem),
      ]);
    });

    it('refuses a pin that loses a platform which the bundle claims', async () => {
      const pinned = await withWheel({ name: 'wire', version: '1.1', tag: 'cp312-abi3-manylinux2014_x86_64' });
      const after = underFolder('repro/', pinned);
      const tree = mergeTrees(after, underFolder('repro/', locked));
      const check = (platforms) =>
        checkScope({ tree, manifest: { platforms, protected: [] }, ecosystem: python }, after, 'a');
      await expect(check(BOTH)).rejects.toThrow('no archives for linux/arm64');
      expect(await check([BOTH[0]])).toBe('dependency_pin');
    });

    it('refuses hook files and new files that shadow, and nothing that only looks like one', () => {
      const repro = mergeTrees(
        locked,
        treeOf({ 'failing_test.py': 'scenario(entry="app/jobs/run.py")', 'app/jobs/run.py': '', 'app/token.py': '' }),
      );
      const refused =
        'conftest.py a/SiteCustomize.py usercustomize/__init__.py a.pth pytest.ini setup.cfg pyproject.toml a.pyc a.dist-info/METADATA json.py ssl/__init__.py jobs/time.py wire_format.py shop_sdk/__init__.py';
      const allowed =
        'retry.py token.py shop/types.py email/welcome.txt jobs/run.py shop/wire_format.py test_conftest.py';
      expect(refused.split(' ').filter((path) => !python.hookReason(path, repro))).toEqual([]);
      expect(allowed.split(' ').filter((path) => python.hookReason(path, repro))).toEqual([]);
    });
  });
});

needing('python', "this machine's Python", () => {
  it('is found behind a pyenv shim that does not select it', async () => {
    const { version, executable } = await python.hostRuntime(undefined);
    const name = `python${python.series(version)}`;
    const root = folder({ [`shims/${name}`]: '#!/bin/sh\nexit 127\n', [`versions/${version}/bin/other`]: '' });
    chmodSync(join(root, 'shims', name), 0o755);
    symlinkSync(executable, join(root, 'versions', version, 'bin', name));
    vi.stubEnv('PATH', join(root, 'shims')).stubEnv('PYENV_ROOT', folder());
    onTestFinished(() => vi.unstubAllEnvs());
    expect(await python.hostRuntime(version)).toMatchObject({ version, executable });
  });

  it('is found behind a virtual environment, which stays out of sight', async () => {
    const plain = await python.hostRuntime(undefined);
    const home = folder();
    await execa(plain.executable, ['-m', 'venv', '--without-pip', join(home, 'venv')]);
    vi.stubEnv('PATH', join(home, 'venv/bin')).stubEnv('HOME', home).stubEnv('PYENV_ROOT', home);
    onTestFinished(() => vi.unstubAllEnvs());
    const found = await python.hostRuntime(plain.version);
    expect([found.version, found.executable]).toEqual([plain.version, plain.executable]);
    expect(found.paths.filter((path) => path.startsWith(home) || home.startsWith(path))).toEqual([]);

    vi.stubEnv('PATH', home);
    await expect(python.hostRuntime('3.12')).rejects.toMatchObject({
      kind: 'infrastructure',
      message: expect.stringContaining('No Python 3.12'),
    });
  });
});
