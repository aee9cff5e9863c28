import { execaSync } from 'execa';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { findsMessage, literalText } from '../../src/signature/message.ts';
import { translatePythonRegex } from '../../src/signature/python-regex.ts';
import { holds, soup } from '../support/property.js';

const TOKENS =
  'a b A é 1 . ^ $ \\n \\d \\w \\W \\s \\b \\B \\A \\Z \\. [a-b] [^a] []a] [\\w-] [^\\W1] * + ? *? {2} {,2} {1,} { } ( ) (?: (?i: (?s: (?P<n> (?= (?! (?<=a) | \\x41 \\101 (?#c)'.split(
    ' ',
  );
const TEXTS = ['a', 'ab\n', 'b\na', 'AB', 'é1', 'a a', 'aab.', ']{}', '-', '٣'];

it.each([
  ['end$', 'the end\n', true],
  ['end\\Z', 'the end\n', false],
  ['a.b', 'a\rb', true],
  ['^b', 'a\rb', false],
  ['(?m)^b$', 'a\nb\nc', true],
  ['(?s)a.b', 'a\nb', true],
  ['(?i)timed OUT', 'Timed out', true],
  ['(?i:a)b', 'AB', false],
  ['(?x) \\d+ \\s s  # seconds', '10 s', true],
  ['(?a)\\w', 'é', false],
  ['^\\w+$', 'größe', true],
  ['(?P<q>[\'"]).*(?P=q)', '"a\'', false],
  ['a{,2}b', 'aab', true],
  ['\\{"a": \\d}', '{"a": 1}', true],
  ['a*+a', 'aaa', false],
  ['(?>a|ab)c', 'abc', false],
  ["\\'\\ \\-\\#", "' -#", true],
])('%s in %j is %s', (pattern, text, found) => expect(translatePythonRegex(pattern).test(text)).toBe(found));

it.each(['(', ')', '[a', '*a', '\\q', '(?(1)a|b)', '\\'])('refuses %s', (pattern) =>
  expect(() => translatePythonRegex(pattern)).toThrow(SyntaxError),
);

it('translates or refuses, whatever the pattern', () =>
  holds(soup(...TOKENS), (pattern) => {
    try {
      expect(translatePythonRegex(pattern)).toBeInstanceOf(RegExp);
    } catch (error) {
      expect(error).toBeInstanceOf(SyntaxError);
    }
  }));

const hasPython = !execaSync('python3', ['--version'], { reject: false }).failed;

it.skipIf(!hasPython)("[python] agrees with Python's own re.search", () => {
  const patterns = fc
    .sample(fc.array(fc.constantFrom(...TOKENS), { minLength: 1, maxLength: 6 }), { seed: 7, numRuns: 4000 })
    .map((tokens) => tokens.join(''));
  const script = `import json, re, sys
def search(pattern, texts):
    try: return [bool(re.search(pattern, text)) for text in texts]
    except re.error: return None
patterns, texts = json.loads(sys.stdin.buffer.read())
print(json.dumps([search(pattern, texts) for pattern in patterns]))`;
  const answers = JSON.parse(
    execaSync('python3', ['-W', 'ignore', '-c', script], { input: JSON.stringify([patterns, TEXTS]) }).stdout,
  );
  const valid = patterns.map((pattern, i) => [pattern, answers[i]]).filter(([, answer]) => answer);
  expect(valid.length).toBeGreaterThan(1000);
  for (const [pattern, answer] of valid)
    expect(
      TEXTS.map((text) => translatePythonRegex(pattern).test(text)),
      pattern,
    ).toEqual(answer);
});

it('gives up on a pattern that backtracks without end', () => {
  expect(findsMessage({ comparator_version: 2, message_regex: '^(a+)+$' }, `${'a'.repeat(80)}!`)).toBeUndefined();
  expect(findsMessage({ comparator_version: 3, message_regex: '^(a+)+$' }, `${'a'.repeat(80)}!`)).toBe(false);
});

it('finds the literal text of a pattern', () => {
  expect(literalText('^\\s*order \\d+ of\\s+[a-z]{2,9} (?P<x>failed)\\.\\s*(?:\\n|$)')).toEqual([
    'order',
    'of',
    'failed',
  ]);
});
