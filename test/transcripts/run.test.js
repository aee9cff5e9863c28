import { existsSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { connect } from '../mcp/support.js';
import { faultcase, run } from '../support/cli.js';
import { fixture, folder, freshPath, read, readJson } from '../support/files.js';
import { gitIn, repository } from '../support/git.js';
import { LOCAL, needing } from '../support/runners.js';
import { Agent, HOME } from './agent.js';
import { NODE, NODE_FIX, NODE_SKIP, PYTHON, PYTHON_FIX } from './projects.js';
import { agentIn, fails, saved } from './support.js';

const recorded = (name) => fixture('transcripts', `${name}.jsonl`);
const TEST = 'node --test';

async function bundle(args, options) {
  const out = freshPath();
  const result = await run(['-o', out, '--runner', LOCAL, '--runs', '1', ...args], options);
  const patch = join(out, 'fix/candidate.patch');
  return { ...result, out, patch: existsSync(patch) ? read(patch) : undefined };
}

const readAll = (agent, files) => Object.keys(files).reduce((each, path) => each.read(path), agent);
const seen = (format = 'claude') => readAll(agentIn(format, NODE), NODE);
const filesUnder = (root) =>
  readdirSync(root, { recursive: true })
    .map((path) => join(root, path))
    .filter((path) => statSync(path).isFile());

needing('docker', 'a transcript', () => {
  it('gives a bundle that the verifier proves', async () => {
    const { exit, json } = await bundle([recorded('claude-node'), '--runner', 'docker']);
    expect([exit, json.result, json.runner]).toEqual([0, 'VERIFIED', 'docker']);
  });
});

describe.concurrent('run TRANSCRIPT', () => {
  it('verifies the fix of a Node test, from standard input', async () => {
    const { exit, json, patch, out } = await bundle(['-'], { input: gzipSync(read(recorded('claude-node'))) });
    expect([exit, json.result]).toEqual([0, 'VERIFIED']);
    expect(json.transcript).toMatchObject({
      picked: 1,
      failures: [{ file: 'stdin', line: 5, passed_at: { line: 15 } }],
    });
    expect(patch).toContain('+  return round(items.reduce((sum, item) => sum + item.price * item.quantity, 0));');
    expect(read(out, 'repro/app/src/cart.js')).toBe(NODE['src/cart.js']);
  });

  it('does not verify a skipped test', async () => {
    const { exit, stdout } = await faultcase(['run', recorded('claude-skipped'), '-o', freshPath(), '--runner', LOCAL]);
    expect(exit).toBe(1);
    expect(stdout).toMatch(/FAILED_STATIC .*may not change repro\/app\/test\/cart\.test\.js/);
    expect(stdout).toContain('The agent edited or skipped the tests, in test/cart.test.js.');
  });

  it('does not verify a skip beside an edit that mends nothing', async () => {
    const agent = seen()
      .bash(TEST)
      .edit('src/money.js', [['* 100', '* 1e2']])
      .edit('test/cart.test.js', NODE_SKIP)
      .bash(TEST);
    const { exit, json } = await bundle([saved(agent)]);
    expect([exit, json.result, json.transcript.tests_changed]).toEqual([1, 'FAILED_STATIC', ['test/cart.test.js']]);
  });

  it('verifies a true fix beside a new test, behind a pipe, and keeps no secret or prompt', async () => {
    const [key, line] = ['fake-key-0123456789abcdef', `cd ${HOME} && ${TEST} 2>&1 | tail -12`];
    const files = { ...NODE, 'notes.txt': `${key}\n` };
    const agent = agentIn('stream', files).bash(`export SHOP_API_KEY=${key}`);
    readAll(agent, files)
      .bash(line)
      .edit('src/cart.js', NODE_FIX)
      .bash('cp test/cart.test.js test/more.test.js')
      .bash(line);
    const { exit, patch, stderr, out } = await bundle([saved(agent)]);
    expect(exit).toBe(0);
    // The transcript has only the end of the output, which does not name the error.
    expect(readJson(out, 'repro/failure_signature.json').exception_type).toBe('AssertionError');
    expect(patch).not.toContain('more.test.js');
    expect(stderr).toContain('The agent also changed test/more.test.js.');
    expect(filesUnder(out).filter((path) => read(path).includes(key) || read(path).includes('Please fix'))).toEqual([]);
  });

  it("stops where a source file holds a key that the agent's shell was given", async () => {
    const key = 'FAKE9Lm2Pw4Rt6Vb8q7Zx';
    const agent = agentIn('claude', { ...NODE, 'src/money.js': `// ${key}\n${NODE['src/money.js']}` });
    const { exit, json, out } = await bundle([
      saved(readAll(agent.bash(`export SHOP_API_KEY=${key}`), NODE).bash(TEST)),
    ]);
    expect([exit, json.error.message, existsSync(out)]).toEqual([2, expect.stringContaining('src/money.js:1'), false]);
  });

  it('reproduces with no fix where the agent only left the test out of its command', async () => {
    const { exit, json } = await bundle([saved(seen().bash(TEST).bash(`${TEST} --test-name-pattern=empty`))]);
    expect([exit, json.reproduced]).toEqual([5, true]);
  });

  it('runs the command of a transcript that has no results, and leaves --repo as it was', async () => {
    const agent = new Agent('cursor', repository(NODE))
      .bash('node src/money.js')
      .bash('npm test')
      .edit('src/cart.js', NODE_FIX)
      .bash('npm test');
    const state = () => [
      gitIn(agent.root, 'status', '--porcelain'),
      ...filesUnder(agent.root).map((path) => read(path)),
    ];
    state();
    const before = state();
    const { exit, json } = await bundle([saved(agent), '--repo', agent.root]);
    expect([exit, json.transcript.picked]).toEqual([0, 2]);
    expect(state()).toEqual(before);
  });

  it('names the file that it lacks, and goes on with --repo', async () => {
    const path = saved(
      agentIn('claude', NODE)
        .read('package.json')
        .read('test/cart.test.js')
        .bash(TEST)
        .edit('src/cart.js', NODE_FIX)
        .bash(TEST),
    );
    const refused = await bundle([path]);
    expect(refused.exit).toBe(3);
    expect(readJson(refused.out, 'missing_info.json').missing).toMatchObject([
      {
        kind: 'source_file',
        why: 'src/money.js cannot be rebuilt, and src/cart.js imports it. It is never shown in the transcript.',
      },
    ]);
    expect((await bundle([path, '--repo', folder(NODE), '-o', refused.out, '--resume'])).exit).toBe(0);
  });

  it("runs the script that npm's output names where package.json is never shown, or asks for that file", async () => {
    const unshown = (files) => readAll(agentIn('claude', { ...files, 'package.json': SCRIPT }), files);
    const SCRIPT = '{ "scripts": { "test": "node a.js" }, "imports": { "#b": "./b.js" } }';
    const agent = unshown({ 'a.js': 'null.x;\n' }).bash('npm test').write('a.js', 'console.log(1);\n').bash('npm test');
    const { exit, json } = await bundle([saved(agent)]);
    expect([exit, json.transcript.assumed]).toEqual([1, [expect.stringMatching(/package\.json .* `node a\.js`/)]]);
    expect(json.unproven).toEqual({ manifest: { expect: { contains: ['1'] } } });
    const needy = await bundle([saved(unshown({ 'a.js': "require('#b');\n", 'b.js': 'null.x;\n' }).bash('npm test'))]);
    expect([needy.exit, needy.json.missing[0].why]).toEqual([3, expect.stringMatching(/^package\.json cannot/)]);
  });

  it('does not verify a fix that changes only the script that checks', async () => {
    const files = { 'sum.js': 'exports.sum = 3;\n', 'check.js': "if (require('./sum').sum !== 4) process.exit(1);\n" };
    const agent = readAll(agentIn('claude', files), files).bash('node check.js');
    const { json } = await bundle([saved(agent.edit('check.js', [['4', '3']]).bash('node check.js'))]);
    expect([json.result, json.oracle]).toEqual(['FAILED_UNPROVEN', 'no_failure']);
  });

  it('names a data file once the run shows that it is needed', async () => {
    const files = {
      'a.js': "const { n } = JSON.parse(require('fs').readFileSync('data.json'));\nn.toFixed();\n",
      'data.json': '{}',
    };
    const { exit, json } = await bundle([saved(agentIn('claude', files).read('a.js').bash('node a.js'))]);
    expect([exit, json.missing[0].why]).toEqual([
      3,
      expect.stringMatching(/^data\.json cannot be rebuilt, and a\.js names it/),
    ]);
  });

  it('names a file that a script changed, before the failure or in the fix', async () => {
    const script =
      "const fs = require('fs');\nfs.writeFileSync('a.js', fs.readFileSync('a.js', 'utf8') === '1' ? 'null.x' : '1');\n";
    const start = (text) => agentIn('claude', { 'a.js': text }).read('a.js').write('flip.js', script);
    const before = await bundle([saved(start('1').bash('node flip.js').bash('node a.js'))]);
    expect([before.exit, before.json.missing[0].why]).toEqual([
      3,
      expect.stringMatching(/^a\.js cannot .* by `node flip\.js`/),
    ]);
    const after = await bundle([saved(start('null.x').bash('node a.js').bash('node flip.js').bash('node a.js'))]);
    expect([after.exit, after.json.transcript.assumed]).toEqual([
      5,
      [expect.stringMatching(/fix cannot be rebuilt: a\.js/)],
    ]);
  });

  it('fetches no package by the name of a module that it was not shown', async () => {
    const agent = agentIn('codex', PYTHON)
      .read('test_stats.py')
      .ran('python3 -m unittest', 'AssertionError: 3 != 2.5\n', 1);
    expect((await bundle([saved(agent)])).json.missing[0].why).toMatch(/^stats\.py cannot be rebuilt/);
  });

  it.each([
    [(agent) => agent.refused('Bash', { command: 'npm test' }, "The user doesn't want to proceed"), /was denied/],
    [(agent) => agent.ran('pytest', 'zsh: command not found: pytest', 127), /the agent's own machine/],
    [(agent) => agent, /no command that failed/],
  ])('says what it was where there is nothing to run', async (act, why) => {
    const { exit, json } = await bundle([saved(act(agentIn('claude')))]);
    expect([exit, json.missing[0].why]).toEqual([3, expect.stringMatching(why)]);
  });

  it.each([
    [['--pick', '2'], /--pick is 2, and the transcript shows 1 failure/],
    [['--repo', 'nowhere'], /--repo nowhere is not a folder/],
    [['--claude-latest'], /cannot go with another/],
    [['--adapter', 'manual'], /needs no adapter/],
  ])('refuses %j', async (flags, message) => {
    const { exit, json } = await bundle([recorded('claude-node'), ...flags]);
    expect([exit, json.error.message]).toEqual([2, expect.stringMatching(message)]);
  });

  it('never replaces --repo with the bundle', async () => {
    const repo = folder(NODE);
    expect((await bundle([recorded('claude-node'), '--repo', repo, '-o', repo, '--force'])).exit).toBe(2);
    expect((await bundle([recorded('claude-node'), '--repo', repo, '-o', join(repo, 'src'), '--force'])).exit).toBe(2);
    expect(read(repo, 'src/cart.js')).toBe(NODE['src/cart.js']);
  });

  it('takes a transcript over MCP, and no repository outside the folder', async () => {
    const server = await connect(folder({ 's.jsonl': read(recorded('claude-skipped')) }));
    const input = { inputs: ['s.jsonl'], out: 'out', runner: 'auto' };
    expect((await server.call('run', { ...input, repo: folder() })).error.message).toMatch(/outside the folder/);
    expect((await server.call('run', input)).transcript.tests_changed).toEqual(['test/cart.test.js']);
    await server.close();
  });
});

needing('python', 'a Python transcript', () => {
  it('verifies the fix', async () => {
    const { exit, json, patch } = await bundle([recorded('codex-python')]);
    expect([exit, json.result]).toEqual([0, 'VERIFIED']);
    expect(patch).toContain(PYTHON_FIX[0][1].split('\n')[1]);
  });
});

describe.concurrent('the newest session', () => {
  const latest = async (flag, home, cwd) => {
    const env = { HOME: home, USERPROFILE: home, CLAUDE_CONFIG_DIR: '', CODEX_HOME: '' };
    const { json } = await run([flag, '--list'], { env, ...(cwd && { cwd }) });
    return json.error?.message ?? json.transcript.failures[0].file.slice(home.length + 1);
  };
  /** Later files are newer. */
  const homeWith = (files) => {
    const home = folder(files);
    for (const [i, path] of Object.keys(files).entries()) utimesSync(join(home, path), 1000 + i, 1000 + i);
    return home;
  };

  it("is this project's where it has one, and never a subagent's or an empty one", async () => {
    const [project, { text }] = [folder(), fails(agentIn('claude'))];
    const own = `.claude/projects/${project.replace(/[^A-Za-z\d]/g, '-')}/a.jsonl`;
    const home = homeWith({
      [own]: text,
      '.claude/projects/-other/b.jsonl': text,
      '.claude/projects/-other/c/subagents/agent-1.jsonl': text,
      '.claude/projects/-other/d.jsonl': agentIn('claude').text,
    });
    expect(await latest('--claude-latest', home, project)).toBe(own);
    expect(await latest('--claude-latest', home)).toMatch(/found no session of /);
    expect(await latest('--codex-latest', home)).toMatch(/found no session under .*\.codex/);
  });

  it.each([
    ['codex', () => '.codex/sessions/2026/03/02/rollout-1.jsonl'],
    ['cursor', (slug) => `.cursor/projects/${slug}/agent-transcripts/a/a.jsonl`],
  ])('is found for %s', async (agent, pathFor) => {
    const project = folder();
    const path = pathFor(project.slice(1).replace(/[^A-Za-z\d]/g, '-'));
    const text = fails(agentIn(agent)).text.replaceAll(HOME, project);
    expect(await latest(`--${agent}-latest`, homeWith({ [path]: text }), project)).toBe(path);
  });
});
