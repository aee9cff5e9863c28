import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findSessions } from '../../src/pipeline/transcript/read/find.ts';
import { formatOf, recordsOf } from '../../src/pipeline/transcript/read/records.ts';
import { listTranscripts } from '../../src/pipeline/transcript/transcript.ts';
import { file, fixture, folder, read } from '../support/files.js';
import { holds } from '../support/property.js';
import { Agent, HOME } from './agent.js';
import { agentIn, fails, jsonl, listed, passes, rebuilt, saved } from './support.js';

const NODE = read(fixture('transcripts', 'claude-node.jsonl'));
const CRASH = `${HOME}/a.js:1\nnull.x;\n     ^\n\nTypeError: no x\n    at main (${HOME}/a.js:1:6)\n\nNode.js v20.20.2\n`;
const codex = (...payloads) =>
  file(
    'rollout.jsonl',
    jsonl(
      { type: 'session_meta', payload: { cwd: HOME } },
      ...payloads.map((payload) => ({ type: 'response_item', payload })),
    ),
  );
const call = (call_id, name, input) => ({ type: 'function_call', call_id, name, arguments: JSON.stringify(input) });
const answer = (call_id, output) => ({ type: 'function_call_output', call_id, output });

describe('formats', () => {
  it.each([
    ['claude', 'claude-code', 'program'],
    ['subagent', 'claude-code', 'program'],
    ['stream', 'claude-stream', 'program'],
    ['failpack', 'failpack', 'program'],
    ['codex', 'codex', 'program'],
    ['cursor', 'cursor', 'unrecorded'],
  ])('reads %s', async (format, name, kind) => {
    const agent = fails(agentIn(format).write('a.js', 'one\n')).edit('a.js', [['one', 'two']]);
    const { formats, failures } = await listTranscripts([saved(agent)], {});
    expect(formats).toEqual([name]);
    expect(failures).toMatchObject([{ pick: 1, kind, command: 'node check.js', exit: format === 'cursor' ? null : 1 }]);
    expect(await rebuilt(agent)).toMatchObject({ files: { 'a.js': 'one\n' }, fixed: { 'a.js': 'two\n' } });
  });

  it.each([
    ['a byte-order mark and CRLF', `\ufeff${NODE.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${NODE}`, 'utf16le')],
    ['carriage returns alone', NODE.replaceAll('\n', '\r')],
    ['commas after its records', NODE.replaceAll('\n', ',\n')],
    ['its records in an array', `[${NODE.trim().split('\n')}]`],
    ['its records spread over lines', NODE.replace(/.+/g, (line) => JSON.stringify(JSON.parse(line), null, 2))],
    ['gzip', gzipSync(NODE)],
    ['a cut last line', `${NODE}{"parentUuid":"x","message":{"con`],
    ['no last line feed', NODE.trimEnd()],
    ['records that a resumed session wrote again', NODE + NODE],
    ['a first record longer than the head', NODE.replace('The tests are red.', 'long '.repeat(30_000))],
  ])('reads a file with %s like a clean one', async (_, bytes) => {
    const path = file('session.jsonl', bytes);
    expect(await listed(path)).toEqual(['5 test 1 npm test']);
    expect((await rebuilt(path)).fixed).toEqual((await rebuilt(fixture('transcripts', 'claude-node.jsonl'))).fixed);
  });

  it('says which lines it left out', async () => {
    const notices = [];
    await listTranscripts([file('s.jsonl', `${NODE}{"cut`)], { onProgress: ({ message }) => notices.push(message) });
    expect(notices.at(-1)).toMatch(/^Left out 1 line of .*s\.jsonl, from line 16: cut off/);
  });

  it('takes no log for a transcript', () => {
    for (const head of [
      jsonl({ type: 'session_start', session_id: 'a' }, { type: 'error', message: 'boom' }),
      jsonl({ role: 'user', message: 'signed in' }),
      jsonl({ log: NODE }),
      `The customer pasted this.\n\n\`\`\`\n${NODE.split('\n')[0]}\n\`\`\`\n`,
    ])
      expect(formatOf(head)).toBeUndefined();
  });

  it('gives the same records however the text is cut into chunks', () =>
    holds(fc.array(fc.nat(NODE.length), { maxLength: 8 }), async (cuts) => {
      const ends = [0, ...cuts.sort((a, b) => a - b), NODE.length];
      const records = [];
      for await (const [record] of recordsOf(ends.slice(1).map((end, i) => NODE.slice(ends[i], end))))
        records.push(record);
      expect(jsonl(...records)).toBe(NODE);
    }));

  it('survives any value in any field', async () => {
    const sessions = ['claude', 'stream', 'failpack', 'cursor', 'codex'].map((format) =>
      passes(fails(agentIn(format).write('a.js', 'one\n').read('a.js')).edit('a.js', [['one', 'two']])),
    );
    const odd = fc.constantFrom(null, 0, -1, 1e99, true, '', 'x', '/', [], [null], {}, { toString: 1 });
    await holds(fc.constantFrom(...sessions), fc.nat(150), odd, async (agent, nth, value) => {
      let count = 0;
      const spoiled = agent.records.map((record) =>
        JSON.stringify(record, (key, each) => (key && count++ === nth ? value : each)),
      );
      const { failures } = await listTranscripts([file('s.jsonl', spoiled.join('\n'))], {});
      expect(failures.length).toBeLessThanOrEqual(2);
    });
  });
});

