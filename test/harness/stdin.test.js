import { expect, test } from 'vitest';
import { inBothLanguages } from './programs.js';

const ASKS_TWICE = {
  node: `import { createInterface } from 'node:readline/promises';
const terminal = createInterface({ input: process.stdin, output: process.stdout });
const answers = [await terminal.question('Name? '), await terminal.question('Town? ')];
console.log(answers.join('|'));
terminal.close();`,
  python: "print('|'.join([input('Name? '), input('Town? ')]))",
};
const READS_ALL = {
  node: "import { text } from 'node:stream/consumers';\nconsole.log(JSON.stringify(await text(process.stdin)));",
  python: 'import json, sys\nprint(json.dumps(sys.stdin.read()))',
};

inBothLanguages((play) => {
  test('each question gets its own line of stdin', async () => {
    const { exit, stdout } = await play(ASKS_TWICE, { scenario: { stdin: 'Zoë "Z"\nKöln\n' } });
    expect([exit, stdout]).toEqual([0, expect.stringContaining('Name? Town? Zoë "Z"|Köln')]);
  });

  test.each(['a\n\nb', '', undefined])('stdin ends after %j', async (stdin) => {
    const { exit, report } = await play(READS_ALL, { scenario: { stdin } });
    expect([exit, report.stdout.trim()]).toEqual([0, JSON.stringify(stdin ?? '')]);
  });

  test('a program need not read its stdin', async () => {
    const { exit } = await play(
      { node: 'console.log(1);', python: 'print(1)' },
      { scenario: { stdin: 'a\n'.repeat(500) } },
    );
    expect(exit).toBe(0);
  });
});
