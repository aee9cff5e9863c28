import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { checkedTarOf } from '../../src/bundle/archive/write.ts';
import { readTree } from '../../src/bundle/disk.ts';
import { hashTree, sha256 } from '../../src/bundle/tree.ts';
import { ContentError, FaultcaseError } from '../../src/core/errors.ts';
import { packArchive } from '../../src/pack/pack.ts';
import { unpackArchive } from '../../src/pack/unpack.ts';
import { tiny } from '../suite/support.js';
import { copyOf, editJson, file, folder, freshPath, read, write } from '../support/files.js';
import { holds } from '../support/property.js';
import { filesIn, IMAGES, INDEX, imageOf, inFolder, sealed, tarOf } from './support.js';

const LONG = `repro/app/${'deep/'.repeat(30)}naïve 名前.txt`;
let bundle;
let archive;
let files;

const pack = (source, options) => packArchive(source, { out: freshPath(), image: false, ...options });
const hashOf = async (root) => hashTree(await readTree(root));

beforeAll(async () => {
  bundle = await tiny({ [LONG]: 'far down', 'repro/app/run.sh': 'true\n' });
  chmodSync(join(bundle, 'repro/app/run.sh'), 0o700);
  archive = (await pack(bundle)).out;
  files = await filesIn(archive);
});

describe('pack', () => {
  it.each(['a.tar', 'a.tgz'])('gives %s the same bytes whatever the times, modes and litter', async (name) => {
    const other = copyOf(bundle, { '.DS_Store': 'x', '.git/HEAD': 'x', 'workspace/state.json': '{}' });
    utimesSync(join(other, 'bundle.json'), 1, 1);
    chmodSync(join(other, 'bundle.json'), 0o600);
    const [first, second] = await Promise.all([bundle, other].map((each) => pack(each, { out: join(folder(), name) })));
    expect([sha256(readFileSync(second.out)), second.sha256]).toEqual([first.sha256, first.sha256]);
    expect(readFileSync(first.out)[0] === 0x1f).toBe(name === 'a.tgz');

    const { out } = await unpackArchive(first.out, { out: freshPath() });
    expect(await hashOf(out)).toBe(await hashOf(bundle));
    expect(statSync(join(out, 'repro/app/run.sh')).mode & 0o777).toBe(0o755);
    for (const again of [out, first.out])
      expect((await pack(again, { out: join(folder(), name) })).sha256).toBe(first.sha256);
  });

  it("writes what the system's own tools read, and reads what they write of it", async () => {
    const cwd = folder();
    await execa('tar', ['-xf', archive], { cwd });
    const { stdout } = await execa('sha256sum', ['-c', 'faultcase-pack/SHA256SUMS'], { cwd });
    expect(stdout.match(/: OK$/gm)).toHaveLength(Object.keys(files).length - 1);
    const again = freshPath();
    await execa('tar', ['-czf', again, '.'], { cwd });
    expect(await hashOf((await unpackArchive(again, { out: freshPath() })).out)).toBe(await hashOf(bundle));
  });

  it('needs leave for private packages, and for replacing a file', async () => {
    const cwd = folder({ 'old.tar': 'mine' });
    const faultcase = inFolder(cwd);
    const secret = copyOf(bundle, {
      'bundle.json': editJson((json) => Object.assign(json, { private_packages: [{ name: '@a/b', origin: 'local' }] })),
    });
    const errorOf = async (...args) => (await faultcase('pack', secret, '--no-image', ...args)).json.error;
    expect(await errorOf('-o', 'old.tar')).toMatchObject({ message: 'old.tar already exists.' });
    expect(await errorOf('-o', 'old.tar', '--force')).toMatchObject({
      message: expect.stringContaining('@a/b, which may be private'),
      hint: 'Add --include-private to allow that.',
    });
    expect([readdirSync(cwd), read(cwd, 'old.tar')]).toEqual([['old.tar'], 'mine']);
    expect(await errorOf('-o', 'old.tar', '--force', '--include-private')).toBeUndefined();
    expect(await filesIn(join(cwd, 'old.tar'))).toHaveProperty(['bundle.json']);
  });

  it('says how to do without an engine, and leaves nothing', async () => {
    const cwd = folder();
    const { exit, json } = await inFolder(cwd)('pack', bundle, '-o', 'a.tar');
    expect([exit, json.error.kind, readdirSync(cwd)]).toEqual([2, 'infrastructure', []]);
    expect(json.error.hint).toContain('--no-image');
  });

  it.each([
    [{ 'repro/app/State': '' }, 'repro/app/state: collides with repro/app/State'],
    [{ 'repro/app/a:b': '' }, 'repro/app/a:b: a name that not every system can hold'],
    [{ 'repro/Dockerfile': 'FROM node:20\n' }, 'node:20 is not pinned'],
  ])('refuses what could not be unpacked or run: %j', async (changes, problem) => {
    await expect(pack(copyOf(bundle, changes))).rejects.toThrow(problem);
  });

  it('writes neither into its source nor over a folder', async () => {
    const link = freshPath();
    symlinkSync(bundle, link);
    await expect(pack(bundle, { out: join(link, 'new/a.tar') })).rejects.toThrow('is inside, what is being packed');
    await expect(pack(bundle, { out: folder(), force: true })).rejects.toThrow('is not a regular file');
  });

  it('notices a file that changes while it is written', async () => {
    const root = folder({ a: 'one' });
    const tree = await readTree(root);
    write(root, { a: 'two' });
    await expect(buffer(checkedTarOf(tree, 'a'))).rejects.toThrow('a changed while it was being read.');
  });
});