describe('failures', () => {
  it.each([
    ['node a.js', CRASH, 1, 'program 1'],
    ['cd sub && node a.js 2>&1 | tail -20', CRASH, 0, 'program -'],
    ['node a.js || true', CRASH, 0, 'program -'],
    ['node a.js; echo "exit: $?"', 'wrong\nexit: 3\n', 0, 'program -'],
    ['pytest -v | tail -1', '===== 1 failed, 2 passed in 0.03s =====\n', 0, 'test -'],
    ['python -m shop.report', 'no orders\n', 2, 'program 2'],
    ['grep -r Error .', CRASH, 0, undefined],
    ['pytest | tail -1', '===== 3 passed in 0.03s =====\n', 0, undefined],
    ['npm test | grep FAIL', '', 1, 'unrecorded -'],
    ['cd api && npm test', '(eval):cd:1: no such file or directory: api', 1, 'shell 1'],
    ['ls nothing', 'ls: nothing: No such file or directory\n', 2, 'shell 2'],
    ['pytest', 'bash: pytest: command not found\n', 127, 'machine 127'],
    ['npm test', 'sh: 1: vitest: not found\n', 127, 'machine 127'],
    ['npm install', 'npm error code EAI_AGAIN\n', 1, 'machine 1'],
    ['node a.js', CRASH.replace('no x', 'permission denied'), 1, 'program 1'],
  ])('%s', async (command, output, exit, expected) => {
    expect(await listed(saved(agentIn('claude').ran(command, output, exit)))).toEqual(
      expected ? [`3 ${expected} ${command}`] : [],
    );
  });

  it('keeps what never ran apart', async () => {
    const agent = agentIn('claude')
      .refused('Bash', { command: 'npm test' }, "The user doesn't want to proceed with this tool use.")
      .refused('Bash', { command: 'npm test' }, 'Permission to use Bash with command npm test has been denied.')
      .refused('Bash', { command: 'npm test' }, '<tool_use_error>Sibling tool call errored</tool_use_error>')
      .refused('Bash', { command: 'npm test' }, '[Request interrupted by user for tool use]');
    fails(agent).records.pop();
    expect(await listed(saved(agent))).toEqual([
      '3 denied',
      '5 denied',
      '7 tool_error',
      '9 interrupted',
      '10 unanswered',
    ]);
  });

  it('pairs results by id, and follows a command into the background', async () => {
    const agent = agentIn('claude').tool(
      'Bash',
      { command: 'node a.js' },
      'Command running in background with ID: b1',
      { backgroundTaskId: 'b1' },
    );
    agent.ran('false', '', 1).ran('true', '');
    agent.records.push(...agent.records.splice(4, 1));
    agent.tool('TaskOutput', { task_id: 'b1' }, '', { task: { exitCode: 7, output: CRASH } });
    expect(await listed(saved(agent))).toEqual(['9 program 7 node a.js', '7 shell 1 false']);
  });

  it('reads a command that the person ran', async () => {
    const said = (content) => ({ type: 'user', sessionId: 's', cwd: HOME, message: { content } });
    const text = jsonl(
      said('<bash-input>node a.js</bash-input>'),
      said(`<bash-stdout></bash-stdout><bash-stderr>${CRASH}</bash-stderr>`),
    );
    expect(await listed(file('s.jsonl', text))).toEqual(['2 program - node a.js']);
  });

  it("finds a long output in the session's own folder, and nowhere else", async () => {
    const elsewhere = file('out.txt', CRASH);
    const { text } = agentIn('claude').tool(
      'Bash',
      { command: 'node a.js | cat' },
      `<persisted-output>\nOutput too large (88KB). Full output saved to: ${elsewhere}\n`,
    );
    expect(await listed(file('s.jsonl', text))).toEqual(['3 unrecorded - node a.js | cat']);
    expect(await listed(folder({ 's.jsonl': text, 's/tool-results/out.txt': CRASH }))).toEqual([
      '3 program - node a.js | cat',
    ]);
  });

  it("reads each of Codex's ways to word a result, and an event only once", async () => {
    const path = codex(
      call('a', 'shell', { command: ['bash', '-lc', 'node a.js'] }),
      answer('a', JSON.stringify({ output: CRASH, metadata: { exit_code: 2 } })),
      call('b', 'shell_command', { command: 'node b.js' }),
      answer('b', 'Exit code: 0\nWall time: 1 seconds\nOutput:\nProcess exited with code 9\n'),
      call('c', 'exec_command', { cmd: 'node c.js' }),
      answer('c', 'Chunk ID: 1\nProcess running with session ID 41\nOutput:\nstarting\n'),
      call('d', 'write_stdin', { session_id: 41, chars: '' }),
      answer('d', `Chunk ID: 2\nProcess exited with code 3\nOutput:\n${CRASH}`),
      call('e', 'shell', { command: ['node', 'e f.js'] }),
      { type: 'exec_command_end', call_id: 'e', command: ['node', 'e f.js'], exit_code: 4, aggregated_output: CRASH },
      answer('e', 'Exit code: 4\nOutput:\n'),
      call('f', 'shell_command', { command: 'node f.js' }),
      answer('f', 'exec command rejected by user'),
    );
    expect(await listed(path)).toEqual([
      '3 program 2 node a.js',
      '9 program 3 node c.js',
      "11 program 4 node 'e f.js'",
      '14 denied',
    ]);
  });

  it("reads a script of Codex's without running it", async () => {
    const patch = '*** Begin Patch\n*** Add File: a.js\n+one\n*** End Patch';
    const input = `const patch = ${JSON.stringify(patch)};\nawait tools.apply_patch(patch);\ntext((await tools.exec_command({ cmd: 'node a.js' })).output);`;
    const item = {
      type: 'CommandExecution',
      id: 'inner',
      command: ['/bin/zsh', '-lc', 'node a.js'],
      exit_code: 1,
      aggregated_output: CRASH,
    };
    const [asked, answered] = [
      { type: 'custom_tool_call', name: 'exec', call_id: 'a', input },
      answer('a', [{ text: 'Script completed\nOutput:\n' }, { text: CRASH }]),
    ];
    for (const [path, line] of [
      [codex(asked, answered), '3 program - node a.js'],
      [codex(asked, { type: 'item_completed', item }, answered), '3 program 1 node a.js'],
    ]) {
      expect(await listed(path)).toEqual([line]);
      expect((await rebuilt(path)).files).toEqual({ 'a.js': 'one\n' });
    }
  });

  it('reads codex exec --json', async () => {
    const item = { type: 'command_execution', command: "bash -lc 'node a.js'", aggregated_output: CRASH, exit_code: 1 };
    const path = file('s.jsonl', jsonl({ type: 'thread.started', thread_id: 't' }, { type: 'item.completed', item }));
    expect(await listed(path)).toEqual(["2 program 1 bash -lc 'node a.js'"]);
  });

  it('scrubs what it lists', async () => {
    const key = `sk-ant-api03-${'FAKE0fake'.repeat(8)}`;
    const report = await listTranscripts(
      [saved(agentIn('claude').ran(`API_KEY=${key} node a.js`, `Error: ${key} is bad`, 1))],
      {},
    );
    expect(report.failures).toHaveLength(1);
    expect(JSON.stringify(report)).not.toContain(key);
  });
});

