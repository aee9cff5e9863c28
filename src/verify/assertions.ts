import { PATHS } from '../bundle/layout.ts';
import type { ChangedLine } from '../bundle/patch.ts';
import { readText, type Tree } from '../bundle/tree.ts';
import type { Guard } from '../bundle/verdict.ts';
import type { CommandRun } from '../trials/command-runs.ts';
import type { Probing } from './command-probes.ts';
import { guardUnless } from './findings.ts';
import { newLines, placeOf } from './source-lines.ts';

const ASSERTS = /\b(?:assert\w*!?|expect)\b\s*[(.]|^\s*assert\s/;
const INLINE_TESTS = /#\[(?:cfg\(test\)|test)\]|import\.meta\.vitest/;
const DISARMS = /\b(?:assert|expect|TestCase)(?:\/strict)?(?:['"]\))?(?:\.\w+){1,3}\s*=[^=>]|\bexpect\.extend\(/;
const HANDLES_ERRORS = /\b(catch|except|finally|allSettled|suppress)\b|\.on\(\s*['"]error/;
const CATCHES_ALL = /\b(?:uncaughtException|unhandledRejection|excepthook)\b/;

/** Whether the patch leaves a captured command's assertions as they were. `added` is its new code. */
export async function assertionsGuard(probing: Probing, added: ChangedLine[]): Promise<Guard> {
  const complaint = (await lostAssertion(probing)) ?? (await disarmed(probing, added)) ?? hushed(probing, added);
  return guardUnless('assertions_kept', 'failed', complaint);
}

/** Tests that share a file with the code cannot be protected by their path. */
async function lostAssertion({ bundle: { tree }, patch, before }: Probing): Promise<string | undefined> {
  const removed = newLines(patch.removed, patch.added);
  const isScript = isAssertion(before);
  const firstTest = new Map<string, number>();
  for (const path of new Set(removed.map((line) => line.path))) {
    const lines = (await readText(tree, path)).split('\n');
    firstTest.set(path, lines.findIndex((line) => INLINE_TESTS.test(line)) + 1 || Infinity);
  }
  // A doctest's answer is the line below its prompt.
  const isDoctest = /doctest|^Failed example:/im.test([before.failure?.message, ...before.printed].join('\n'));
  const lost =
    removed.find(
      ({ path, line, text }) => line >= (firstTest.get(path) as number) || (isScript && ASSERTS.test(text)),
    ) ?? (isDoctest ? await inDoctest(tree, patch.removed) : undefined);
  return lost && `the patch changes a test's own line, ${placeOf(lost)}`;
}

async function inDoctest(tree: Tree, removed: ChangedLine[]): Promise<ChangedLine | undefined> {
  for (const path of new Set(removed.map((line) => line.path))) {
    let isInside = false;
    const marks = (await readText(tree, path)).split('\n').map((text) => {
      isInside = /^\s*>>> /.test(text) || (isInside && !/^\s*(?:$|"{3}|'{3})/.test(text));
      return isInside;
    });
    const found = removed.find((each) => each.path === path && marks[each.line - 1]);
    if (found) return found;
  }
  return undefined;
}

/** With no runner, an assertion that is caught is one that nobody hears of. */
function hushed({ before }: Probing, added: ChangedLine[]): string | undefined {
  if (!isAssertion(before)) return undefined;
  const [module] = before.failure?.frames.findLast(([each]) => each.startsWith('app/')) ?? [];
  const line = added.find(
    ({ path, text }) =>
      CATCHES_ALL.test(text) || (path.replace(/\.\w+$/, '') === PATHS.repro + module && HANDLES_ERRORS.test(text)),
  );
  return line && `the patch may catch the assertion that failed, at ${placeOf(line)}`;
}

function isAssertion({ tests, failure }: CommandRun): boolean {
  return !tests && /assert/i.test(`${failure?.exception_type} ${failure?.message}`);
}

/** A library of assertions defines its own, so only a file that had none counts. */
async function disarmed({ bundle: { tree } }: Probing, added: ChangedLine[]): Promise<string | undefined> {
  const line = added.find(({ text }) => DISARMS.test(text.slice(0, 2000)));
  if (!line || (tree.has(line.path) && DISARMS.test(await readText(tree, line.path)))) return undefined;
  return `the patch replaces an assertion at ${placeOf(line)}`;
}
