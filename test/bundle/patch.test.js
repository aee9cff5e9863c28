import { execa } from 'execa';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyPatch, diffTrees } from '../../src/bundle/patch.ts';
import { hashTree, readText, treeOf } from '../../src/bundle/tree.ts';
import { ContentError } from '../../src/core/errors.ts';
import { nodeAuthoring } from '../../src/ecosystem/node/authoring.ts';
import { readEdits } from '../../src/pipeline/emit/customer-patch.ts';
import { folder, read } from '../support/files.js';
import { holds, soup } from '../support/property.js';

const LINES = ['a\n', 'b\n', '\n', 'a\r\n', '-- x\n', '++ y\n', '@@ -1 +1 @@\n', '\\ z\n', 'é日本\n'];
const text = fc
  .tuple(fc.array(fc.constantFrom(...LINES), { maxLength: 14, minLength: 1 }), fc.constantFrom('', 'end'))
  .map(([lines, end]) => lines.join('') + end);
const files = fc.dictionary(fc.constantFrom('a.js', 'lib/b c.js', 'ü.js'), text);
const DIFF_TOKENS = [
  '--- a/a.js\n',
  '+++ b/a.js\n',
  '--- /dev/null\n',
  '@@ -1 +1 @@\n',
  '@@ -0,0 +1,2 @@\n',
  '-a\n',
  '+b\n',
  ' a\n',
  '\\ No newline\n',
  'diff --git a/a.js b/a.js\n',
  '\n',
];
const apply = (given, patch) => applyPatch(treeOf(given), 'p', Buffer.from(patch));

describe('the strict patch', () => {
  it('turns any tree into any other', () =>
    holds(files, files, async (before, after) => {
      fc.pre(hashTree(treeOf(before)) !== hashTree(treeOf(after)));
      const { tree } = await apply(before, await diffTrees(treeOf(before), treeOf(after)));
      expect(hashTree(tree)).toBe(hashTree(treeOf(after)));
    }));

  it('applies or is refused, whatever the text', () =>
    holds(soup(...DIFF_TOKENS), (patch) =>
      apply({ 'a.js': 'a\n' }, patch).catch((error) => expect(error).toBeInstanceOf(ContentError)),
    ));

  it('reads as git reads it', async () => {
    const [before, after] = [
      { 'lib/b c.js': 'a\n-- x\nb', 'ü.js': 'é\r\n' },
      { 'lib/b c.js': 'a\n++ y\nb\n', 'ü.js': 'è\r\n', 'new.js': 'n\n' },
    ];
    const cwd = folder(before);
    await execa('git', ['apply'], { cwd, input: await diffTrees(treeOf(before), treeOf(after)) });
    expect(Object.fromEntries(Object.keys(after).map((name) => [name, read(cwd, name)]))).toEqual(after);
  });

  it('takes a mailed patch, and says which lines it adds', async () => {
    const mail =
      'From 1 Mon\nSubject: fix\n\n---\n a.js | 2 +-\n\ndiff --git a/a.js b/a.js\nindex 1..2 100644\n--- a/a.js\n+++ b/a.js\n@@ -1,3 +1,3 @@ fn\n a\n\n-b\n+c\n-- \n2.39.5\n';
    const { tree, added, removed } = await apply({ 'a.js': 'a\n\nb\n' }, mail);
    expect([await readText(tree, 'a.js'), added, removed]).toEqual([
      'a\n\nc\n',
      [{ path: 'a.js', line: 3, text: 'c' }],
      [{ path: 'a.js', line: 3, text: 'b' }],
    ]);
  });

  it.each([
    ['--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-b\n+c\n', 'p: a.js: does not apply: line 1 is "a", not "b"'],
    [
      '--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-a\r\n+c\r\n',
      'p: a.js: does not apply: line 1 differs in white space or line ending',
    ],
    [
      '--- a/a.js\n+++ b/a.js\n@@ -1,2 +1,2 @@\n-a\n+c\n',
      "p: line 5: the hunk's lines do not add up to what its header says",
    ],
    ['--- a.js\n+++ a.js\n@@ -1 +1 @@\n-a\n+c\n', "p: line 1: a.js must start with a/ and go from the bundle's root"],
    [
      '--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-a\n+c\n*** a/b.js\n',
      'p: line 6: "*** a/b.js" is not part of a unified diff',
    ],
    [
      '--- a/a.js\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n',
      'p: a.js: is deleted, but the patch does not remove all of its lines',
    ],
    ['--- /dev/null\n+++ b/a.js/x\n@@ -0,0 +1 @@\n+c\n', 'p: a.js/x: cannot be added, because the bundle has a.js'],
  ])('refuses %j', (patch, message) => expect(apply({ 'a.js': 'a\nb\n' }, patch)).rejects.toThrow(message));
});

describe("a person's fix", () => {
  const app = new Map([['src/cart.js', 'one\ntwo\nthree\n']]);
  const edits = (patch, name = 'fix.patch') => readEdits(name, patch, app, nodeAuthoring);
  const hunk = '@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n';

  it.each([
    ['git paths', `diff --git a/src/cart.js b/src/cart.js\n--- a/src/cart.js\n+++ b/src/cart.js\n${hunk}`],
    [
      'absolute paths with times',
      `--- /srv/app/src/cart.js.orig\t2026-01-01\n+++ /srv/app/src/cart.js\t2026-01-02\n${hunk}`,
    ],
    ["the bundle's paths", `--- a/repro/app/src/cart.js\n+++ b/repro/app/src/cart.js\n${hunk}`],
    ['another name for the only file', `--- a/code_snippet.js\n+++ b/code_snippet.js\n${hunk}`],
    ['line numbers of the whole file', `--- a/cart.js\n+++ b/cart.js\n${hunk.replace('-1,3 +1,3', '-81,3 +81,3')}`],
    ['CRLF and a fence', `\`\`\`diff\n--- a/cart.js\n+++ b/cart.js\n${hunk}\`\`\`\n`.replaceAll('\n', '\r\n')],
    ['a mail signature', `--- a/cart.js\n+++ b/cart.js\n${hunk}-- \n2.39.5\n\n`],
    ['no file names', hunk],
  ])('is read with %s', (_, patch) =>
    expect(edits(patch).files).toEqual(new Map([['src/cart.js', 'one\n2\nthree\n']])),
  );

  it.each([
    [
      '--- a/server.js\n+++ b/server.js\n@@ -1 +1 @@\n-x\n+y\n',
      "server.js is not among the customer's files (src/cart.js)",
    ],
    ['--- /dev/null\n+++ b/../x.js\n@@ -0,0 +1 @@\n+y\n', 'cannot be added'],
    [
      '--- a/package.json\n+++ b/package.json\n@@ -1,0 +1 @@\n+  "type": "module",\n',
      'only dependency versions from the registry may change',
    ],
    [
      '--- a/package.json\n+++ b/package.json\n@@ -1,0 +1 @@\n+  "ms": "github:a/b"\n',
      'only dependency versions from the registry may change',
    ],
    ['try turning it off', 'is not a unified diff'],
    [' \n', 'is empty'],
  ])('is refused: %j', (patch, message) => expect(() => edits(patch)).toThrow(message));

  it('is read or refused, whatever the text', () =>
    holds(soup(...DIFF_TOKENS, '--- a/cart.js\n+++ b/cart.js\n', ' one\n', '-two\n'), (patch) => {
      try {
        expect(edits(patch).files).toBeInstanceOf(Map);
      } catch (error) {
        expect(error).toBeInstanceOf(ContentError);
      }
    }));
});
