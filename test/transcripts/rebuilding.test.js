import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readBytes } from '../../src/bundle/tree.ts';
import { patchEffects } from '../../src/pipeline/transcript/read/patches.ts';
import { applyHunks } from '../../src/pipeline/transcript/rebuild/hunks.ts';
import { file, folder, write } from '../support/files.js';
import { commit, gitIn, repository } from '../support/git.js';
import { Agent, BEGAN, HOME } from './agent.js';
import { agentIn, fails, passes, rebuilt } from './support.js';

const TEXT = 'one\ntwo\nthree\nfour\nfive\n';
const A = { 'a.js': TEXT };
const changed = (from, to) => ({ 'a.js': TEXT.replace(from, to) });

describe('from the transcript alone', () => {
  it.each(['claude', 'subagent', 'codex'])('joins partial reads in %s', async (format) => {
    const agent = agentIn(format, A).read('a.js', 1, 3);
    expect((await rebuilt(fails(agent))).lost).toEqual({ 'a.js': 'is never shown whole in the transcript' });
    expect((await rebuilt(agent.read('a.js', 3, 50))).files).toEqual(A);
  });

  it('undoes edits from a read that came after them', async () => {
    const agent = fails(agentIn('subagent', A))
      .edit('a.js', [
        ['two', '$& 2'],
        ['four', 'four\n4'],
      ])
      .read('a.js');
    expect(await rebuilt(passes(agent))).toMatchObject({ files: A, fixed: { 'a.js': agent.file('a.js') } });
  });

  it('applies no edit that failed or was rejected', async () => {
    const input = { file_path: `${HOME}/a.js`, old_string: 'one', new_string: '1', content: '' };
    const agent = agentIn('claude', A)
      .read('a.js')
      .refused('Edit', input, '<tool_use_error>Found 2 matches</tool_use_error>')
      .refused('Write', input, "The user doesn't want to proceed with this tool use.")
      .refused('Bash', { command: 'rm a.js' }, 'Claude requested permissions to use Bash');
    expect((await rebuilt(fails(agent))).files).toEqual(A);
  });

  it('takes an edit as the person altered it', async () => {
    const details = { originalFile: TEXT, oldString: 'one', newString: 'theirs', userModified: true };
    const agent = agentIn('claude').tool(
      'Edit',
      { file_path: `${HOME}/a.js`, old_string: 'one', new_string: 'mine' },
      '',
      details,
    );
    expect((await rebuilt(fails(agent))).files).toEqual(changed('one', 'theirs'));
  });

  it('tells files apart by what is echoed between them', async () => {
    const files = { ...A, 'b.js': 'b\n' };
    expect(
      (await rebuilt(fails(agentIn('claude', files).bash('cat a.js && echo "--- b" && cat -n b.js')))).files,
    ).toEqual(files);
    expect(
      (await rebuilt(fails(agentIn('claude', files).bash('cat a.js b.js').bash('cat a.js; cat b.js')))).files,
    ).toEqual({});
  });

  it.each([
    ['ls && cat a.json', ['a.json']],
    ['pwd; ls -la; cat a.js', ['a.js']],
    ['cat a.json; cat b.json; cat a.js', ['a.json', 'b.json', 'a.js']],
    ["ls; nl -ba a.js | sed -n '1,80p'; nl -ba b.json", ['a.js', 'b.json']],
    ['ls; cat a.js', []],
    ['nl -ba empty.js; nl -ba a.js', []],
    ['cat gone.json 2>/dev/null; cat b.json', []],
    ['ls; cat gone.json; cat b.json', []],
  ])('tells files apart by their shapes, or not at all: %s', async (line, names) => {
    const files = { ...A, 'a.json': '{\n  "a": {\n  }\n}\n', 'b.json': '{"b": 1}\n', 'empty.js': '' };
    expect((await rebuilt(fails(agentIn('codex', files).bash(line)))).files).toEqual(
      Object.fromEntries(names.map((name) => [name, files[name]])),
    );
  });

  it('takes no file from an output that was cut', async () => {
    expect(
      (await rebuilt(fails(agentIn('codex').ran('cat a.js', 'one\n…90 tokens truncated…\nfive\n')))).files,
    ).toEqual({});
  });

  it('puts an edit in the same line before its run', async () => {
    const agent = agentIn('claude')
      .ran("cat > a.js <<'E'\none\nE\nnode a.js", 'Error: no', 1)
      .ran('sed -i s/one/two/ a.js && node a.js', 'fine');
    expect(await rebuilt(agent)).toMatchObject({ files: { 'a.js': 'one\n' }, fixed: { 'a.js': 'two\n' } });
  });

  it('ends the fix where the command first passed', async () => {
    const agent = passes(fails(agentIn('claude', A)).edit('a.js', [['one', '1']])).edit('a.js', [['two', '2']]);
    expect((await rebuilt(agent)).fixed).toEqual(changed('one', '1'));
  });

  it('has no fix where the command failed to the end', async () => {
    expect((await rebuilt(fails(fails(agentIn('claude', A).read('a.js')).edit('a.js', [['one', '1']])))).fixed).toEqual(
      A,
    );
  });

  it('says so where a file changed off the record', async () => {
    const agent = fails(agentIn('claude', A).read('a.js'));
    write(agent.root, changed('one', '1'));
    const project = await rebuilt(passes(agent.edit('a.js', [['two', '2']])));
    expect(project).toMatchObject({ files: A, fixed: { 'a.js': agent.file('a.js') } });
    expect(project.notes).toEqual([expect.stringMatching(/^a\.js was changed before session\.jsonl:7 by something/)]);
  });

  it('names a part of the fix that it cannot rebuild, and passes over a formatter', async () => {
    const endingIn = (command) =>
      rebuilt(
        passes(
          fails(agentIn('claude', A))
            .edit('a.js', [['one', '1']])
            .ran(command, ''),
        ),
      );
    expect(Object.keys((await endingIn('node mend.js > a.js')).lostInFix)).toEqual(['a.js']);
    expect(await endingIn('npx prettier -w a.js')).toMatchObject({
      fixed: changed('one', '1'),
      notes: [expect.stringContaining('formatter')],
    });
  });

  it('follows npm', async () => {
    const agent = agentIn('claude').ran('npm init -y && npm pkg set type=module && npm i -D vitest@4 ms', '');
    const { files, notes } = await rebuilt(fails(agent));
    expect(JSON.parse(files['package.json'])).toEqual({
      name: 'shop',
      type: 'module',
      devDependencies: { vitest: '4', ms: '*' },
    });
    expect(notes).toHaveLength(1);
  });

  it('takes only code from a home folder', async () => {
    const { text } = fails(
      agentIn('claude').write('a.js', TEXT).write('.zshrc', 'x\n').write('letters/bank.txt', 'x\n'),
    );
    expect((await rebuilt(file('s.jsonl', text.replaceAll(HOME, '/home/dev')))).files).toEqual(A);
  });

  it('takes nothing from outside the project', async () => {
    const agent = agentIn('claude').write('a.js', TEXT);
    for (const path of ['/etc/hosts', `${HOME}/../x.js`, `${HOME}/.git/config`, `${HOME}/node_modules/x/index.js`])
      agent.tool('Write', { file_path: path, content: 'x' }, '');
    expect((await rebuilt(fails(agent))).files).toEqual(A);
  });

  it.each([
    ['@@ three\n-x\n+y', 'x\nthree\nx\n', 'x\nthree\ny\n'],
    ['@@\n-x\n+y\n*** End of File', 'x\nx\n', 'x\ny\n'],
    ['@@ one\n+y', 'one\ntwo\n', 'one\ntwo\ny\n'],
    ['-say "x"\n+y', '  say “x”\n', 'y\n'],
    ['@@\n-gone\n+y', 'x\n', undefined],
  ])('applies the patch %j as Codex does', (body, before, after) => {
    const [{ hunks }] = patchEffects(`*** Begin Patch\n*** Update File: a\n${body}\n*** End Patch`, '/');
    expect(applyHunks(before, hunks)).toBe(after);
  });
});

