import { once } from 'node:events';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import YAML from 'yaml';
import { suiteIn, tiny } from '../suite/support.js';
import { faultcase, NO_ENGINE } from '../support/cli.js';
import { file, folder, PROJECT, read, readJson, write } from '../support/files.js';
import { repository } from '../support/git.js';
import { LOCAL, needing } from '../support/runners.js';

const ACTION = YAML.parse(read(PROJECT, 'action.yml'));
const QUICK = { ...NO_ENGINE, FAULTCASE_RUNNER: LOCAL, FAULTCASE_RUNS: '1' };
const bash = (script, cwd, env) =>
  execa('bash', ['-eo', 'pipefail', '-c', script], { cwd, env, reject: false, all: true });
const init = (cwd, ...flags) => faultcase(['init', '--ci', ...flags, '--json'], { cwd });

/** Runs one of the action's steps as a runner would, with these values for its expressions. */
async function runStep(name, values, cwd, more) {
  const { run, env } = ACTION.runs.steps.find((step) => step.name === name);
  const filled = Object.entries(env).map(([key, text]) => [
    key,
    text.replace(/\$\{\{ (\S+) \}\}/g, (_, path) => values[path] ?? ''),
  ]);
  const runner = {
    GITHUB_ACTION_PATH: PROJECT,
    RUNNER_TEMP: folder(),
    GITHUB_OUTPUT: file('output', ''),
    GITHUB_STEP_SUMMARY: file('summary', ''),
  };
  const { exitCode, all } = await bash(run, cwd, { ...QUICK, ...runner, ...Object.fromEntries(filled), ...more });
  const outputs = Object.fromEntries(
    read(runner.GITHUB_OUTPUT)
      .split('\n')
      .map((line) => line.split('=')),
  );
  return { exit: exitCode, log: all, outputs, summary: read(runner.GITHUB_STEP_SUMMARY) };
}