describe('inputs', () => {
  it.each(['session/subagents/agent-1.jsonl', 'agent-1.jsonl'])('puts %s among its session by time', async (name) => {
    const main = agentIn('claude').write('a.js', 'one\n');
    const sub = new Agent('subagent', main.root, { clock: main.clock, id: 'sub' });
    fails(sub.edit('a.js', [['one', 'two']]));
    passes(main.edit('a.js', [['two', 'three']]));
    const root = folder({ 'session.jsonl': main.text, [name]: sub.text });
    for (const input of [root, join(root, 'session.jsonl'), join(root, '**', '*.jsonl')]) {
      expect((await listTranscripts([input], {})).failures).toMatchObject([
        { file: join(root, name), passed_at: { line: 7 } },
      ]);
      expect(await rebuilt(input)).toMatchObject({ files: { 'a.js': 'two\n' }, fixed: { 'a.js': 'three\n' } });
    }
  });

  it('numbers the failures of several sessions as one list', async () => {
    const root = folder({ 'a.jsonl': NODE, 'b.jsonl': fails(agentIn('codex')).text, 'notes.md': 'Two sessions.' });
    expect(await findSessions([root], false, {})).toHaveLength(2);
    expect(await listed(root)).toEqual(['5 test 1 npm test', '4 program 1 node check.js']);
  });

  it('leaves a ticket a ticket, though it has a transcript', async () => {
    expect(await findSessions([folder({ 'a.jsonl': NODE, 'app.log': CRASH })], false, {})).toBeUndefined();
  });

  it.each([
    [() => file('a.log', CRASH), /a\.log holds no transcript/],
    [() => file('a.jsonl', ''), /a\.jsonl holds no transcript/],
    [() => file('a.jsonl.zst', Buffer.from([0x28, 0xb5, 0x2f, 0xfd])), /Zstandard/],
    [() => join(folder(), '*.jsonl'), /matches no file/],
    [() => join(folder(), 'a.jsonl'), /does not exist/],
  ])('names what is wrong with an input', (input, message) => expect(listed(input())).rejects.toThrow(message));
});
