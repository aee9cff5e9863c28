import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { contentsOf } from '../capture/support.js';
import { connect } from '../mcp/support.js';
import { faultcase, start } from '../support/cli.js';
import { copyOf, folder, write } from '../support/files.js';
import { commit, gitIn, repository } from '../support/git.js';
import { eventually, processesWith } from '../support/processes.js';
import { LOCAL } from '../support/runners.js';
import { nodeBundle } from '../support/tiny-bundles.js';
import { bisect, CHECK, commitsOf, states } from './support.js';

const SH = ['--', 'sh', 'check.sh'];

/** The script is untracked. */
function history(...names) {
  const root = write(repository(...states(...names)), { 'check.sh': CHECK });
  const commits = commitsOf(root);
  return { root, commits, good: ['--good', commits[0]] };
}

describe('a command', () => {
  test('finds the first bad commit past those that cannot be judged, and changes nothing', async () => {
    const { root, commits, good } = history('good', 'other', 'skip', 'lost', 'good', 'bad', 'bad');
    write(root, { state: 'uncommitted\n' });
    const [before, tmp] = [contentsOf(root), folder()];
    const found = await bisect(root, [...good, '--setup', 'touch built', ...SH], { TMPDIR: tmp, FAULTCASE_RUNS: '1' });
    expect(found).toMatchObject({ exit: 0, first_bad: commits[5], last_good: commits[4], range: [commits[5]] });
    expect(found).toMatchObject({ risk: 0.01, failure: { message: 'error: the total is wrong' } });
    expect(found.candidates.map(({ id }) => id).slice(0, 2)).toEqual([commits[6], commits[0]]);
    expect(found.candidates.find(({ id }) => id === commits[4])).toMatchObject({ finding: 'good', trials: 9 });
    expect(found.stderr).toMatch(/> 6 suspects. Trying \w{10} Change\n.*\n> \w{10} is skipped: it did not start/);
    expect([contentsOf(root), readdirSync(tmp)]).toEqual([before, []]);
  });

  test('gives a range where exit 125, another failure and a failed set-up hide the first', async () => {
    const { root, commits, good } = history('good', 'skip', 'other', 'unbuilt', 'bad');
    const setup = ['--setup', 'if grep -q unbuilt state; then echo no compiler >&2; exit 4; fi'];
    const found = await bisect(root, [...good, ...setup, '--runs', '1', '--stderr-contains', 'total', ...SH]);
    expect(found).toMatchObject({ exit: 2, error: { kind: 'inconclusive' }, first_bad: null, range: commits.slice(1) });
    expect(commits.slice(1, 4).map((id) => found.candidates.find((each) => each.id === id).ending)).toEqual([
      'exited 125, to be skipped',
      'failed with faultcase.Exit: error: no database',
      'was not run: --setup exited 4: no compiler',
    ]);
  });

  test('finds a flaky failure', async () => {
    const { root, commits, good } = history('good', 'good', 'bad', 'bad', 'bad');
    const everyThird = 'echo >>runs; [ $(($(wc -l <runs) % 3)) != 0 ] || sh check.sh';
    const found = await bisect(root, [...good, '--', 'sh', '-c', everyThird]);
    expect(found).toMatchObject({ exit: 0, first_bad: commits[2], bad_end: { matches: 10, trials: 30 } });
  });

  test('checks both ends first', async () => {
    const { root, commits } = history('good', 'good', 'bad', 'bad');
    const ends = (good, bad) => bisect(root, ['--good', commits[good], '--bad', commits[bad], '--runs', '1', ...SH]);
    expect(await ends(0, 1)).toMatchObject({ exit: 3, result: 'not_reproduced' });
    expect(await ends(2, 3)).toMatchObject({ exit: 1, result: 'no_good_end' });
  });

  test("follows first parents, takes a project's neighbours back too, and prints a subject as text", async () => {
    const root = repository({ ...states('good')[0], 'web/go.mod': '', 'web/check.sh': `cd ..\n${CHECK}` });
    gitIn(root, 'checkout', '--quiet', '-b', 'side');
    const side = commit(root, { side: '' });
    commit(root, { state: 'bad\n' });
    gitIn(root, 'checkout', '--quiet', 'main');
    commit(root, { more: '' });
    gitIn(root, 'merge', '--quiet', '--no-ff', '--message', 'Merge \x1b[2J ##[error]', 'side');
    const [merge] = commitsOf(root).slice(-1);
    const args = ['bisect', '--good', side, '--runs', '1', ...SH];
    const { exit, stdout, stderr } = await faultcase(args, { cwd: join(root, 'web') });
    expect([exit, stderr]).toEqual([0, expect.stringContaining('is on another branch')]);
    expect(stdout).toContain(`first bad  ${merge.slice(0, 10)} Merge  # #[error]`);
    expect(stdout).toContain(`--bad ${merge.slice(0, 10)}^2`);
    expect(stdout + stderr).not.toContain('\x1b');
  });

  test('skips a commit whose submodule is not the one that is checked out', async () => {
    const root = write(repository(...states('good')), { 'check.sh': CHECK });
    for (const [digit, state] of Object.entries({ 1: 'good', 2: 'bad' })) {
      gitIn(root, 'update-index', '--add', '--cacheinfo', `160000,${digit.repeat(40)},lib`);
      gitIn(write(root, { state }), 'add', 'state');
      gitIn(root, 'commit', '--quiet', '--message', 'Move lib');
    }
    const found = await bisect(root, ['--good', 'HEAD~2', '--runs', '1', ...SH]);
    expect(found).toMatchObject({ exit: 2, range: commitsOf(root).slice(1) });
    expect(found.candidates[2].ending).toBe('was not run: its lib is not the one that is checked out');
  });

  test('an interrupt gives the range so far, and leaves no folder or process', async () => {
    const { root, commits, good } = history('good', 'slow', 'bad');
    const env = { TMPDIR: folder(), MARK: `0.${process.pid}77` };
    const running = start('faultcase', ['bisect', '--json', ...good, '--runs', '1', ...SH], { cwd: root, env });
    await eventually(() => expect(processesWith(env.MARK)).not.toEqual([]));
    running.kill('SIGTERM');
    const { exitCode, stdout } = await running;
    expect(JSON.parse(stdout)).toMatchObject({
      error: { kind: 'interrupted' },
      first_bad: null,
      range: commits.slice(1),
    });
    expect([exitCode, readdirSync(env.TMPDIR), processesWith(env.MARK)]).toEqual([143, [], []]);
  });

  test('stops at its time limit', async () => {
    const { root, good } = history('good', 'slow');
    const env = { TMPDIR: folder(), MARK: `0.${process.pid}88` };
    const found = await bisect(root, [...good, '--search-timeout', '500ms', ...SH], env);
    expect(found).toMatchObject({ exit: 2, error: { kind: 'inconclusive', hint: expect.stringMatching(/--search-/) } });
    expect([readdirSync(env.TMPDIR), processesWith(env.MARK)]).toEqual([[], []]);
  });

  test('names what is wrong with its arguments', async () => {
    const { root } = history('good', 'bad');
    for (const [cwd, args, message] of [
      [root, SH, 'No good commit was given.'],
      [root, ['--good=--all', ...SH], '--good --all names no commit in this repository.'],
      [root, ['--good', 'HEAD', '--bad', 'HEAD~1', ...SH], '--good HEAD comes after --bad HEAD~1.'],
      [root, ['bundle', '--setup', 'make'], '--setup is for a command'],
      [folder(), ['--good', 'HEAD', ...SH], 'is in no git repository.'],
      [folder(), ['--package', 'wire', ...SH], '--package needs a Node or Python project'],
    ])
      expect((await bisect(cwd, args)).error).toMatchObject({
        kind: 'usage',
        message: expect.stringContaining(message),
      });
  });
});

