import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { installHook, removeHooks } from '../../src/investigate/claude-hook/install.ts';
import { appended, removed } from '../../src/investigate/claude-hook/json-edit.ts';
import { answerStop } from '../../src/investigate/claude-hook/stop.ts';
import { faultcase } from '../support/cli.js';
import { folder, PROJECT, read, readJson, write } from '../support/files.js';
import { holds } from '../support/property.js';
import { git, NODE_TEST, repository, script, tests } from './support.js';

const FILE = '.claude/settings.json';
const init = (cwd, ...args) => faultcase(['init', '--json', '--claude-hook', ...args], { cwd });
const outcome = async (...given) => (await init(...given)).json.claude_hook.outcome;

/** Runs the project's hook as Claude Code does: through a shell, from any folder, with the event on stdin. */
function stopper(root) {
  const env = { CLAUDE_PROJECT_DIR: root, FAULTCASE_CACHE_DIR: folder() };
  return (repeated, cwd) =>
    execa('sh', ['-c', readJson(root, FILE).hooks.Stop.at(-1).hooks[0].command], {
      ...{ cwd: folder(), env, reject: false },
      input: JSON.stringify({ session_id: 's1', hook_event_name: 'Stop', stop_hook_active: repeated, cwd }),
    }).then(({ exitCode, stdout }) => (exitCode === 0 ? JSON.parse(stdout) : exitCode));
}

test('holds back "done" three times in a turn at most, and lets proven work through', async () => {
  const root = folder({ 'a.test.js': tests({ adds: 't.skip()' }), [FILE]: '{\n}' });
  await init(root, '--', ...NODE_TEST);
  const stop = stopper(root);
  const block = { decision: 'block', reason: expect.stringMatching(/^NOT PROVEN .*1 skipped/) };
  for (const repeated of [false, true, true]) expect(await stop(repeated)).toEqual(block);
  expect(await stop(true)).toEqual({ systemMessage: expect.stringContaining('NOT PROVEN') });
  expect(await stop(false)).toEqual(block);
  write(root, { 'a.test.js': tests({ adds: '' }) });
  expect(await stop(true)).toEqual({});
  write(root, { 'faultcase.yaml': 'wrong: 1' });
  expect(await stop(false)).toBe(1);
});

test('proves the worktree that the agent is in', async () => {
  const root = repository({ 'api/a.test.js': tests({ adds: '' }), 'docs/a.md': '' });
  await init(join(root, 'api'), '--', ...NODE_TEST);
  const [inner, outer] = [join(root, '.claude/worktrees/fix'), join(folder(), 'fix two')];
  for (const tree of [inner, outer]) git(root, 'worktree', 'add', '-q', '--detach', tree);
  write(inner, { 'api/a.test.js': tests({ adds: 'assert.fail()' }) });
  rmSync(join(outer, 'api'), { recursive: true });
  const stop = stopper(root);
  expect((await stop(false, join(inner, 'docs'))).reason).toMatch(/^NOT PROVEN .*\(in .*worktrees.fix.api\)/s);
  expect((await stop(false, outer)).reason).toMatch(/fix two.api does not exist/);
  for (const elsewhere of [join(root, 'docs'), repository({ a: '' })]) expect(await stop(false, elsewhere)).toEqual({});
});

test('lets go where a proof passes and fails by turns', async () => {
  vi.stubEnv('FAULTCASE_CACHE_DIR', folder());
  const decisions = [];
  for (let i = 0; i < 7; i++) {
    const event = JSON.stringify({ session_id: 's1', stop_hook_active: i > 0 });
    decisions.push((await answerStop(event, {}, i % 2 ? undefined : 'NOT PROVEN  x')).decision ?? 'stop');
  }
  vi.unstubAllEnvs();
  expect(decisions.join(' ')).toBe('block stop block stop block stop stop');
});

test.each(['', '{}', '{\n}\n', '{"hooks": { }}', '{"a": 1, "hooks": {"Stop": [\r\n]}}', '{"hooks": {"Other": []}}'])(
  'gives back %j as it was',
  async (text) => {
    const cwd = folder({ [FILE]: text });
    const request = { command: ['npm', 'test'], kind: 'tests', min: 1, results: [], timeoutMs: 1000, cwd };
    const outcomes = [];
    for (const given of [{}, {}, { min: 2 }, { kind: 'lint' }, { min: 3 }])
      outcomes.push((await installHook({ ...request, ...given }, {})).outcome);
    expect(outcomes.join(' ')).toBe('installed unchanged replaced installed replaced');
    expect(readJson(cwd, FILE).hooks.Stop).toHaveLength(2);
    await removeHooks(cwd);
    expect(read(cwd, FILE)).toBe(text);
  },
);

