import { chmodSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { runPipeline } from '../../dist/index.js';
import { file, folder, PROJECT, read, readJson } from '../support/files.js';
import { needing } from '../support/runners.js';
import { call, USAGE, writes } from './api.js';
import { ANALYSIS, DRAFT, fixed, JUDGEMENT, QUICK, REFUSAL, REPRODUCTION, SECRET, workspaceAt } from './case.js';

const SUCCESS = { type: 'result', subtype: 'success', is_error: false, result: 'Done.', usage: USAGE };
const turn = (calls, result = SUCCESS) => ({ calls, prints: [result] });
const goOn = (out, options) => runPipeline([], { out, resume: true, adapter: 'claude-cli', ...QUICK, ...options });

/** Puts the stand-in first on the PATH. Returns a function that gives what it was called with. */
function claude(...turns) {
  const program = join(PROJECT, 'test/models/stand-in-claude.js');
  const bin = folder({ claude: `#!/bin/sh\nexec '${process.execPath}' '${program}' "$@"\n` });
  chmodSync(join(bin, 'claude'), 0o755);
  const script = file('script.json', turns);
  vi.stubEnv('PATH', bin + delimiter + process.env.PATH);
  vi.stubEnv('STAND_IN', script);
  return () =>
    read(`${script}.log`)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
}

afterEach(() => vi.unstubAllEnvs());

needing('sandbox', '--adapter claude-cli', () => {
  test('runs in an empty folder with our tools alone, and is held to real runs', async () => {
    const out = await workspaceAt('judge');
    const code = read(out, 'repro/app/stock.mjs');
    const cheat = code.replace('report.shelves.reduce', '(report.shelves ?? []).reduce');
    const calls = claude(
      turn(writes({ 'judgement.json': JUDGEMENT })),
      turn([...writes(REPRODUCTION), call('write_file', { path: `${DRAFT}../../escaped`, content: '' })]),
      turn([...writes({ 'app/stock.mjs': cheat, 'analysis.md': ANALYSIS }), call('run_scenario', {})], {
        ...SUCCESS,
        subtype: 'error_max_turns',
        is_error: true,
      }),
      turn(writes({ 'app/stock.mjs': fixed(code) }), [{ type: 'assistant' }, SUCCESS]),
    );
    const { verdict, adapter } = await goOn(out, { model: 'opus' });
    expect(verdict.result).toBe('VERIFIED');
    expect(adapter).toMatchObject({
      name: 'claude-cli',
      model: 'scripted',
      attempts: 4,
      usage: { cache_read_tokens: 4000 },
    });

    const [judging, reproducing, cheating, fixing] = calls();
    expect(fixing.args.join(' ')).toMatch(
      /^-p .*--no-session-persistence --tools {2}--strict-mcp-config .*--model opus$/,
    );
    expect(fixing.args[fixing.args.indexOf('--allowedTools') + 1].split(',')).toEqual(fixing.tools);
    expect([judging.folder, judging.tools.length, fixing.tools.length]).toEqual([[], 6, 8]);
    expect([reproducing.results.at(-1).isError, existsSync(join(out, 'escaped'))]).toEqual([true, false]);
    expect(cheating.results.at(-1).content[0].text).toContain('in stock: 0');
    expect(fixing.stdin).toMatch(/Your task: fix it[\s\S]*attempt 2 of 6[\s\S]*FAILED_POST/);
    expect(JSON.stringify(calls())).not.toContain(SECRET);
  });

  test('may abstain, and --dry-run shows what it is given', async () => {
    const out = await workspaceAt('judge');
    const { request } = await goOn(out, { dryRun: true });
    const calls = claude(turn(writes({ 'refusal.json': REFUSAL })));
    expect((await goOn(out)).refusal.missing[0].kind).toBe('response_body');
    const [{ args, stdin, system }] = calls();
    expect(request).toMatchObject({ command: ['claude', ...args], stdin, system });
  });

  const spending = { type: 'assistant', message: { id: 'a', usage: USAGE } };
  test.each([
    [
      'no login',
      { prints: [{ ...SUCCESS, is_error: true, result: 'Not logged in' }], exit: 1 },
      'usage',
      /Not logged in/,
    ],
    [
      'an API error that it calls a success',
      turn([], { ...SUCCESS, is_error: true, result: 'API Error: 529' }),
      'infrastructure',
      /529/,
    ],
    [
      'an error of its own',
      { prints: [{ type: 'result', subtype: 'error_during_execution', errors: ['boom'] }], exit: 1 },
      'infrastructure',
      /boom/,
    ],
    [
      'a flag that it does not know',
      { stderr: "error: unknown option '--tools'\n", exit: 1 },
      'infrastructure',
      /exited 1: error: unknown option/,
    ],
    ['output that is no result', { prints: ['Hello'] }, 'infrastructure', /printed no result/],
    ['never using our tools', { prints: [SUCCESS] }, 'infrastructure', /never connected/],
    ['a tool that is not ours', { offers: ['Bash'], hangs: true }, 'infrastructure', /offers the model Bash/],
    ['--max-tokens', { prints: [spending], hangs: true }, 'usage', /--max-tokens/],
  ])('decides nothing after %s, and is stopped', async (_, played, kind, message) => {
    const out = await workspaceAt('judge');
    const calls = claude(played);
    await expect(goOn(out, { maxTokens: 1000 })).rejects.toMatchObject({
      kind,
      message: expect.stringMatching(message),
    });
    expect(readJson(out, 'workspace/state.json')).toMatchObject({ stage: 'judge', attempts: [] });
    expect(() => process.kill(calls()[0].pid, 0)).toThrow('ESRCH');
  });
});
