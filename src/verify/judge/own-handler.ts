// The customer's code may have a handler for the fault. A fix that leads the fault there need not cure it.
import { PATHS } from '../../bundle/layout.ts';
import type { ChangedLine } from '../../bundle/patch.ts';
import { readText, type Tree } from '../../bundle/tree.ts';
import { codeLines, isSource } from '../source-lines.ts';
import { ran } from './effects.ts';
import type { Subject } from './subject.ts';

const OPENS_HANDLER = /\b(catch|except)\b/;

/** The patch has no handler of its own, and the fault comes to one of the customer's. */
export async function reachesOwnHandler({ runs, bundle, patch, patched, healthy, wording }: Subject): Promise<boolean> {
  if (['catch', 'except'].some((word) => wording.added.has(word))) return false;
  const own = new Set((await codeOf(bundle.tree)).map(({ text }) => startOf(text)));
  const usual = await runs.run('patched', healthy);
  const handling = (await codeOf(patch.tree)).filter((line) => ran(line, patched) && !ran(line, usual));
  return handling.some(({ text }) => !OPENS_HANDLER.test(text) && own.has(startOf(text)));
}

/** Up to its first argument, so that a line is still the same when it says more. */
function startOf(text: string): string {
  return text.trim().split(',')[0] as string;
}

async function codeOf(tree: Tree): Promise<ChangedLine[]> {
  const lines: ChangedLine[] = [];
  for (const path of [...tree.keys()].filter((each) => each.startsWith(PATHS.app) && isSource(each)))
    for (const [at, text] of (await readText(tree, path)).split('\n').entries())
      lines.push({ path, line: at + 1, text });
  return codeLines(lines);
}
