import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readLogFailure } from '../../src/pipeline/log-failure.ts';
import { readEvidence } from '../../src/pipeline/ticket/intake.ts';
import { faultcase, run } from '../support/cli.js';
import { file, fixture, folder, freshPath, PROJECT } from '../support/files.js';
import { fingerprintIn, noise, sample } from './support.js';

const BURIED = fixture('logs', 'node-buried.log');
const RUBY = sample('ruby-nomethod');

test('--json gives the failure, and lists the others for --pick', async () => {
  const { exit, json } = await faultcase(['signature', BURIED, '--json']);
  expect(exit).toBe(0);
  expect(json).toMatchObject({
    language: 'node',
    exception_type: 'RangeError',
    causes: [],
    can_bundle: true,
    signature: { case_id: json.fingerprint },
    others: [{ pick: 2, exception_type: 'SyntaxError' }],
  });
  const { stdout } = await faultcase(['signature', BURIED, '--pick', '2']);
  expect(stdout).toMatch(/^SyntaxError: [\s\S]*--pick N:\n +1 +RangeError: /);
});

test.each([
  ['3', '--pick is 3, and the input holds 2 failures.'],
  ['0', '--pick is "0"; expected a whole number of 1 or more.'],
])('--pick %s is refused', async (pick, message) => {
  expect(await faultcase(['signature', BURIED, '--pick', pick, '--json'])).toMatchObject({
    exit: 2,
    json: { error: { kind: 'usage', message } },
  });
});

test('a log with no failure is exit 3', async () => {
  expect(await faultcase(['signature', '-', '--json'], { input: noise(5) })).toMatchObject({
    exit: 3,
    json: { missing: [{ kind: 'error_traceback' }] },
  });
});

test('a language with no bundles is said to have none, and has a signature', async () => {
  const { exit, json, stderr } = await faultcase(['signature', '-', '--json'], { input: gzipSync(RUBY) });
  expect([exit, json.can_bundle, json.signature.exception_type]).toEqual([0, false, 'NoMethodError']);
  expect(stderr).toContain('reads Ruby traces, and cannot yet make a bundle');
  const refusal = await run([folder({ 'error.log': RUBY }), '-o', freshPath()]);
  expect([refusal.json.missing[0].kind, refusal.json.signature]).toEqual(['unsupported_language', json.signature]);
});

test('compare reads standard input and a pipe', async () => {
  const [a, b] = ['go-nil-deref', 'go-nil-deref-journald'].map((name) => fixture('logs', `${name}.log`));
  const script = '"$0" bin/faultcase.js compare - <(cat "$2") < "$1"';
  const { stdout } = await execa('bash', ['-c', script, process.execPath, a, b], { cwd: PROJECT });
  expect(stdout).toMatch(/^SAME BUG/);
});

test.each([
  ['a byte-order mark', Buffer.from(`\ufeff${RUBY}`)],
  ['UTF-16 with no mark', Buffer.from(RUBY, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${RUBY}`, 'utf16le').swap16()],
  ['carriage returns alone', Buffer.from(RUBY.replaceAll('\n', '\r'))],
  ['gzipped UTF-16', gzipSync(Buffer.from(`\ufeff${noise(3000)}${RUBY}`, 'utf16le'))],
  ['gzip that was cut short', gzipSync(RUBY).subarray(0, -8)],
])('%s changes nothing', async (_, bytes) => {
  expect((await readLogFailure(file('a.log', bytes), {})).fingerprint).toBe(fingerprintIn(RUBY));
});

test.each([
  [gzipSync(noise(5000)), 'a.log is over the limit of 64 KB.'],
  [gzipSync(RUBY).fill(255, 10, 40), 'a.log is a damaged gzip file.'],
  [Buffer.alloc(500, 1), 'a.log is not text.'],
])('bad bytes are refused, case %#', async (bytes, message) => {
  await expect(readLogFailure(file('a.log', bytes), { maxInputBytes: 65_536 })).rejects.toMatchObject({
    kind: 'usage',
    message,
  });
});

test('the pipeline takes the failure that the ticket is about, or the one that is picked', async () => {
  const input = folder({
    'ticket.md': 'Start-up logs a SyntaxError.\n',
    'app.log.1.gz': gzipSync(sample('node-buried')),
  });
  const failure = async (pick) => (await readEvidence(input, { pick })).failure;
  const line =
    sample('node-buried')
      .split('\n')
      .findIndex((text) => text.includes('SyntaxError: ')) + 1;
  expect(await failure()).toMatchObject({ type: 'SyntaxError', file: 'app.log.1.gz', line });
  expect(await failure(2)).toMatchObject({ type: 'RangeError' });
});

test('an error that was pasted into a ticket does not count as the ticket speaking of it', async () => {
  const logged = 'sync failed: MailError: the relay refused us\n    at send (/srv/app/a.js:1:1)\n';
  const { failure } = await readLogFailure(file('ticket.txt', `It crashes.\n\n${logged}\n${RUBY}`), {});
  expect(failure.exception_type).toBe('NoMethodError');
});

test('standard input cannot be both sides of a comparison', async () => {
  const { exit, json } = await faultcase(['compare', '-', '-', '--json'], { input: RUBY });
  expect([exit, json.error.message]).toEqual([2, 'Standard input was named twice, and can be read only once.']);
});
