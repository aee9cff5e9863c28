import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { quoteForShell } from '../../src/core/shell.ts';
import { eventsOf } from '../../src/pipeline/transcript/read/events.ts';
import { diffEffects, patchEffects } from '../../src/pipeline/transcript/read/patches.ts';
import { parseShell } from '../../src/pipeline/transcript/read/shell/parse.ts';
import { runSed } from '../../src/pipeline/transcript/read/shell/sed.ts';
import { bearsOut } from '../../src/pipeline/transcript/rebuild/observe.ts';
import { portable } from '../../src/pipeline/transcript/rebuild/portable.ts';
import { holds, soup } from '../support/property.js';
import { agentIn, fails, rebuilt } from './support.js';

const isGnu = spawnSync('sed', ['--version']).status === 0;
const events = (command, status = 'ok', output = '') => eventsOf({ command, cwd: '/p', status, output });

describe('the command that is run again', () => {
  it.each([
    ['npm test', 'npm test', '/p', false],
    ['cd api && npm test 2>&1 | tail -20', 'npm test', '/p/api', true],
    ['(cd api && pytest -q) 2>&1 | head', 'pytest -q', '/p/api', true],
    [
      'source .venv/bin/activate && TZ=UTC pytest "a b.py" > out.log; cat out.log',
      'TZ=UTC pytest "a b.py"',
      '/p',
      true,
    ],
    [
      'export MODE=ci\nnpm ci && npm run build && npm test && echo ok',
      'export MODE=ci && npm run build && npm test',
      '/p',
      false,
    ],
    ["sed -i 's/a/b/' a.js && node a.js", 'node a.js', '/p', false],
    ['echo 3 | python3 a.py | sort', 'echo 3 | python3 a.py', '/p', true],
    ["python3 - <<'PY'\nimport a\nPY", "python3 - <<< 'import a'", '/p', false],
    ['npm --prefix api ci && npm test --prefix=api 2>&1 | tail', 'npm test', '/p/api', true],
    ['pnpm -C api test -- --dir src', 'pnpm test -- --dir src', '/p/api', false],
    ['npm test -- --dir src', 'npm test -- --dir src', '/p', false],
    ["/bin/zsh -lc 'cd api; node a.js'", 'node a.js', '/p/api', false],
    ['for i in 1 2; do node a.js $i; done', 'for i in 1 2; do node a.js $i; done', '/p', true],
  ])('%s', (line, command, cwd, isMasked) => {
    expect(events(line).rerun).toMatchObject({ command, cwd, isMasked });
  });

  it.each([
    ['/opt/homebrew/bin/python3.12 a.py', '/opt/homebrew/bin/python3 a.py', '3.12'],
    ['cd d && python3.9 -m pytest', 'cd d && python3 -m pytest', '3.9'],
    ['python3 /lib/python3.12/a.py', 'python3 /lib/python3.12/a.py', undefined],
  ])("names the bundle's Python, whichever that is: %s", (line, command, python) => {
    expect(portable(line, '', { files: new Map() })).toEqual({ command, python });
  });

  it('is the same under other filters and verbosity, and another with other tests', () => {
    const keyOf = (line) => events(line).rerun.key;
    expect(keyOf('cd /p && python3 -m pytest -v 2>&1 | tail')).toBe(keyOf('pytest -q'));
    expect(keyOf('pytest -k "not slow"')).not.toBe(keyOf('pytest'));
  });
});

describe.skipIf(!isGnu)('edits in the shell come out as the shell makes them', () => {
  it.each([
    "cat > a.js <<'EOF'\nconst a = `${b}`; // it's \\n \"$HOME\"\nEOF",
    'NAME=x\ncat <<EOF > a.js\n$NAME \\$y \\` "q" \\"\nEOF',
    'mkdir -p d && cd d && cat <<-END | tee b.js >/dev/null\n\tone\n\tEND',
    "cat >> a.js << 'EOF'\nmore\nEOF\ncat > b.js << 'EOF'\nother\nEOF",
    "printf '%s\\n' one 'two words' > a.js; echo -n \"x y\" >> a.js",
    "sed -i 's/one/1/; s|t\\(w\\)o|[\\1&]|g' a.js",
    "sed -E -i -e '2d' -e 's/(o+)n/\\1/' a.js",
    "sed -i '/two/a\\  added' *.js",
    "sed -i '1,2c\\first\\nsecond' a.js",
    "perl -pi -e 's/(t)wo\\b/$1en/g' a.js",
    'cp a.js b.js && mkdir d && mv a.js d/ && rm b.js',
    'cp a.js a.bak; echo gone > a.js; mv a.bak a.js',
    "patch -p1 <<'EOF'\n--- a/a.js\n+++ b/a.js\n@@ -1,3 +1,3 @@\n one\n-two two\n+2\n three\nEOF",
    "python3 - <<'PY'\nfrom pathlib import Path\np = Path('a.js')\ns = p.read_text(encoding='utf-8')\nold = '''one\ntwo'''\nassert old in s\np.write_text(s.replace(old, \"it's\\n\", 1).replace('t', 'T') + 'end\\n')\nPY",
    "python3 -c \"\nwith open('a.js') as f: s = f.read()\ns = s.replace('two', '2')\nwith open('a.js', 'w') as f:\n    f.write(s)\n\"",
    'cd nowhere && echo lost > a.js',
    "sed -i 's/one/1/' missing.js",
  ])('%s', async (command) => {
    const agent = fails(agentIn('claude').write('a.js', 'one\ntwo two\nthree\n').bash(command));
    const real = ['a.js', 'b.js', 'd/a.js', 'd/b.js'].map((path) => [path, agent.file(path)]);
    const { files, lost } = await rebuilt(agent);
    expect({ files, lost }).toEqual({ files: Object.fromEntries(real.filter(([, text]) => text !== null)), lost: {} });
  });

  it('does what sed does, or says that it cannot', async () => {
    const pattern = fc
      .array(
        fc.constantFrom('a', 'b', '.', '*', '^', '$', '[ab]', '[^a]', '\\(a\\)', '(b)', '+', '\\+', '\\.', ' ', '\\s'),
        { minLength: 1, maxLength: 3 },
      )
      .map((parts) => parts.join(''));
    const address = fc.constantFrom('', '', '2', '$', '/a/', '1,2', '2,$', '/a/,/b/', '0,/b/', '/b/!', '3,1');
    const action = fc.oneof(
      fc.constantFrom('d', 'a new', 'i\\  new', 'c\\\nnew'),
      fc
        .tuple(pattern, fc.constantFrom('', 'X', '<&>', '\\&', 'x\\ny'), fc.constantFrom('', 'g', '2'))
        .map(([from, to, flags]) => `s/${from}/${to}/${flags}`),
    );
    const text = fc
      .array(fc.constantFrom('', 'a', 'ab', 'b a.', '(b)+', 'aab*'), { minLength: 1, maxLength: 4 })
      .map((lines) => `${lines.join('\n')}\n`);
    let compared = 0;
    await holds(address, action, fc.boolean(), text, (where, what, isExtended, input) => {
      const ours = runSed({ script: where + what, dialect: isExtended ? 'extended' : 'basic' }, input);
      const { status, stdout } = spawnSync('sed', [...(isExtended ? ['-E'] : []), where + what], {
        input,
        encoding: 'utf8',
      });
      if (status !== 0 || ours === undefined) return;
      compared++;
      expect(ours).toBe(stdout);
    });
    expect(compared).toBeGreaterThan(200);
  });
});

