// The customer's code may have a handler for the fault. A fix that only makes that work need not cure the fault.
import { PATHS } from '../../bundle/layout.ts';
import type { ChangedLine } from '../../bundle/patch.ts';
import type { Tree } from '../../bundle/tree.ts';
import { readText } from '../../bundle/tree.ts';
import { wasExecuted } from '../coverage.ts';
import { codeLines, isSource, newLines } from '../source-lines.ts';
import type { Effects } from './effects.ts';
import type { Subject } from './subject.ts';

const OPENS_HANDLER = /\b(catch|except)\b/;
const GIVES_UP = /\b(throw|raise|reject|exit\w*)\b/;

/** The unpatched code came to its handler for the fault and broke down there, and the patch mends one line of that. */
export async function mendsOwnHandler({ bundle, patch, failing, reference }: Subject): Promise<boolean> {
  const { failure, report, output } = failing.run;
  // A handler that logs the error has done its work. Node prints its version after one that nothing caught.
  const isUncaught = !report?.logged.length || /^Node\.js v\d/m.test(output?.stderr ?? '');
  if (!reference || !failure || !isUncaught) return false;
  const unusual = (await codeOf(bundle.tree)).filter((line) => !ran(line, reference));
  const reached = unusual.filter((line) => ran(line, failing));
  const dropped = newLines(patch.removed, patch.added).filter(
    ({ text }) => !OPENS_HANDLER.test(text) && unusual.some((line) => line.text === text),
  );
  const givesUp = [...reached, ...dropped].some(({ text }) => GIVES_UP.test(text));
  return reached.length > 0 && dropped.length <= 1 && !givesUp;
}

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

function ran(line: ChangedLine, { run: { report } }: Effects): boolean {
  return wasExecuted(line, report ? [report] : []);
}

async function codeOf(tree: Tree): Promise<ChangedLine[]> {
  const lines: ChangedLine[] = [];
  for (const path of [...tree.keys()].filter((each) => each.startsWith(PATHS.app) && isSource(each)))
    for (const [at, text] of (await readText(tree, path)).split('\n').entries())
      lines.push({ path, line: at + 1, text });
  return codeLines(lines);
}
