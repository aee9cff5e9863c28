import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { endingsIn } from '../../src/pipeline/transcript/read/formats/background.ts';
import { resultOf } from '../../src/pipeline/transcript/read/formats/codex-results.ts';
import { listTranscripts } from '../../src/pipeline/transcript/transcript.ts';
import { file, fixture, read } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { agentIn, jsonl, listed, rebuilt, saved } from './support.js';

const misread = (name) => fixture('misreads', `${name}.jsonl`);
const recordsIn = (name) => read(misread(name)).trim().split('\n').map(JSON.parse);
const session = (...records) => file('session.jsonl', jsonl(...records));
const TRACE =
  'Traceback (most recent call last):\n  File "/w/p/check.py", line 3, in <module>\nValueError: wrong sum\n';

describe('a result that is written before its call', () => {
  it('gives the same failure and fix', async () => {
    const { files, fixed } = await rebuilt(misread('claude-result-first.control'));
    expect(fixed['calc.py']).toContain('a + b');
    expect(await rebuilt(misread('claude-result-first'))).toMatchObject({ files, fixed });
    expect(await listed(misread('claude-result-first'))).toEqual(['6 program 1 python3 check.py']);
  });

  it('does so for every call, and in Codex', async () => {
    const swapped = recordsIn('claude-result-first.control').map((_, i, all) => all[i ^ 1]);
    expect((await rebuilt(session(...swapped))).fixed['calc.py']).toContain('a + b');
    const [meta, call, result] = recordsIn('codex-script-shell-throws');
    expect(await listed(session(meta, result, call))).toEqual(['2 program 1 python3 check.py']);
  });
});

describe("a background command's end", () => {
  const started = recordsIn('claude-background-attachment').slice(0, -1);
  const notice = (status, summary = '', id = 'b1') =>
    `<task-notification>\n<task-id>${id}</task-id>\n<status>${status}</status>\n<summary>${summary}</summary>\n</task-notification>`;
  const queued = (prompt) => ({ type: 'attachment', attachment: { type: 'queued_command', prompt } });
  const FAILED = notice('failed', 'Background command "check" failed with exit code 1');
  const EXIT_1 = ['7 program 1 python3 check.py'];

  it.each(['claude-background-attachment', 'claude-background-attachment.control'])('is read in %s', async (name) =>
    expect(await listed(misread(name))).toEqual(EXIT_1),
  );

  it.each([
    ['in blocks', queued([{ type: 'text', text: FAILED }]), EXIT_1],
    ['after that of another', queued(`${notice('completed', '', 'b0')}\n${FAILED}`), EXIT_1],
    ['that is only queued', { type: 'queue-operation', operation: 'enqueue', content: FAILED }, EXIT_1],
    ['in a reminder', { type: 'user', message: { content: `<system-reminder>\n${FAILED}` } }, EXIT_1],
    [
      'of a stream',
      { type: 'system', subtype: 'task_notification', task_id: 'b1', status: 'failed' },
      ['7 program - python3 check.py'],
    ],
    ['that was killed', queued(notice('killed')), ['7 interrupted']],
    ['that went well', queued(notice('completed', 'Background command "see exit code 1" completed (exit code 0)')), []],
    ['that a person only quotes', queued(`What does ${FAILED} mean?`), []],
  ])('is read from a notice %s', async (_, record, expected) =>
    expect(await listed(session(...started, record))).toEqual(expected),
  );

  it('is never a failure without a word of one', () =>
    holds(soup('<task-notification>', '<task-id>', '</task-id>', '<status>', '</status>', 'completed', '"'), (text) =>
      expect(endingsIn(queued(text)).filter(({ status }) => status !== 'ok')).toEqual([]),
    ));
});

describe('a task runner', () => {
  it("runs the project's code", async () => {
    const { failures } = await listTranscripts([misread('claude-task-runners')], {});
    expect(failures).toHaveLength(18);
    expect(failures.filter(({ kind }) => kind !== 'test')).toMatchObject([
      { kind: 'program', command: 'mise exec -- python3 check.py' },
    ]);
  });

  it.each([
    ['mise x node@22 -- npm test', 'test'],
    ['conda run -n ci pytest', 'test'],
    ['nix develop .#ci -c pytest', 'test'],
    ['bazelisk test //...', 'test'],
    ['poe test', 'test'],
    ['task', 'program'],
    ['task ci', 'program'],
    ['task --list', 'shell'],
    ['mise install', 'shell'],
    ['mise exec -- pip install pytest', 'shell'],
    ['composer require phpunit/phpunit', 'shell'],
    ['pixi add pytest', 'shell'],
    ['hatch env create test', 'shell'],
  ])('in `%s` is a failure of the kind %s', async (command, kind) =>
    expect(await listed(saved(agentIn('claude').ran(command, TRACE, 1)))).toEqual([
      expect.stringContaining(` ${kind} 1 `),
    ]),
  );
});

