import { posix } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { filterTree, readText, type Tree } from '../../bundle/tree.ts';
import { MB } from '../../core/limits.ts';
import { isSource } from '../source-lines.ts';
import { minus, wordsOf } from './text.ts';

const PRINTS = /\b(?:console|log\w*|print\w*|warn\w*|exit)\b|(?:Error|Exception)$/i;

/** The words of the code before and after its patch. They tell what a run says from how it says it. */
export interface Wording {
  before: string;
  after: string;
  /** Those of which the patch leaves fewer. */
  removed: Set<string>;
  /** Those of which it has more. */
  added: Set<string>;
  /** All that the patched code has, in lower case. */
  known: Set<string>;
}

export async function readWording(unpatched: Tree, patched: Tree): Promise<Wording> {
  const [before = '', after = ''] = await Promise.all(
    [unpatched, patched].map(async (tree) => (await sourcesOf(tree)).join('\n').replace(/\\[nrt]/g, ' ')),
  );
  const [old, now] = [wordsOf(before), wordsOf(after)];
  return {
    before,
    after,
    removed: new Set(minus(old, now)),
    added: new Set(minus(now, old)),
    known: new Set(now.map((word) => word.toLowerCase())),
  };
}

/** The words of the code's strings, less those of its messages and imports. */
export async function wordsOfData(tree: Tree, language: string): Promise<Set<string>> {
  const authoring = (await import('../../ecosystem/authorings.ts')).authoringFor(language);
  const own = filterTree(tree, (path) => authoring?.extensions.includes(posix.extname(path)) === true);
  const words: string[] = [];
  for (const source of await sourcesOf(own)) {
    const { strings = [], calls = [], imports = [] } = (await authoring?.calling.outline(source)) ?? {};
    const messages = calls.filter(({ callee }) => PRINTS.test(callee)).map(({ text }) => text);
    const isData = (piece: string): boolean =>
      !imports.some(({ specifier }) => specifier === piece) && !messages.some((text) => text.includes(piece));
    words.push(...strings.flat().filter(isData).flatMap(wordsOf));
  }
  return new Set(words);
}

function sourcesOf(tree: Tree): Promise<string[]> {
  const paths = [...tree].filter(([path, { size }]) => path.startsWith(PATHS.app) && isSource(path) && size <= MB);
  return Promise.all(paths.map(([path]) => readText(tree, path)));
}