describe('a bundle', () => {
  test('runs on each commit as its app/, and skips one that lacks its code', async () => {
    const root = repository(
      { 'web/state': 'mended\n' },
      { 'web/main.js': '' },
      { 'web/state': 'broken\n' },
      { 'web/later': '' },
    );
    const [commits, bundle] = [commitsOf(root), write(await nodeBundle(LOCAL), { 'repro/app/main.js': '' })];
    const flags = ['--source', 'web', '--runner', LOCAL, '--runs', '1'];
    const found = await bisect(root, [bundle, '--good', commits[1], ...flags]);
    expect(found).toMatchObject({ exit: 0, first_bad: commits[2], failure: { exception_type: 'Broken' } });
    expect(await bisect(root, [bundle, '--good', commits[0], ...flags])).toMatchObject({
      exit: 2,
      reason: expect.stringMatching(/good end.*was not run: it has no main.js/),
    });
    const faulty = copyOf(bundle, { 'repro/failure_signature.json': '{' });
    expect(await bisect(root, [faulty, '--good', commits[0], ...flags])).toMatchObject({
      exit: 1,
      result: 'malformed',
    });
  });
});

test('is two tools, which stay inside the folder of the server', async () => {
  const root = repository({ state: 'mended\n', 'sub/x': '' }, { state: 'broken\n' });
  const bundle = contentsOf(await nodeBundle(LOCAL));
  write(join(root, 'bundle'), bundle);
  const [good, bad] = commitsOf(root);
  const flags = ['--allow-host-commands', '--runner', LOCAL];
  const [server, inner] = [await connect(root, { flags }), await connect(join(root, 'sub'), { flags })];
  const ends = { good, runs: 1 };
  const command = ['sh', '-c', `: >${join(root, 'ran')}; grep -q mended ../state`];
  expect(await inner.call('bisect_command', { command, ...ends })).toMatchObject({
    told: expect.stringMatching(/outside/),
  });
  expect(existsSync(join(root, 'ran'))).toBe(false);
  expect(await server.call('bisect_command', { command, folder: 'sub', ...ends })).toMatchObject({
    exit: 0,
    first_bad: bad,
  });
  expect(await server.call('bisect', { bundle: 'bundle', ...ends })).toMatchObject({ exit: 0, first_bad: bad });
  await Promise.all([server.close(), inner.close()]);
});
