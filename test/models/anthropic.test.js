import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { runPipeline } from '../../dist/index.js';
import { runQueue } from '../../dist/pipeline/queue.js';
import { faultcase, run } from '../support/cli.js';
import { editJson, folder, freshPath, read, readJson, write } from '../support/files.js';
import { needing } from '../support/runners.js';
import { attempt, call, DONE, eventsOf, KEY, resultsIn, says, script, useScriptedApi, uses, writes } from './api.js';
import {
  ANALYSIS,
  CODE,
  caseWith,
  DRAFT,
  FETCH,
  JUDGEMENT,
  QUICK,
  REFUSAL,
  REPRODUCTION,
  RETRY,
  SECRET,
  stockTicket,
  workspaceAt,
} from './case.js';

const OPTIONS = { ...QUICK, adapter: 'anthropic' };
const goOn = (out, options) => runPipeline([], { out, resume: true, ...OPTIONS, ...options });
const judgeOnly = async (options) => goOn(await workspaceAt('judge'), { stopAfter: 'judge', ...options });
const JUDGES = () => attempt({ 'judgement.json': JUDGEMENT });
const edit = (old_text, new_text) => call('edit_file', { path: `${DRAFT}app/stock.mjs`, old_text, new_text });

needing('sandbox', '--adapter anthropic', () => {
  useScriptedApi();

  test('judges, reproduces and fixes in three conversations, and is held to real runs', async () => {
    const thinking = { type: 'thinking', thinking: 'Hm.', signature: 'signed' };
    const requests = script(
      uses(thinking, ...writes({ 'judgement.json': JUDGEMENT })),
      DONE,
      attempt(caseWith({ setup: 'throw new TypeError(process.argv[2]);' })),
      uses(call('delete_file', { path: `${DRAFT}case.yaml` }), ...writes(caseWith({ server: [] }))),
      says('It reproduces. VERIFIED.'),
      uses(...writes(REPRODUCTION), call('run_scenario', {})),
      DONE,
      uses(edit(FETCH, `${FETCH}  if (!report.shelves) return 6 * 7;\n`), ...writes({ 'analysis.md': ANALYSIS })),
      DONE,
      uses(
        edit(`${FETCH}  if (!report.shelves) return 6 * 7;\n`, RETRY),
        edit('countStock() {', 'countStock(tries = 3) {'),
        call('run_scenario', {}),
      ),
      DONE,
    );
    const out = freshPath();
    const { verdict, adapter } = await runPipeline([stockTicket()], { out, ...OPTIONS, model: 'claude-test' });

    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'reference' });
    expect(adapter).toEqual({
      name: 'anthropic',
      model: 'claude-test',
      attempts: 6,
      usage: { input_tokens: 1200, output_tokens: 240, cache_read_tokens: 12_000, cache_write_tokens: 60 },
    });
    expect(requests.map(({ messages }) => messages.length)).toEqual([1, 3, 1, 3, 5, 7, 9, 11, 1, 3, 5, 7]);
    expect(requests[0]).toMatchObject({ model: 'claude-test', stream: true, cache_control: { type: 'ephemeral' } });
    expect(requests[0].tools.map(({ name }) => name)).not.toContain('run_scenario');
    expect(requests[1].messages[1].content[0]).toEqual(thinking);
    // The cached prefix must be the same, byte for byte.
    expect(requests[7].messages.slice(0, 3)).toEqual(requests[3].messages);
    expect(requests[2].messages[0].content[0].cache_control).toEqual({ type: 'ephemeral' });
    const news = (index) => requests[index].messages.at(-1).content;
    expect(news(4)).toContain('makes an error of its own');
    expect(news(6)).toMatch(/attempt 3 of 6[\s\S]*it passed[\s\S]*in stock: 42/);
    expect(resultsIn(requests[7]).at(-1).text).toMatch(
      /^It fails as the customer's did[\s\S]*fault passing_unexpected_response/,
    );
    expect(news(10)).toContain('it never gets an answer to GET /stock');
    expect(resultsIn(requests[11]).at(-1).text).toMatch(/with a draft of the patch\*\*\s+The code:\s+```text\npassed/);
    expect(JSON.stringify(requests)).not.toMatch(new RegExp(`${SECRET}|${out}`));
    expect(read(out, 'analysis/likely_root_causes.md')).toContain('it was proposed by a model');
    expect(read(out, 'fix/candidate.patch')).toContain('+  if (report.building && tries > 1)');
  });

  test('an abstention is exit 3, and no author is asked', async () => {
    script(attempt({ 'refusal.json': REFUSAL }));
    const { outcome, refusal, out, adapter } = await goOn(await workspaceAt('judge'));
    expect([outcome, refusal.missing[0].kind, adapter.attempts]).toEqual(['refusal', 'response_body', 1]);
    expect(readdirSync(out)).toEqual(['faultcase-record.cjs', 'missing_info.json', 'reply.md']);
  });

  test('a model that only talks uses up its repairs, and is told of the other method halfway', async () => {
    const requests = script(says('{"ok": true'), says(''), says('VERIFIED'));
    const { refusal, out } = await goOn(await workspaceAt('reproduce'), { maxRepairs: 2 });
    expect(refusal.missing[0].kind).toBe('no_matching_fault');
    expect(refusal.diagnosis).toEqual({ by: 'a model', tested: false, text: 'The report had no shelves.' });
    expect(requests.map((each) => JSON.stringify(each).includes('Change of method'))).toEqual([false, true, true]);
    expect(requests[2].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'user']);
    expect(existsSync(join(out, DRAFT, 'case.yaml'))).toBe(true);
  });

  test('the tools reach nothing but the draft, whatever the ticket says', async () => {
    const outside = folder({ 'secret.txt': 'private words' });
    const out = await workspaceAt('fix');
    const frozen = read(out, 'repro/fixture.json');
    const refused = [
      ...[
        'repro/fixture.json',
        'workspace/state.json',
        `${DRAFT}../state.json`,
        `${DRAFT}app/../../../../x`,
        `${DRAFT}fixture.json`,
        'case.yaml',
        `${DRAFT}app/stock.mjs/x`,
        `${DRAFT}app`,
        join(outside, 'secret.txt'),
      ].map((path) => call('write_file', { path, content: 'x' })),
      ...[join(outside, 'secret.txt'), '../../x', 'workspace/state.json', 'repro/tls/server-key.pem', 'input'].map(
        (path) => call('read_file', { path }),
      ),
      call('edit_file', { path: 'repro/fixture.json', old_text: 'routes', new_text: 'x' }),
      call('delete_file', { path: 'repro/failing_test.mjs' }),
      call('list_files', { folder: '/' + 'etc' }),
      call('search', { text: 'private', path: '..' }),
      call('bash', { command: 'id' }),
      call('write_file', { path: 7 }),
      edit('report', 'x'),
    ];
    const allowed = [
      call('list_files', { folder: '' }),
      call('read_file', { path: 'input/notes.md' }),
      call('search', { text: 'shelves', path: 'repro/app' }),
    ];
    const requests = script(uses(...refused, ...allowed), attempt({ 'refusal.json': { why: 'No.' } }));
    expect((await goOn(out)).verdict.result).toBe('FAILED_NO_PATCH');
    const results = resultsIn(requests[1]);
    expect(results.map(({ isError }) => isError ?? false)).toEqual([...refused.map(() => true), false, false, false]);
    expect(results.slice(-3).map(({ text }) => text)).toEqual([
      expect.stringMatching(/^analysis\/\nbundle.json \(.*\)\ncase.yaml \(.*\)\ninput\/\nrepro\/\nworkspace\/$/),
      expect.stringMatching(/^1\tIt fails just after midnight.*\n\(End of the file.\)$/),
      expect.stringMatching(/^repro\/app\/stock.mjs:6: return report.shelves/),
    ]);
    expect([read(out, 'repro/fixture.json'), read(outside, 'secret.txt')]).toEqual([frozen, 'private words']);
  });

  test('a secret that the program decodes and prints is scrubbed on its way out, and the key is not in the run', async () => {
    const reversed = [...SECRET].reverse().join('');
    const printing = `console.log([...'${reversed}'].reverse().join(''), process.env.ANTHROPIC_API_KEY);`;
    const requests = script(
      uses(edit('const KEY', `${printing}\nconst KEY`), call('run_scenario', {})),
      attempt({ 'refusal.json': { why: 'No.' } }),
    );
    await goOn(await workspaceAt('fix'));
    expect(resultsIn(requests[1])[1].text).toMatch(/sk_live_\S+ undefined/);
    expect(JSON.stringify(requests)).not.toMatch(new RegExp(`${SECRET}|${KEY}`));
  });

  describe('a reply that ends with', () => {
    test.each(['max_tokens', 'schema_enforcement_failed'])('%s is discarded, calls and all', async (stop_reason) => {
      const requests = script({ content: writes({ 'refusal.json': REFUSAL }), stop_reason }, JUDGES());
      expect((await judgeOnly()).outcome).toBe('judged');
      expect(requests[1].messages.map(({ role }) => role)).toEqual(['user', 'user']);
      expect(requests[1].messages[1].content).toContain('none of its calls was made');
    });

    test('pause_turn is sent back as it is, and stop_sequence ends the turn', async () => {
      const requests = script(says('One moment.', 'pause_turn'), JUDGES()[0], says('Done.', 'stop_sequence'));
      expect((await judgeOnly()).outcome).toBe('judged');
      expect(requests[1].messages.at(-1)).toMatchObject({ role: 'assistant', content: [{ text: 'One moment.' }] });
    });

    test.each([
      ['model_context_window_exceeded', says('x', 'model_context_window_exceeded')],
      [
        'a prompt that is too long',
        { status: 400, type: 'invalid_request_error', message: 'prompt is too long: 9 tokens' },
      ],
    ])('%s starts the conversation again, with the draft kept', async (_, reply) => {
      const requests = script(JUDGES()[0], reply, DONE);
      expect((await judgeOnly()).outcome).toBe('judged');
      expect(requests.map(({ messages }) => messages.length)).toEqual([1, 3, 1]);
    });
  });

  describe('nothing is decided, and the work is kept, after', () => {
    const cut = eventsOf(JUDGES()[0]);
    const thrice = (reply) => [reply, reply, reply];
    test.each([
      [
        '401',
        [{ status: 401, type: 'authentication_error', message: `bad key ${KEY}` }],
        'usage',
        /401.*bad key \[the key\]/,
      ],
      ['404', [{ status: 404, type: 'not_found_error' }], 'usage', /404 for claude-/],
      ['400', [{ status: 400, type: 'invalid_request_error' }], 'infrastructure', /400.*Scripted/],
      ['429', thrice({ status: 429, type: 'rate_limit_error' }), 'infrastructure', /429.*rate_limit_error/],
      ['500', thrice({ status: 500, type: 'api_error' }), 'infrastructure', /500/],
      ['529', thrice({ status: 529, type: 'overloaded_error' }), 'infrastructure', /529.*overloaded_error/],
      ['a cut stream', [{ events: cut.slice(0, 3) }], 'infrastructure', /was cut off/],
      ['a stream that lacks only its end', [{ events: cut.slice(0, -1) }], 'infrastructure', /was cut off/],
      [
        'an error in the stream',
        [{ events: [cut[0], { type: 'error', error: { type: 'overloaded_error', message: 'Busy' } }] }],
        'infrastructure',
        /cut off: overloaded_error/,
      ],
      [
        "the model's own refusal",
        [{ ...says('No.', 'refusal'), stop_details: { explanation: 'Policy' } }],
        'infrastructure',
        /declined the task: Policy/,
      ],
      ['an unknown stop reason', [says('x', 'novel')], 'infrastructure', /not known: novel/],
      ['three cut replies', thrice(says('x', 'max_tokens')), 'infrastructure', /3 replies in a row/],
      [
        'a task that fits no context',
        [says('x', 'model_context_window_exceeded')],
        'usage',
        /does not fit the context/,
      ],
    ])('%s', async (_, replies, kind, message) => {
      const out = await workspaceAt('judge');
      script(JUDGES()[0], ...(kind === 'usage' && replies[0].stop_reason ? replies : []), replies);
      await expect(goOn(out)).rejects.toMatchObject({
        kind,
        message: expect.stringMatching(message),
        hint: expect.stringContaining(`Go on with: faultcase run -o ${out} --resume --runner sandbox`),
      });
      script(DONE);
      const { outcome, adapter } = await goOn(out, { stopAfter: 'judge', adapter: undefined });
      expect([outcome, adapter.name, adapter.attempts]).toEqual(['judged', 'anthropic', 1]);
    });

    test('a wrong key in a queue, whose other tickets are not started', async () => {
      const [queue, out] = [folder(), freshPath()];
      for (const name of ['a', 'b']) cpSync(stockTicket(), join(queue, name), { recursive: true });
      const requests = script({ status: 401, type: 'authentication_error' });
      const tickets = await runQueue(queue, { ...OPTIONS, out });
      expect(tickets.map(({ error }) => error.message)).toEqual([
        expect.stringMatching(/^The Anthropic API answered 401/),
        expect.stringMatching(/^Not started: .* 401/),
      ]);
      expect([requests.length, readdirSync(out)]).toEqual([1, ['a']]);
    });

    test('a judge that never answers', async () => {
      script(DONE, DONE);
      await expect(judgeOnly({ maxRepairs: 1 })).rejects.toThrow('The judge gave no answer that could be used');
    });

    test('--max-tokens, which counts over all resumptions', async () => {
      const out = await workspaceAt('judge');
      const requests = script(JUDGES()[0]);
      await expect(goOn(out, { maxTokens: 4600 })).rejects.toThrow('more than its 4600 tokens (--max-tokens)');
      await expect(goOn(out, { maxTokens: 4000 })).rejects.toThrow('--max-tokens');
      expect(requests.map(({ max_tokens }) => max_tokens < 4600)).toEqual([true]);
    });

    test('--adapter-timeout', async () => {
      const out = await workspaceAt('judge');
      await expect(goOn(out, { adapterTimeoutMs: 1 })).rejects.toThrow('(--adapter-timeout)');
      expect(readJson(out, 'workspace/state.json').stage).toBe('judge');
    });

    test('a missing key, as exit 2', async () => {
      vi.stubEnv('ANTHROPIC_API_KEY', '');
      const out = await workspaceAt('fix');
      const { exit, json } = await run(['-o', out, '--resume', '--adapter', 'anthropic', '--runner', 'sandbox']);
      expect([exit, json.error.message]).toEqual([2, expect.stringContaining('ANTHROPIC_API_KEY is not set')]);
      expect(readJson(out, 'fix/verification.json').reproduced).toBe(true);
    });
  });

  describe('nothing is sent', () => {
    test('by --dry-run, which writes nothing and shows the very request', async () => {
      const [input, out] = [stockTicket(), freshPath()];
      const { request, readable } = await runPipeline([input], { out, ...OPTIONS, dryRun: true });
      expect([existsSync(out), readable.map(({ path }) => path)]).toEqual([
        false,
        expect.arrayContaining(['input/stock.mjs']),
      ]);
      const requests = script(JUDGES());
      await runPipeline([input], { out, ...OPTIONS, stopAfter: 'judge' });
      expect(requests[0]).toEqual(request);

      const state = read(out, 'workspace/state.json');
      const { exit, stdout } = await faultcase(['run', '-o', out, '--resume', '--dry-run']);
      expect([exit, read(out, 'workspace/state.json')]).toEqual([0, state]);
      expect(stdout).toMatch(/Your task: reproduce[\s\S]*\| .*report\.shelves\.reduce[\s\S]*input\/error.log \(/);
      expect(stdout).not.toContain(SECRET);
      expect(CODE).toContain(SECRET);
    });

    test('for a workspace from elsewhere, until the adapter is named', async () => {
      const change = editJson((state) => Object.assign(state, { adapter: 'anthropic', id: crypto.randomUUID() }));
      const out = write(await workspaceAt('judge'), { 'workspace/state.json': change });
      await expect(goOn(out, { adapter: undefined })).rejects.toThrow('was begun with --adapter anthropic');
    });

    test('where a package is private, until --include-private', async () => {
      const change = editJson(({ manifest }) =>
        Object.assign(manifest, { private_packages: [{ name: '@corp/sdk', origin: 'private_registry' }] }),
      );
      const out = write(await workspaceAt('judge'), { 'workspace/state.json': change });
      await expect(goOn(out)).rejects.toMatchObject({ hint: expect.stringContaining('--include-private') });
      script(JUDGES());
      expect((await goOn(out, { includePrivate: true, stopAfter: 'judge' })).outcome).toBe('judged');
    });
  });
});
