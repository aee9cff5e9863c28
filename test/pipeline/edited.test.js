import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import { beforeAll, describe, expect, it } from 'vitest';
import { capture } from '../capture/support.js';
import { faultcase, run, start } from '../support/cli.js';
import { copyOf, file, fixture, folder, read, readJson, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { reproduced, shippedTicket } from '../support/tickets.js';

const CODE = 'repro/app/quote-rates.mjs';
const QUICK = ['--runner', LOCAL, '--runs', '1'];
const PATCH = fixture('tickets/fetch-html-502/fix.patch');
const resume = (out, ...flags) => run(['-o', out, '--resume', ...QUICK, ...flags]);
const verify = (out) => faultcase(['verify', out, ...QUICK]);
const exiting = (text) => `process.exit(0);\n${text}`;

describe('an edit of repro/app/', () => {
  let bare;
  let verified;
  let original;
  let fixed;
  beforeAll(async () => {
    bare = await reproduced(shippedTicket('fetch-html-502'));
    original = read(bare, CODE);
    verified = copyOf(bare);
    expect((await resume(verified, '--patch', PATCH)).exit).toBe(0);
    fixed = applyPatch(original, read(verified, 'fix/candidate.patch'));
  });

  it("becomes the fix, with its new files and an edited case, and without an editor's traces", async () => {
    const out = copyOf(bare, {
      [CODE]: `\ufeffimport './helper.mjs';\n${fixed}`.replaceAll('\n', '\r\n'),
      'repro/app/helper.mjs': 'export {};\n',
      [`${CODE}~`]: original,
      'case.yaml': (text) => `${text}\nargv: [--verbose]\n`,
    });
    symlinkSync('me@laptop.4711', join(out, 'repro/app/.#quote-rates.mjs'));
    expect((await verify(out)).stdout).toMatch(/^FAILED_PRE.*next +faultcase run -o \S+ --resume --runner/s);

    expect(await resume(out)).toMatchObject({ exit: 0, json: { result: 'VERIFIED', out } });
    expect(read(out, CODE)).toBe(original);
    expect(existsSync(join(out, 'repro/app/helper.mjs'))).toBe(false);
    expect(read(out, 'repro/failing_test.mjs')).toContain('--verbose');
    const patch = read(out, 'fix/candidate.patch');
    expect(patch.match(/^\+\+\+ .*/gm)).toEqual(['+++ b/repro/app/helper.mjs', `+++ b/${CODE}`]);
    expect(patch).not.toMatch(/[\r\ufeff]/);
  });

  it('that fails is kept beside the verified fix, also after verify has seen it', async () => {
    const out = copyOf(verified, { [CODE]: exiting });
    expect((await verify(out)).stdout).toMatch(/next +faultcase run -o \S+ --resume --runner/);
    const { exit, json, stderr } = await resume(out);
    expect([exit, json.result, json.kept]).toEqual([1, 'FAILED_POST', 'a verified fix']);
    expect(stderr).toContain(join(out, 'fix/edits/1.patch'));
    expect(applyPatch(read(out, CODE), read(out, 'fix/edits/1.patch'))).toBe(exiting(original));
    expect(read(out, 'fix/candidate.patch')).toBe(read(verified, 'fix/candidate.patch'));
    expect(readJson(out, 'fix/verification.json').result).toBe('VERIFIED');
  });

  it('gives way to --patch, in a bundle that has only input/', async () => {
    const input = await reproduced(shippedTicket('fetch-html-502'), LOCAL, ['--include-input']);
    const out = write(input, { [CODE]: exiting, 'case.yaml': null, 'analysis/compiled_case.json': null });
    expect((await resume(out, '--patch', file('quote-rates.mjs', fixed))).exit).toBe(0);
    expect(read(out, CODE)).toBe(original);
    expect(read(out, 'fix/edits/1.patch')).toContain('+process.exit(0);');
  });

  it('stays where it keeps the failure', async () => {
    const out = copyOf(bare, { [CODE]: (text) => `${text}// More to come.\n` });
    expect(await resume(out)).toMatchObject({ exit: 5, stderr: expect.stringContaining('that is no fix, and stays') });
    expect(read(out, CODE)).toBe(`${original}// More to come.\n`);
  });

  it('stays where the run is interrupted', async () => {
    const out = copyOf(bare, { [CODE]: fixed });
    const child = start('faultcase-run', ['-o', out, '--resume', ...QUICK]);
    child.stderr.on('data', (text) => String(text).includes('Taking your edit') && child.kill('SIGINT'));
    expect((await child).exitCode).toBe(130);
    expect(read(out, CODE)).toBe(fixed);
    expect(existsSync(join(out, 'fix/candidate.patch'))).toBe(false);
  });

  it('stays in a captured bundle, which says that it has no original', async () => {
    const { out } = await capture(folder({ 'main.js': 'throw new Error("no stock");\n' }), ['node', 'main.js']);
    const { exit, stderr } = await resume(write(out, { 'repro/app/main.js': 'console.log(3);\n' }));
    expect([exit, read(out, 'repro/app/main.js')]).toEqual([1, 'console.log(3);\n']);
    expect(stderr).toContain('holds no other copy of the original');
  });
});
