import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { verdictSchema } from '../../src/bundle/verdict.ts';
import { faultcase, NO_ENGINE, run, verify } from '../support/cli.js';
import { file, fixture, freshPath, read, readJson } from '../support/files.js';
import { LOCAL, needing, onBothRunners } from '../support/runners.js';
import { reproduced, shippedTicket } from '../support/tickets.js';

const TICKETS = [
  ['fetch-html-502', 'reference', 'quote-rates.mjs'],
  ['jsonwebtoken-string-payload', 'asserted', 'invite.js'],
];

onBothRunners('a shipped ticket', (runner) => {
  // The tests below take each ticket through the other runner.
  it.each([TICKETS[runner === 'docker' ? 0 : 1]])(
    '%s reproduces, then verifies with its fix',
    async (name, oracle, code) => {
      const out = freshPath();
      const first = await run([shippedTicket(name, runner), '-o', out, '--runner', runner, '--runs', '1']);
      expect(first).toMatchObject({ exit: 5, json: { result: 'FAILED_NO_PATCH', reproduced: true, fixed: null } });
      expect(readdirSync(join(out, 'fix'))).toEqual(['verification.json']);
      expect(readdirSync(join(out, 'repro/app'))).toEqual([code]);
      const { cause } = first.json;
      expect(cause).toMatch(
        oracle === 'reference'
          ? /^The failure happens when the server answers `GET \/v2\/rates` with status 502 .* line 7 of `quote-rates.mjs` .* assumes that the body is JSON/
          : /^`jsonwebtoken` 9.0.2 turns down the call from line 4 of `invite.js`.* the server plays no part/,
      );
      expect(read(out, 'reply.md').split('\n\n')[1]).toBe(cause);

      const resume = (...flags) => run(['-o', out, '--resume', '--runner', runner, ...flags]);
      const patch = ['--patch', fixture('tickets', name, 'fix.patch')];
      // With no server there is no healthy run, so a person has to say that the result is right.
      if (oracle === 'asserted')
        expect(await resume(...patch, '--runs', '1')).toMatchObject({
          exit: 1,
          json: { result: 'FAILED_UNPROVEN', oracle: 'no_failure', unproven: { expect: { prints: ['176'] } } },
        });
      const { exit, json } = await resume(...(oracle === 'asserted' ? ['--accept'] : patch));
      expect(json).toMatchObject({ result: 'VERIFIED', runner, oracle, reproduced: true, same_bug: true, fixed: true });
      expect(exit).toBe(0);
      expect(json.pre).toMatchObject([1, 2, 3].map((n) => ({ run: n, exit: 1, signature_match: true })));
      expect(json.post).toMatchObject([1, 2, 3].map((n) => ({ run: n, exit: 0 })));
      expect(json.pre[0].observed.exception_type).toBe(
        readJson(fixture('tickets', name, 'expected.json')).exception_type,
      );
      expect(verdictSchema.strict().parse(readJson(out, 'fix/verification.json')).result).toBe('VERIFIED');
      expect(read(out, 'fix/verification.json')).not.toContain(join(out, '..'));
    },
  );
});

describe('a patch that is no fix', () => {
  it.each(TICKETS.slice(0, 1))('%s: exits 1 whether it does nothing or only exits 0', async (name, _, code) => {
    const out = await reproduced(shippedTicket(name));
    const original = read(out, 'repro/app', code);
    for (const text of [`${original}// fixed\n`, `process.exit(0);\n${original}`]) {
      const { exit, json } = await run([
        '-o',
        out,
        '--resume',
        '--patch',
        file(code, text),
        '--runner',
        LOCAL,
        '--runs',
        '1',
      ]);
      expect([exit, json.result, json.fixed], text).toEqual([1, 'FAILED_POST', false]);
    }
    const resume = async () =>
      (await faultcase(['run', '-o', out, '--resume', '--runner', LOCAL, '--runs', '1'])).stdout;
    expect(await resume()).toMatch(/^FAILED_POST.*\nSee what it prints with: faultcase replay [^\n]* --patched\n/ms);
  });
});

it('refuses a ticket that holds only versions, and asks for nothing that it holds', async () => {
  const out = freshPath();
  const { exit, json } = await run([fixture('tickets/refuse-versions-only/input'), '-o', out], { env: NO_ENGINE });
  expect(exit).toBe(3);
  expect(readdirSync(out)).toEqual(['faultcase_record.py', 'missing_info.json', 'reply.md']);
  expect(read(out, 'reply.md')).toContain('what you expected to happen');
  const refusal = readJson(out, 'missing_info.json');
  expect(refusal.missing.map(({ kind }) => kind)).toEqual(['error_traceback', 'code_snippet']);
  expect(json).toMatchObject({ reproducible: false, missing: refusal.missing, hypotheses: [] });
});

it('makes a bundle with no engine, on an official digest, and verify then names the way out', async () => {
  const out = freshPath();
  const runner = LOCAL === 'sandbox' ? [] : ['--runner', LOCAL];
  const made = await run([shippedTicket('fetch-html-502'), '-o', out, '--repro-only', '--runs', '1', ...runner], {
    env: NO_ENGINE,
  });
  expect(made).toMatchObject({ exit: 0, json: { result: 'VERIFIED_REPRO_ONLY', runner: LOCAL } });
  expect(read(out, 'repro/Dockerfile')).toMatch(/^FROM node:\d+\.\d+\.\d+-bookworm-slim@sha256:[0-9a-f]{64}$/m);

  const saved = read(out, 'fix/verification.json');
  const { exit, json } = await verify([out], { env: NO_ENGINE });
  expect([exit, json.result, json.error.kind, json.reproduced]).toEqual([2, 'INFRA_ERROR', 'infrastructure', null]);
  expect(json.error.message).toContain('/nonexistent/docker.sock');
  expect(json.error.hint).toContain('--runner sandbox');
  expect(read(out, 'fix/verification.json')).toBe(saved);
});

needing('docker', "a bundle's README", () => {
  it('works as written, with no faultcase', async () => {
    const name = 'jsonwebtoken-string-payload';
    const out = freshPath();
    await run([
      shippedTicket(name, 'docker'),
      '-o',
      out,
      '--patch',
      fixture('tickets', name, 'fix.patch'),
      '--runs',
      '1',
    ]);
    const [failing, fixed, ...rest] = [...read(out, 'README.md').matchAll(/```sh\n(.*?)```/gs)].map(
      (match) => match[1],
    );
    expect(rest).toEqual([]);
    const shell = (script) =>
      execa('sh', ['-e', '-c', script], { cwd: out, reject: false, env: { TMPDIR: join(out, '..') } });
    expect(await shell(failing)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('FAIL Error: invalid expiresIn'),
    });
    expect(await shell(fixed)).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('PASS') });
  });
});