describe('with a repository', () => {
  /** Commits all, as of a time before the session. */
  const commitEarlier = (root) => {
    gitIn(root, 'add', '--all');
    const env = {
      ...process.env,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_COMMITTER_DATE: new Date(BEGAN - 60_000).toISOString(),
    };
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start'], {
      cwd: root,
      env,
    });
    return root;
  };

  it('takes from git what the agent wrote over', async () => {
    const agent = new Agent('codex', repository(A));
    passes(fails(agent).bash('echo new > a.js'));
    expect(await rebuilt(agent, agent.root)).toMatchObject({ files: A, fixed: { 'a.js': 'new\n' } });
    commit(agent.root);
    expect((await rebuilt(agent, agent.root)).files).toEqual(A);
    expect((await rebuilt(agent, folder({ 'a.js': 'new\n' }))).lost['a.js']).toMatch(
      /--repo has no copy of it that fits/,
    );
  });

  it.each(['by its time', 'by its name'])('goes back to the commit at which the session began, %s', async (how) => {
    const files = { ...A, 'b.js': 'then\n' };
    const root = how === 'by its name' ? repository(files) : commitEarlier(write(repository(), files));
    const agent = new Agent('codex', root, {
      commit: how === 'by its name' ? gitIn(root, 'rev-parse', 'HEAD') : undefined,
    });
    passes(fails(agent).edit('a.js', [['one', '1']]));
    commit(root, { 'a.js': 'rewritten\n', 'b.js': 'now\n', 'later.test.js': '' });
    const project = await rebuilt(agent, root);
    expect([project.files, project.fixed]).toEqual([files, { ...files, ...changed('one', '1') }]);
  });

  it('refuses a copy from before a command that cannot be replayed, and owns up to one from after it', async () => {
    const agent = agentIn('claude', A).read('a.js');
    fails(agent.bash('sort a.js > b && cat b | cat > a.js; rm b'));
    expect(Object.keys((await rebuilt(agent, folder(A))).lost)).toEqual(['a.js']);
    expect(await rebuilt(agent, agent.root)).toMatchObject({
      files: { 'a.js': agent.file('a.js') },
      notes: [expect.stringContaining('unconfirmed')],
    });
  });

  it('refuses a copy that a read contradicts', async () => {
    const agent = fails(agentIn('claude', A).read('a.js', 2, 2));
    expect((await rebuilt(agent, folder(A))).files).toEqual(A);
    expect(Object.keys((await rebuilt(agent, folder(changed('three', '3')))).lost)).toEqual(['a.js']);
  });

  it("keeps the file's mark and line endings", async () => {
    const saved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const agent = fails(agentIn('claude', A).edit('a.js', [['one\ntwo', '1\n2']], { large: true }));
    const { tree } = await rebuilt(agent, folder({ 'a.js': saved(TEXT) }));
    expect(String(await readBytes(tree, 'a.js'))).toBe(saved(agent.file('a.js')));
  });

  it('stays in one folder where Cursor enters it twice', async () => {
    const agent = agentIn('cursor').ran('cd api && ls', '').ran('cd api && node a.js', '');
    expect((await rebuilt(agent, folder({ 'api/a.js': TEXT }))).folder).toBe('api');
  });

  it('finds the root where the session began in a folder of the repository', async () => {
    const project = await rebuilt(fails(agentIn('claude', A).read('a.js', 1, 2)), folder({ 'shop/a.js': TEXT }));
    expect(project).toMatchObject({ root: '/srv', folder: 'shop', files: { 'shop/a.js': TEXT } });
  });
});

