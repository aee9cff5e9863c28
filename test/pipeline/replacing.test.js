import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { readTree } from '../../src/bundle/disk.ts';
import { hashTree } from '../../src/bundle/tree.ts';
import { faultcase, run, start, verify } from '../support/cli.js';
import { copyOf, file, folder, freshPath, read, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';

const QUICK = ['--runner', LOCAL, '--runs', '1'];
const CODE = 'function total(cart) {\n  return cart.items.length;\n}\nconsole.log(total({}));\n';
const LOG = trace("TypeError: Cannot read properties of undefined (reading 'length')", 'total cart.js:2', 'cart.js:4');
const cart = (files) =>
  ticket({ 'code_snippet.js': CODE, 'error.log': LOG, 'case.yaml': 'expect: { prints: ["0"] }\n', ...files });
const fixTo = (text) => ['--patch', file('cart.js', CODE.replace('cart.items.length', text))];
const [GOOD, OTHER, BAD] = ['cart.items?.length ?? 0', '(cart.items ?? []).length', 'cart.items.size'];
const hashOf = async (path) => hashTree(await readTree(path));
const resume = (out, ...flags) => run(['-o', out, '--resume', ...QUICK, ...flags]);

/** Resolves once the child has printed this on stderr. */
const saying = (child, text) =>
  new Promise((done) => child.stderr.on('data', (chunk) => String(chunk).includes(text) && done()));

let verified;
beforeAll(async () => {
  verified = freshPath();
  expect((await run([cart(), '-o', verified, ...fixTo(GOOD), ...QUICK])).exit).toBe(0);
});

describe('a verified fix', () => {
  const failed = { exit: 1, json: { kept: 'a verified fix' } };
  const refused = { exit: 2, json: { error: { message: expect.stringContaining('holds a verified fix') } } };

  it.each([
    ['a patch that fails', () => ['--resume', ...fixTo(BAD)], failed],
    ['a patch that is never tried', () => ['--resume', '--repro-only', ...fixTo(OTHER)], refused],
    ['--force with a patch that fails', () => [cart(), '--force', ...fixTo(BAD)], failed],
    ['--force with a patch that does not apply', () => [cart(), '--force', '--patch', file('a.patch', 'no')], failed],
    ['--force with a ticket that is refused', () => [ticket({}), '--force'], { exit: 3, json: failed.json }],
    ['--force with no fix', () => [cart(), '--force'], refused],
  ])('outlives %s', async (_, flags, result) => {
    const out = copyOf(verified);
    expect(await run(['-o', out, ...flags(), ...QUICK])).toMatchObject(result);
    expect([await hashOf(out), readdirSync(dirname(out))]).toEqual([await hashOf(verified), ['out']]);
  });

  it.each([
    ['--resume', () => ['--resume']],
    ['--force', () => [cart(), '--force']],
  ])('outlives %s that is interrupted while it verifies, and gives way to another verified one', async (_, flags) => {
    const out = copyOf(verified);
    const child = start('faultcase-run', ['-o', out, ...flags(), ...fixTo(OTHER), ...QUICK]);
    await saying(child, 'Checking the bundle');
    child.kill('SIGINT');
    expect([(await child).exitCode, await hashOf(out)]).toEqual([130, await hashOf(verified)]);
    expect((await run(['-o', out, ...flags(), ...fixTo(OTHER), ...QUICK])).json).toMatchObject({
      result: 'VERIFIED',
      out,
    });
    expect(read(out, 'fix/candidate.patch')).toContain(OTHER);
    expect((await faultcase(['report', out])).exit).toBe(0);
  });

  it('is known by a run where no verdict is saved', async () => {
    expect(await resume(copyOf(verified, { 'fix/verification.json': null }), ...fixTo(BAD))).toMatchObject(failed);
  });

  it('keeps its verdict through a check of the reproduction alone', async () => {
    const out = copyOf(verified);
    expect((await verify([out, '--repro-only', ...QUICK])).json.result).toBe('VERIFIED_REPRO_ONLY');
    expect(await hashOf(out)).toBe(await hashOf(verified));
  });

  it('verifies as PowerShell saves it', async () => {
    const patch = file('fix.patch', Buffer.from(`\ufeff${read(verified, 'fix/candidate.patch')}`, 'utf16le'));
    expect((await verify([verified, '--patch', patch, ...QUICK])).json.result).toBe('VERIFIED');
  });

  it('outlives a capture that is refused', async () => {
    const [out, cwd] = [copyOf(verified), folder({ 'fine.js': '' })];
    const args = ['capture', '-o', out, '--force', '--json', ...QUICK, '--', 'node', 'fine.js'];
    expect(await faultcase(args, { cwd })).toMatchObject({ exit: 3, json: failed.json });
    expect(await hashOf(out)).toBe(await hashOf(verified));
  });

  it('gives way to an unproven one only with --accept', async () => {
    const out = freshPath();
    const input = cart({ 'case.yaml': '{}\n' });
    expect((await run([input, '-o', out, ...fixTo(GOOD), ...QUICK])).json.result).toBe('FAILED_UNPROVEN');
    expect((await resume(out, ...fixTo(BAD))).json.kept).toBe('an unproven fix');
    expect((await resume(out, '--accept')).exit).toBe(0);
    write(out, { 'case.yaml': '{}\n' });
    const more = fixTo(OTHER);
    const shown = await faultcase(['run', '-o', out, '--resume', ...more, ...QUICK]);
    expect(shown.stdout).toMatch(/^FAILED_UNPROVEN.*left as it was.*--patch FILE --accept/s);
    expect(read(out, 'fix/candidate.patch')).toContain(GOOD);
    expect((await resume(out, ...more, '--accept')).exit).toBe(0);
    expect(read(out, 'fix/candidate.patch')).toContain(OTHER);
  });

  it('stays in a suite unless --expect open drops it', async () => {
    const cwd = folder();
    const add = (...flags) => faultcase(['suite', 'add', '--id', 'cart', '--json', ...QUICK, ...flags], { cwd });
    await add(verified);
    const bare = copyOf(verified, { fix: null });
    expect((await add(bare, '--force')).json.error.message).toBe('cart has a verified fix, and this bundle has none.');
    expect((await add(bare, '--force', '--expect', 'open')).json.outcome).toBe('replaced');
  });
});

it('--force replaces a bundle inside the ticket, and does not read it', async () => {
  const input = cart();
  const again = () => run([input, '-o', join(input, 'out'), '--force', ...QUICK]);
  const evidence = async () => [(await again()).exit, read(input, 'out/analysis/evidence.json')];
  const [, first] = await evidence();
  expect(await evidence()).toEqual([5, first]);
});

it('an earlier measurement outlives one that is interrupted', async () => {
  const out = freshPath();
  await faultcase(['measure', '-o', out, '--runs', '1', '--', 'true']);
  const before = await hashOf(out);
  const child = start('faultcase', ['measure', '-o', out, '--force', '--', 'sleep', '100']);
  await saying(child, '20 trials');
  child.kill('SIGINT');
  expect([(await child).exitCode, await hashOf(out)]).toEqual([130, before]);
});

describe('an output', () => {
  let cwd;
  beforeAll(async () => {
    cwd = folder({ 'fixes/a.patch': 'mine', 'src/app.js': 'mine', 'ticket/logs/error.log': LOG, 'golden.json': '{}' });
    symlinkSync(copyOf(verified), join(cwd, 'b'));
    write(join(cwd, 'b'), { 'mine.patch': 'mine' });
    symlinkSync('fixes/a.patch', join(cwd, 'link'));
    await faultcase(['pack', 'b', '-o', 'b.tar', '--no-image'], { cwd });
    await faultcase(['suite', 'add', 'b', '--id', 'cart', ...QUICK], { cwd });
    await faultcase(['suite', 'check', '-o', 'report.json', ...QUICK], { cwd });
  });

  it.each([
    ['run ticket -o ticket/logs --force', 'not an earlier result'],
    ['run ticket -o b --force --patch b/mine.patch', 'holds the input'],
    ['run ticket -o b/repro/app/new', 'among the files of the bundle'],
    ['capture -o b --force --patch b/mine.patch -- false', 'holds the input'],
    ['unpack b.tar -o src --force', 'not an earlier result'],
    ['minimize b -o src --force', 'not an earlier result'],
    ['minimize --input src -o b --force -- cat {input}', 'is a bundle'],
    ['minimize --input src/app.js -o golden.json --force -- cat {input} golden.json', 'holds the input'],
    ['measure b -o b/repro/runs', 'among the files of the bundle'],
    ['pack b.tar -o b/fix/candidate.patch --force', 'among the files of the bundle'],
    ['signature ticket -o ticket/logs/error.log --force', 'a file of the input ticket'],
    ['verify b --junit b/bundle.json', 'among the files of the bundle'],
    ['verify b --sarif b/repro/new.sarif', 'among the files of the bundle'],
    ['verify b.tar --junit b.tar', 'the input b.tar'],
    ['verify b --patch link --markdown fixes/a.patch', 'the input link'],
    ['verify b --against golden.json --sarif golden.json', 'the input golden.json'],
    ['verify b --source src --junit src/app.js', 'a file of the input src'],
    ['verify b --junit same --sarif ./same', 'both name'],
    ['report b --html b/README.md', 'among the files of the bundle'],
    ['report report.json --html report.json', 'the input report.json'],
    ['suite check -o .faultcase/suite/history.jsonl', 'among the files of the suite'],
    ['suite check --baseline report.json -o report.json', 'the input report.json'],
    ['suite merge report.json -o report.json', 'the input report.json'],
    ['suite lessons -o .faultcase/suite/cases/cart/case.json', 'among the files of the suite'],
  ])('of `%s` is refused', async (line, why) => {
    const { exit, stderr } = await faultcase(line.split(' '), { cwd });
    expect([exit, stderr]).toEqual([2, expect.stringContaining(why)]);
  });

  it("may lie beside a bundle's files, and replace the last run's report in a project", async () => {
    const reports = ['junit', 'sarif', 'markdown'].flatMap((name) => [`--${name}`, `src/${name}`]);
    for (const _ of ['first', 'again']) {
      const { stderr } = await faultcase(['suite', 'check', '--source', 'src', '-o', 'src/out', ...reports, ...QUICK], {
        cwd,
      });
      expect([stderr.includes('would replace'), readdirSync(join(cwd, 'src')).length]).toEqual([false, 5]);
      expect((await faultcase(['report', 'b', '--html', 'b/page.html'], { cwd })).exit).toBe(0);
    }
  });
});

describe('one writer at a time', () => {
  it('lets only one of two take an id in a suite', async () => {
    const [cwd, other] = [folder(), copyOf(verified)];
    await resume(other, ...fixTo(OTHER));
    const add = (bundle) => faultcase(['suite', 'add', bundle, '--id', 'bug', ...QUICK], { cwd });
    const both = await Promise.all([add(verified), add(other)]);
    expect(both.map(({ exit }) => exit).sort()).toEqual([0, 2]);
  });

  it("makes a second wait, until a killed writer's lease has expired", async () => {
    const out = copyOf(verified);
    const first = start('faultcase-run', ['-o', out, '--resume', ...fixTo('(() => { for (;;); })()'), ...QUICK]);
    await saying(first, 'Checking the bundle');
    const second = start('faultcase-run', ['-o', out, '--resume', ...fixTo(OTHER), ...QUICK]);
    await saying(second, 'Another faultcase is writing to out');
    first.kill('SIGKILL');
    expect([(await second).exitCode, readdirSync(dirname(out))]).toEqual([0, ['out']]);
    expect(read(out, 'fix/candidate.patch')).toContain(OTHER);
  });

  it('stops a writer that has lost its lease', async () => {
    const out = freshPath();
    const child = start('faultcase-run', [cart({ 'code_snippet.js': 'for (;;);' }), '-o', out, ...QUICK]);
    await saying(child, 'Reading the ticket');
    for (const name of readdirSync(dirname(out))) rmSync(join(dirname(out), name), { recursive: true });
    const { exitCode, stderr } = await child;
    expect([exitCode, stderr, existsSync(out)]).toEqual([2, expect.stringContaining('took over'), false]);
  });
});