describe("a script of Codex's", () => {
  const item = (payload) => ({ type: 'response_item', payload });
  const rollout = (...payloads) => session({ type: 'session_meta', payload: { cwd: '/w/p' } }, ...payloads.map(item));
  const exec = (call_id, ...lines) => ({ type: 'custom_tool_call', call_id, name: 'exec', input: lines.join('\n') });
  const wait = (call_id) => ({ type: 'function_call', call_id, name: 'wait', arguments: '{"cell_id":"7"}' });
  const ends = (call_id, how, ...texts) => ({
    type: 'custom_tool_call_output',
    call_id,
    output: [`Script ${how}\nWall time 0.1 seconds\nOutput:\n`, ...texts].map((text) => ({ type: 'input_text', text })),
  });
  const CHECK = 'text(await tools.shell_command({ command: "python3 check.py" }));';
  const RESULT = `Exit code: 1\nWall time: 0.1 seconds\nOutput:\n${TRACE}`;
  const YIELDS = 'running with cell ID 7';

  it('shows the failure of a command that throws', async () => {
    const { failures } = await listTranscripts([misread('codex-script-shell-throws')], {});
    expect(failures).toMatchObject([{ kind: 'program', exit: 1, message: 'ValueError: wrong sum' }]);
  });

  it.each([
    [
      'throws after two waits',
      [ends('a', YIELDS), wait('b'), ends('b', YIELDS), wait('c'), ends('c', 'failed', `Script error:\n${RESULT}`)],
      ['7 program 1 python3 check.py'],
    ],
    [
      'prints before it yields',
      [ends('a', YIELDS, RESULT), wait('b'), ends('b', 'completed')],
      ['5 program 1 python3 check.py'],
    ],
    ['breaks afterwards', [ends('a', 'failed', RESULT, 'Script error:\nno x')], ['3 program 1 python3 check.py']],
    ['breaks first', [ends('a', 'failed', 'Script error:\nReferenceError: no x')], ['3 tool_error']],
    ['is ended', [ends('a', YIELDS), wait('b'), ends('b', 'terminated')], ['5 interrupted']],
    ['is never waited for', [ends('a', YIELDS)], ['2 unanswered']],
  ])('is read where it %s', async (_, rest, expected) =>
    expect(await listed(rollout(exec('a', CHECK), ...rest))).toEqual(expected),
  );

  it('applies the patches before the command that throws, and none after it', async () => {
    const adds = (text) =>
      `await tools.apply_patch(${JSON.stringify(`*** Begin Patch\n*** Add File: check.py\n+${text}\n*** End Patch`)});`;
    const path = rollout(exec('a', adds('one'), CHECK, adds('two')), ends('a', 'failed', `Script error:\n${RESULT}`));
    const { files, fixed } = await rebuilt(path);
    expect([files, fixed]).toEqual([{ 'check.py': 'one\n' }, { 'check.py': 'one\n' }]);
  });

  it('has an exit code only where its text states one', () =>
    holds(
      fc.constantFrom('failed', 'completed', 'terminated', YIELDS),
      soup('Script error:\n', 'Script failed\n', 'Output:\n', 'Wall time', '1', '\n'),
      (how, text) => expect(resultOf(`Script ${how}\nOutput:\n${text}`).exit).toBeUndefined(),
    ));
});

describe("another agent's transcript", () => {
  it('is refused by name', () =>
    expect(listed(misread('qwen-taken-for-claude'))).rejects.toThrow(/Qwen Code .* does not read/));

  it.each([
    [{ content: [{ type: 'toolCall', name: 'bash' }] }, 'another agent'],
    [{ content: null, tool_calls: [{ function: { name: 'bash' } }] }, "OpenAI's chat API"],
  ])('is refused with the message %j', (message, name) =>
    expect(listed(session({ sessionId: 's', type: 'assistant', message }))).rejects.toThrow(name),
  );
});
