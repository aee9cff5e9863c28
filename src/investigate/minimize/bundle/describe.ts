import { PATHS } from '../../../bundle/layout.ts';
import { filterTree, mergeTrees, readText, subtree, type Tree, treeOf } from '../../../bundle/tree.ts';
import { PRUNINGS } from '../../../ecosystem/pruning.ts';
import type { Bundle } from '../../../verify/inspect.ts';
import { membersAt } from '../json-cuts.ts';
import type { Sizes } from '../result.ts';
import { bodyCut, RESPONSES } from './bodies.ts';

const NOTES = {
  [PATHS.readme]:
    '**Minimized.** `faultcase minimize` cut this bundle down. Routes, parts of responses, files and packages that the\n' +
    'failure does not need are gone, so even an observed response may be only a part of what the server sent.',
  [PATHS.analysis]: 'The runs below were made before `faultcase minimize` cut this bundle down.',
};

/** They describe the uncut bundle, which `--resume` would make again from them. */
const CASE_FILES = [PATHS.case, PATHS.compiled];

export function bytesOf(tree: Tree): number {
  return [...subtree(tree, PATHS.repro).values()].reduce((sum, { size }) => sum + size, 0);
}

export async function sizesOf(tree: Tree, { fixture, ecosystem }: Bundle): Promise<Sizes> {
  const pruning = ecosystem && PRUNINGS.get(ecosystem.language);
  const text = fixture ? await readText(tree, PATHS.fixture) : '{}';
  const count = (path: string[]): number => membersAt(text, path).length;
  let values = 0;
  for (let depth = 0, parts = 1; parts > 0; depth++) {
    parts = bodyCut(text, depth).count;
    values += parts;
  }
  return {
    bytes: bytesOf(tree),
    routes: count(['routes', '*']),
    connections: count(['connections', '*']),
    deliveries: count(['deliveries', '*']),
    steps: count(RESPONSES.slice(0, 6)),
    values,
    files: subtree(tree, PATHS.app).size,
    packages: (await pruning?.locked(subtree(tree, PATHS.repro)))?.length ?? 0,
  };
}

/** Without the old verdict and case, and with a note under the title of each page that describes the original. */
export async function annotated(tree: Tree, isCut: boolean): Promise<Tree> {
  const pages: Record<string, string> = {};
  for (const [path, note] of Object.entries(NOTES)) {
    const text = isCut && tree.has(path) ? await readText(tree, path) : note;
    if (text.includes(note)) continue;
    const lines = text.split('\n').filter((line) => !line.startsWith(`| \`${PATHS.case}\` |`));
    pages[path] = lines.join('\n').replace(/^(#.*\r?\n\s*\n)?/, (title) => `${title}${note}\n\n`);
  }
  const stale: string[] = [PATHS.verification, ...(isCut ? CASE_FILES : [])];
  return mergeTrees(
    filterTree(tree, (path) => !stale.includes(path)),
    treeOf(pages),
  );
}