describe('unpack', () => {
  const changed = (changes, ...more) =>
    tarOf([...Object.entries({ ...files, ...changes }).filter(([, content]) => content !== null), ...more]);
  const resealed = async (more, images) => readFileSync(await sealed({ 'bundle.json': '{}', ...more }, images));
  const [real, other] = [imageOf('real'), imageOf('other')];
  const withImage = (entry, more) => resealed({ ...real.blobs(entry), ...other.blobs(entry), ...more }, [entry]);
  const declaring = async (size) => {
    const header = (await tarOf([['big', '']])).subarray(0, 512);
    header.write(size.toString(8).padStart(11, '0'), 124);
    header.fill(' ', 148, 156);
    header.write(`${header.reduce((sum, byte) => sum + byte).toString(8)}`.padStart(6, '0'), 148);
    return header;
  };

  it.each([
    ['an altered file', () => changed({ 'repro/app/state': 'mended\n' }), 'repro/app/state: altered'],
    ['a missing file', () => changed({ 'fix/patch_target': null }), 'fix/patch_target: missing'],
    ['an extra file', () => changed({ 'repro/app/more': '' }), 'repro/app/more: not in the index'],
    ['an altered index', () => changed({ [INDEX]: `${files[INDEX]}`.replace('false', 'true') }), 'does not agree'],
    ['no checksums', () => changed({ 'faultcase-pack/SHA256SUMS': null }), 'SHA256SUMS: does not agree'],
    ['a malformed index', () => changed({ [INDEX]: '{"format_version": 1}' }), `${INDEX}: kind`],
    ['a file twice', () => changed({}, ['./bundle.json', files['bundle.json']]), 'is in it twice'],
    ...['../up', '/top', 'a/../../up', '..\\up', 'C:/top', '.git/config'].map((name) => [
      name,
      () => resealed({ [name]: '' }),
      'leads out of the archive',
    ]),
    ...['symlink', 'link', 'fifo', 'character-device'].map((type) => [
      `a ${type}`,
      () => changed({}, ['odd', undefined, { type, linkname: 'bundle.json' }]),
      'odd: a link or special file',
    ]),
    ['files that differ in case', () => resealed({ 'Bundle.json': '' }), 'collides with Bundle.json'],
    ['folders that differ in case', () => resealed({ 'a/x': '', 'A/y': '' }), 'a/: collides with A/'],
    ['two spellings of a letter', () => resealed({ 'e\u0301': '', '\u00e9': '' }), 'collides'],
    ['a file that is a folder too', () => resealed({ 'bundle.json/x': '' }), 'collides with bundle.json'],
    ['too long a name', () => resealed({ ['n'.repeat(300)]: '' }), 'too long a name'],
    ['a cut in a file', () => readFileSync(archive).subarray(0, 700), 'not a whole tar'],
    ['a cut before the end marker', () => readFileSync(archive).subarray(0, -1024), 'not a whole tar'],
    ['a cut in gzip', () => gzipSync(readFileSync(archive)).subarray(0, -4), 'not a whole tar'],
    ['a file of 5 GB', () => declaring(5 * 2 ** 30), 'big: past the fixed limit of 4 GB'],
    [
      'another image behind the pinned manifests',
      () => withImage({ ...real.entry, config: other.entry.config, layers: other.entry.layers }),
      'is another',
    ],
    [
      'another image with its own manifests',
      () => withImage({ ...other.entry, reference: real.entry.reference }),
      'is another',
    ],
    ['another layer', () => withImage({ ...real.entry, layers: other.entry.layers }), 'not those of its config'],
    [
      "other bytes under a layer's name",
      () => withImage(real.entry, { [IMAGES + real.entry.layers[0]]: 'other' }),
      'missing or altered',
    ],
    [
      'names of its own for the engine',
      () => withImage(real.entry, { [`${IMAGES}index.json`]: '{}' }),
      'images/index.json: does not agree',
    ],
  ])('refuses %s, and keeps what was there', async (_, make, problem) => {
    const out = write(freshPath(), { 'suite.json': 'mine' });
    const error = await unpackArchive(file('a.tar', await make()), { out, force: true }).catch((thrown) => thrown);
    expect([error instanceof ContentError, error.message]).toEqual([true, expect.stringContaining(problem)]);
    expect(readdirSync(dirname(out), { recursive: true })).toEqual(['out', 'out/suite.json']);
  });

  it('says of each image whether it is proven, and of a script that it is not ours', async () => {
    const notices = [];
    const onProgress = ({ kind, message }) => kind === 'notice' && notices.push(message);
    const unpack = async (...args) =>
      unpackArchive(file('a.tar', await withImage(...args)), { out: freshPath(), onProgress });
    const { reference } = real.entry;
    expect((await unpack(real.entry)).images).toEqual([{ reference, platform: 'linux/amd64', proven: true }]);
    const swapped = await unpack({ ...other.entry, reference, manifests: [] }, { 'faultcase-pack/replay.sh': 'true' });
    expect(swapped.images).toMatchObject([{ proven: false }]);
    expect(notices).toEqual([expect.stringContaining('replay.sh is not the one that this faultcase writes')]);
  });

  it('gives the packed files or none, wherever a byte is changed or the archive is cut', async () => {
    const small = await sealed({ 'bundle.json': '{}', 'repro/a': 'text' });
    const [bytes, whole] = [readFileSync(small), await hashOf((await unpackArchive(small, { out: freshPath() })).out)];
    await holds(fc.nat(bytes.length - 1), fc.integer({ min: 0, max: 255 }), async (at, flip) => {
      const isCut = flip % 4 === 0;
      const damaged = Buffer.from(isCut ? bytes.subarray(0, at) : bytes);
      if (!isCut) damaged[at] ^= flip;
      const out = freshPath();
      const error = await unpackArchive(file('a.tar', damaged), { out }).then(
        () => undefined,
        (thrown) => thrown,
      );
      if (!error) return expect([isCut, await hashOf(out)]).toEqual([false, whole]);
      expect(error instanceof ContentError || (error instanceof FaultcaseError && error.kind === 'usage')).toBe(true);
      expect(readdirSync(dirname(out))).toEqual([]);
    });
  });

  it('leaves nothing when it is interrupted', async () => {
    const [out, stop] = [freshPath(), new AbortController()];
    const unpacking = unpackArchive(archive, { out, signal: stop.signal, onProgress: () => stop.abort('stop') });
    await expect(unpacking).rejects.toBe('stop');
    expect(readdirSync(dirname(out))).toEqual([]);
  });

  it('tells a damaged archive, a newer one and other files apart', async () => {
    const cwd = folder({
      'altered.tar': await changed({ 'repro/app/state': 'mended\n' }),
      'newer.tar': await changed({ [INDEX]: '{"format_version": 2}' }),
      'notes.txt': 'no archive',
      'taken/mine.txt': '',
    });
    const faultcase = inFolder(cwd);
    expect(await faultcase('unpack', 'altered.tar', '-o', 'out')).toMatchObject({
      exit: 1,
      json: { problems: ['repro/app/state: altered'] },
    });
    for (const [args, message] of [
      [['verify', 'altered.tar'], 'altered.tar is not as it was packed: repro/app/state: altered'],
      [['unpack', 'newer.tar', '-o', 'out'], 'has format_version 2'],
      [['unpack', 'notes.txt', '-o', 'out'], 'nor an archive that `faultcase pack` wrote'],
      [['unpack', archive, '-o', 'taken'], 'taken already exists'],
      [['unpack', archive, '-o', '.', '--force'], 'holds the current folder'],
    ]) {
      const { exit, json } = await faultcase(...args);
      expect([exit, json.error.kind, json.error.message]).toEqual([2, 'usage', expect.stringContaining(message)]);
    }
    expect(existsSync(join(cwd, 'out'))).toBe(false);
  });
});