test('keeps what was added since, and leaves a file that is not UTF-8 alone', async () => {
  const cwd = folder({ [FILE]: '{}' });
  await init(cwd, '--', 'npm', 'test');
  write(cwd, { [FILE]: read(cwd, FILE).replace('{', '{"model": "x",') });
  await removeHooks(cwd);
  expect(read(cwd, FILE)).toBe('{"model": "x"\n}');
  const bytes = Buffer.from('{"name": "café"}', 'latin1');
  writeFileSync(join(cwd, FILE), bytes);
  const { json } = await init(cwd, '--', 'npm', 'test');
  expect([json.error.message, readFileSync(join(cwd, FILE))]).toEqual([expect.stringContaining('not UTF-8'), bytes]);
});

test("passes every word as it was typed, in the folder where it was typed, to the project's own faultcase", async () => {
  const root = repository({ "it's here/a": '' });
  mkdirSync(join(root, 'node_modules/.bin'), { recursive: true });
  symlinkSync(join(PROJECT, 'bin/faultcase.js'), join(root, 'node_modules/.bin/faultcase'));
  const words = ['a b', "it's", '$(touch x) `touch y`', '"; *', '', 'one\ntwo', '--json', 'é\\'];
  const command = script("require('fs').writeFileSync('words.json', JSON.stringify(process.argv.slice(1)))");
  const { json } = await init(join(root, "it's here"), '--', ...command, ...words);
  expect(json.claude_hook.commands[0]).toContain('"$CLAUDE_PROJECT_DIR"/node_modules/.bin/faultcase prove');
  await stopper(root)(false);
  expect(readJson(root, "it's here/words.json")).toEqual(words);
  expect(await outcome(root, '--remove')).toBe('removed');
  expect(existsSync(join(root, '.claude'))).toBe(false);
});

test('keeps one hook of each kind, and gives back the file byte for byte', async () => {
  const theirs = '{"hooks": [{"type": "command", "command": "faultcase prove -- make"}]}';
  const text = `\ufeff{\r\n\t"n": 12345678901234567890, "allow": ["a","b"],\r\n\t"hooks": {"Stop": [${theirs}]}\r\n}`;
  const root = folder({ 'real.json': text, '.claude/notes.md': '' });
  symlinkSync('../real.json', join(root, FILE));
  expect(await outcome(root, '--', 'npm', 'test')).toBe('installed');
  expect(await outcome(root, '--kind', 'types', '--', 'mypy')).toBe('installed');
  expect(await outcome(root, '--', 'npm', 'test')).toBe('unchanged');
  expect(await outcome(root, '--min', '5', '--timeout', '1m', '--', 'npm', 'test')).toBe('replaced');
  expect(JSON.parse(read(root, FILE).slice(1)).hooks.Stop.map(({ hooks }) => hooks[0].timeout)).toEqual([
    undefined,
    1860,
    120,
  ]);
  expect([await outcome(root, '--remove'), await outcome(root, '--remove')]).toEqual(['removed', 'absent']);
  expect([read(root, FILE), lstatSync(join(root, FILE)).isSymbolicLink()]).toEqual([text, true]);
});

test.each([
  ['{"hooks": ', ['--', 'x'], 'not valid JSON'],
  ['{"hooks": {"Stop": {}}}', ['--', 'x'], 'hooks.Stop: expected array'],
  ['{}', [], 'No command was given.'],
  ['{}', ['--remove', '--', 'x'], '--remove takes out every hook'],
])('leaves %s alone, given %j', async (text, args, words) => {
  const root = folder({ [FILE]: text });
  const { exit, json } = await init(root, ...args);
  expect([exit, json.error.message, read(root, FILE)]).toEqual([2, expect.stringContaining(words), text]);
  expect(readdirSync(join(root, '.claude'))).toEqual(['settings.json']);
});

test('an edit adds one value to any JSON object, and its removal restores the text', () =>
  holds(
    fc.dictionary(fc.stringMatching(/^[a-z"]{0,3}$/), fc.jsonValue()),
    fc.constantFrom(0, 2, '\t'),
    (object, indent) => {
      const text = JSON.stringify(object, null, indent);
      const edited = appended(text, ['hooks', 'Stop'], { a: 1 });
      expect(JSON.parse(edited)).toEqual({ ...JSON.parse(text), hooks: { Stop: [{ a: 1 }] } });
      expect(removed(edited, ['hooks'])).toBe(text);
    },
  ));