describe('what cannot be replayed is never guessed', () => {
  it.each([
    'node generate.js > a.js',
    'echo "$(date)" >> a.js',
    'cat > a.js <<EOF\n$USER\nEOF',
    "sed -i 'N;P;D' a.js",
    'for f in *.js; do sed -i s/a/b/ "$f"; done',
    'grep -l one -r . | xargs sed -i s/a/b/',
    "find . -name '*.js' -exec sed -i s/a/b/ {} +",
    'npx prettier --write .',
    'npm run lint -- --fix',
    'git checkout -- a.js',
    'git pull',
    'git apply fix.patch',
    'curl -so a.js https://example.com/a.js',
    "python3 -c \"import re; s = open('a.js').read(); open('a.js', 'w').write(re.sub('o+', '0', s))\"",
    'node -e "fs.writeFileSync(\'a.js\', String(Date.now()))"',
    'test -f b.js || echo new > a.js',
  ])('%s', async (command) => {
    const { files, lost } = await rebuilt(
      fails(agentIn('claude').write('a.js', 'one\n').ran(command, '').ran('node warm.js', '')),
    );
    expect(files).toEqual({});
    expect(lost['a.js']).toMatch(/changed at session\.jsonl:5 by `.+`, which cannot be replayed/);
  });

  it.each([
    'git checkout -b fix',
    'git stash && node old.js; git stash pop',
    'npx prettier --check .',
    'black .',
    'rm -rf dist "$TMP"',
    'node b.js > /dev/null 2>&1',
  ])('but %s leaves the file known', async (command) => {
    expect((await rebuilt(fails(agentIn('claude').write('a.js', 'one\n').ran(command, '')))).files).toEqual({
      'a.js': 'one\n',
    });
  });
});

describe('a part of an output', () => {
  const whole = { stdout: 'ok 1 - a\nnot ok 2 - b\n  at /repro/app/b.js:3\n# fail 1\n# duration_ms 9.1\n', stderr: '' };
  it('is borne out only by a run that printed it too', () => {
    expect(bearsOut(whole, 'not ok 2 - b\n  at /srv/shop/b.js:3\n# fail 1\n# duration_ms 80.7')).toBe(true);
    expect(bearsOut(whole, 'not ok 1 - a\n# fail 1\n')).toBe(false);
  });
});

describe('any text', () => {
  it('keeps a quoted word whole', () =>
    holds(fc.string({ unit: 'binary' }), (word) => {
      expect(parseShell(`echo ${quoteForShell(word)}`)[0].commands[0].words.map(({ text }) => text)).toEqual([
        'echo',
        word,
      ]);
    }));

  it('is a command line with absolute effects', () => {
    const tokens = [
      'cat ',
      'sed -i ',
      'cd ',
      'mv ',
      'git ',
      'node ',
      'python -c ',
      'printf ',
      'a.js ',
      "'",
      '"',
      '\\',
      '$',
      '$(',
      '`',
      '(',
      ')',
      '{ ',
      '<<',
      '<',
      '>',
      'E',
      '\n',
      '|',
      '&',
      ';',
      'if ',
      'done ',
      '*',
      '#',
    ];
    return holds(soup(...tokens), fc.constantFrom('ok', 'failed'), (line, status) => {
      const { before, after } = events(line, status, line);
      for (const { path } of [...before, ...after]) expect(path[0]).toBe('/');
    });
  });

  it('is a patch with absolute effects, or none', () =>
    holds(
      soup(
        '*** Add File: a\n',
        '*** Update File: b\n',
        '*** Move to: c\n',
        '@@',
        ' -1 +1 @@\n',
        '--- a\n',
        '+++ b\n',
        '+x\n',
        '-y\n',
        '\n',
      ),
      (patch) => {
        for (const { path } of [...patchEffects(patch, '/p'), ...(diffEffects(patch, '/p', 1) ?? [])])
          expect(path[0]).toBe('/');
      },
    ));
});