describe('the action', () => {
  test('verifies each bundle, asks for a fix, and ends as the gravest does', async () => {
    const cwd = folder();
    cpSync(await tiny(), join(cwd, '$(touch run) a'), { recursive: true });
    cpSync(await tiny({ fix: null }), join(cwd, '-b'), { recursive: true });
    const { exit, outputs, summary, log } = await runStep(
      'Run faultcase',
      { 'inputs.bundle': '$(touch run) a\n\n-b\nnone\n' },
      cwd,
    );
    expect([exit, outputs['exit-code'], existsSync(join(cwd, 'run'))]).toEqual([1, '1', false]);
    expect(summary.match(/(?<=^## .* verify: ).*/gm)).toEqual(['VERIFIED', 'FAILED_NO_PATCH', 'UNDECIDED']);
    expect([readdirSync(outputs.reports).length, log]).toEqual([12, expect.stringMatching(/^::error file=-b\//m)]);
    // Which cannot go with asking for a fix.
    const less = await runStep('Run faultcase', { 'inputs.bundle': '-b', 'inputs.args': '--repro-only' }, cwd);
    expect([less.exit, less.log]).toEqual([2, expect.stringContaining('--require-fix')]);
  });

  test('checks the suite on the working tree, and is exit 2 for a dead engine', async () => {
    const cwd = folder({ 'my tree/state': 'broken\n' });
    await suiteIn(cwd)('add', await tiny());
    const red = await runStep('Run faultcase', { 'inputs.source': 'my tree' }, cwd);
    expect([red.exit, readJson(red.outputs.reports, 'suite.json').cases[0].state]).toEqual([1, 'reopened']);
    const dead = await runStep('Run faultcase', { 'inputs.args': '--runner\ndocker', 'inputs.fail-on': 'never' }, cwd);
    expect([dead.exit, dead.outputs['exit-code']]).toEqual([2, '2']);
  });

  test("keeps one comment of its own, and leaves a stranger's alone", async () => {
    const forged = { id: 1, body: '<!-- faultcase: test --> mine', user: { type: 'User', login: 'someone' } };
    const comments = [forged, ...Array.from({ length: 120 }, (_, i) => ({ id: i + 2, body: 'Hm.' }))];
    const server = createServer(async (request, response) => {
      const { pathname, searchParams } = new URL(request.url, 'http://host');
      if (pathname === '/user' || request.headers.authorization !== 'Bearer FAKE')
        return response.writeHead(403).end('{}');
      const call = `${request.method} ${pathname.replace('/repos/o/r/issues', '')}`;
      if (call === 'POST /7/comments') comments.push({ id: 500, user: { type: 'Bot' }, ...(await json(request)) });
      if (request.method === 'PATCH')
        Object.assign(
          comments.find(({ id }) => call === `PATCH /comments/${id}`),
          await json(request),
        );
      const from = (searchParams.get('page') - 1) * 100;
      response.end(JSON.stringify(call === 'GET /7/comments' ? comments.slice(from, from + 100) : {}));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    const comment = (files, token = 'FAKE') =>
      runStep(
        'Comment on the pull request',
        {
          'steps.gate.outputs.reports': folder(files),
          'github.event.pull_request.number': '7',
          'inputs.comment-key': 'test',
          'inputs.token': token,
        },
        folder(),
        { GITHUB_API_URL: `http://127.0.0.1:${server.address().port}`, GITHUB_REPOSITORY: 'o/r' },
      );
    await comment({ 'suite.md': 'Green.' });
    await comment({ 'suite.md': 'Red.' });
    expect([comments.length, comments.at(-1).body, forged.body]).toEqual([
      122,
      '<!-- faultcase: test -->\nRed.',
      '<!-- faultcase: test --> mine',
    ]);
    await comment({});
    expect(comments.at(-1).body).toContain('decided nothing');
    expect(await comment({}, 'OTHER')).toMatchObject({
      exit: 0,
      log: expect.stringMatching(/^::warning::.*403.*pull-requests: write/),
    });
  });
});

describe('init --ci', () => {
  test("writes a GitLab job beside the user's, whose script installs a copy of faultcase and runs the gate", async () => {
    const root = repository({ '.gitlab-ci.yml': 'build: {script: make}\n', "it's here/state": 'broken\n' });
    const cwd = join(root, "it's here");
    await suiteIn(cwd)('add', await tiny());
    const { ci } = (await init(cwd)).json;
    expect(ci).toEqual({
      host: 'gitlab',
      files: ['.gitlab/faultcase.yml', '.faultcase/faultcase.tgz'],
      to_include: '.gitlab/faultcase.yml',
    });
    expect(read(root, '.gitlab-ci.yml')).toBe('build: {script: make}\n');
    const { script, artifacts } = YAML.parse(read(root, ci.files[0])).faultcase;
    const { exitCode, all } = await bash(script.join('\n').replaceAll('$HOME', folder()), root, {
      ...QUICK,
      CI_PROJECT_DIR: root,
    });
    expect([exitCode, all]).toEqual([1, expect.stringContaining('The bug is back')]);
    expect(read(root, artifacts.reports.junit)).toContain('type="REOPENED"');
  });

  test("gives GitLab's image pip where there is Python", async () => {
    const scriptOf = async (files) => {
      const root = repository(files);
      await init(root, 'gitlab', '--from', 'git+https://git.example/faultcase.git#v1');
      return YAML.parse(read(root, '.gitlab-ci.yml')).faultcase.script[0];
    };
    expect(await scriptOf({ 'pyproject.toml': '' })).toMatch(/^python3 -m pip .*python3-pip.*\nnpm install/);
    expect(await scriptOf({})).toMatch(/^npm install/);
  });

  test('replaces an edited job only with --force', async () => {
    const root = repository({});
    const path = '.github/workflows/faultcase.yml';
    const flags = ['github', '--from', 'git+https://git.example/faultcase.git#v1'];
    expect([(await init(root, ...flags)).json.ci.files, (await init(root, ...flags)).exit]).toEqual([[path], 0]);
    write(root, { [path]: (text) => `${text}# Mine\n` });
    expect([(await init(root, ...flags)).exit, read(root, path)]).toEqual([2, expect.stringContaining('# Mine')]);
    expect((await init(root, ...flags, '--force')).exit).toBe(0);
    for (const wrong of [
      ['jenkins'],
      ['gitlab', '--from', 'o/r@v1'],
      ['--suite', '..'],
      ['--from', '${{ secrets.X }}'],
    ])
      expect((await init(root, ...wrong, '--force')).json.error.kind).toBe('usage');
  });
});

needing('actionlint', 'actionlint', () => {
  test("finds nothing in the action, its steps, the written workflows or the manual's", async () => {
    const root = repository({ 'action.yml': read(PROJECT, 'action.yml') });
    const workflows = {};
    for (const [at, from] of ['git+https://git.example/faultcase.git#v1', 'owner/faultcase@v1'].entries()) {
      await init(root, 'github', '--from', from, '--force');
      workflows[`written-${at}`] = read(root, '.github/workflows/faultcase.yml').replace('owner/faultcase@v1', './');
    }
    const [example] = /(?<=```yaml\n)on:[\s\S]*?(?=```)/.exec(read(PROJECT, 'docs/ci.md'));
    workflows.manual = example.replaceAll('OWNER/faultcase@REF', './');
    // It reads only the outside of a composite action, so the steps are given to it as a workflow too.
    const inputs = Object.fromEntries(Object.keys(ACTION.inputs).map((name) => [name, { type: 'string' }]));
    const outputs = Object.fromEntries(Object.entries(ACTION.outputs).map(([name, { value }]) => [name, value]));
    workflows.steps = YAML.stringify({
      on: { workflow_call: { inputs } },
      jobs: { all: { 'runs-on': 'ubuntu-latest', outputs, steps: ACTION.runs.steps } },
    });
    write(join(root, '.github/workflows'), {
      'faultcase.yml': null,
      ...Object.fromEntries(Object.entries(workflows).map(([name, text]) => [`${name}.yml`, text])),
    });
    const lint = async () =>
      (await execa('actionlint', ['-no-color', '-oneline'], { cwd: root, reject: false, all: true })).all;
    expect(await lint()).toBe('');
    write(root, { 'action.yml': (text) => text.replace('\n  source:', '\n  other:') });
    expect(await lint()).toContain('input "source" is not defined');
  });
});