describe('any session', () => {
  const KINDS = ['replace', 'extend', 'shorten', 'two', 'append', 'sed', 'write', 'read', 'peek'];
  const steps = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.nat(20)), { maxLength: 4 });
  const START = Array.from({ length: 9 }, (_, i) => `line ${i};\n`).join('');

  /** Every new line is unlike all others, as an agent's edits need them to be. */
  function act(agent, kind, nth, fresh) {
    const lines = agent.file('a.js').trimEnd().split('\n');
    const at = nth % (lines.length - 1);
    const [line, next] = lines.slice(at);
    const edit = (...pairs) => agent.edit('a.js', pairs, { large: true });
    if (kind === 'replace') edit([line, fresh]);
    else if (kind === 'extend') edit([line, `${line}\n${fresh}`]);
    else if (kind === 'shorten' && lines.length > 3) edit([`${line}\n${next}`, line]);
    else if (kind === 'two') edit([line, fresh], [next, `also ${fresh.toUpperCase()}`]);
    else if (kind === 'write') agent.write('a.js', `${fresh}\n${lines.slice(1).join('\n')}\n`);
    else if (kind === 'read') agent.read('a.js');
    else if (kind === 'peek') agent.read('a.js', at + 1, 2);
    else if (kind === 'append') agent.bash(`echo '${fresh}' >> a.js`);
    else if (kind === 'sed') agent.bash(`sed -i.bak 's/${line}/${fresh}/' a.js && rm a.js.bak`);
  }

  it('gives the true files or none, whenever the repository was copied', async () => {
    let [runs, known] = [0, 0];
    const property = fc.asyncProperty(
      fc.constantFrom('claude', 'subagent', 'codex', 'cursor'),
      steps,
      steps,
      fc.nat(20),
      async (format, before, after, when) => {
        const agent = agentIn(format, { 'a.js': START });
        const states = [START];
        const play = (list) => {
          for (const [kind, nth] of list) {
            act(agent, kind, nth, `new ${states.length}x;`);
            states.push(agent.file('a.js'));
          }
          return agent.file('a.js');
        };
        const failing = play(before);
        fails(agent);
        const passing = play(after);
        const { files, fixed, lost } = await rebuilt(passes(agent), folder({ 'a.js': states[when % states.length] }));
        runs++;
        if (lost['a.js']) return;
        known++;
        expect([files['a.js'], fixed['a.js']]).toEqual([failing, passing]);
      },
    );
    await fc.assert(property, { seed: 20_260_101, numRuns: 150 });
    expect(known / runs).toBeGreaterThan(0.85);
  });
});
