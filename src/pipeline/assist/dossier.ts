import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import type { Tree } from '../../bundle/tree.ts';
import { formatBytes } from '../../core/limits.ts';
import { codeBlock, codeSpan } from '../../core/text.ts';
import { describeFact, describeRun, listOf } from '../emit/analysis.ts';
import type { Desk } from './desk.ts';
import { sentPaths } from './own-code.ts';
import { pageOf } from './page.ts';

/** In characters. The rest is there to be read. */
const QUOTED = { inputs: 40_000, code: 30_000, test: 24_000, file: 12_000 };
const MOST_LISTED = 60;
const BEFORE_FAILURE = 30;

interface Quoting {
  folder?: string;
  isNumbered?: boolean;
  /** A line that must be shown, by file. */
  around?: Map<string, number>;
}

/** All that is known of the ticket. Whatever the customer or their program decided is inside a code block or span. */
export async function describeCase(desk: Desk): Promise<string> {
  const { tree, state, facts, manifest, authoring } = desk;
  const under = (folder: string): string[] => [...tree.keys()].filter((path) => path.startsWith(folder));
  const isFix = state.stage === 'fix';
  const code = under(PATHS.app);
  const sent = isFix ? code : sentPaths(await desk.draft()).map((path) => PATHS.repro + path);
  const standIns = code.filter((path) => !sent.includes(path)).map((path) => path.slice(PATHS.app.length));
  const codeHashes = code.map((path) => tree.get(path)?.sha256);
  const around = new Map(facts.filter(({ kind }) => kind === 'failure').map(({ file, line }) => [file, line]));
  const rank = (path: string): number => (around.has(path) ? 0 : (tree.get(path)?.size ?? 0));
  const inputs = [...under(PATHS.input), ...under(PATHS.ticket)]
    .filter((path) => !codeHashes.includes(tree.get(path)?.sha256))
    .sort((a, b) => rank(a) - rank(b));
  const script = tree.has(PATHS.case) ? PATHS.case : PATHS.fixture;
  const test = [script, PATHS.repro + authoring.ecosystem.testFile, PATHS.analysis].filter((path) => tree.has(path));
  const packages = [
    ...new Set([...(await desk.sources()).keys()].map((path) => /^(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? '')),
  ];
  const list = (items: string[]): string =>
    desk.scrub(listOf(items.slice(0, MOST_LISTED))) +
    (items.length > MOST_LISTED ? `- and ${items.length - MOST_LISTED} more\n` : '');
  const sections: [heading: string, text: string | false | undefined][] = [
    ['The runtime', `${authoring.ecosystem.runtimeName} ${manifest.runtime_version ?? ''}\n`],
    ['The failure', await quoteFiles(desk, tree, [PATHS.signature], QUOTED.file)],
    ['What the customer sent', await quoteFiles(desk, tree, inputs, QUOTED.inputs, { isNumbered: true, around })],
    ['The code', await quoteFiles(desk, tree, code, QUOTED.code)],
    ['Stand-ins for code that was not sent, which you may write anew under `files`', list(standIns.map(codeSpan))],
    ['Files that no fix may change', list(manifest.protected.map(codeSpan))],
    [`Packages, each with its source in ${WORKSPACE.sdk}`, list(packages.map(codeSpan))],
    ['Facts that can be cited', list(facts.map(describeFact))],
    ['The test, and what is known so far', isFix && (await quoteFiles(desk, tree, test, QUOTED.test))],
    [
      'Why the search without a model stopped',
      list(
        [...(state.stopped?.missing.map(({ why }) => why) ?? []), ...(state.stopped?.hypotheses ?? [])].map(codeSpan),
      ),
    ],
    ['Runs so far', list(state.runs.map(describeRun))],
    ["The judge's reasons to go on", !isFix && state.judgement && `${codeBlock(desk.scrub(state.judgement))}\n`],
  ];
  return ['# The ticket\n', ...sections.flatMap(([heading, text]) => (text ? [`## ${heading}\n\n${text}`] : []))].join(
    '\n',
  );
}

/** As many files as fit in `room` characters, and the names of the others. */
export async function quoteFiles(
  desk: Desk,
  tree: Tree,
  paths: string[],
  room: number,
  quoting: Quoting = {},
): Promise<string> {
  const { folder = '', isNumbered = false, around } = quoting;
  const parts: string[] = [];
  let left = room;
  for (const path of paths.slice(0, MOST_LISTED)) {
    const file = tree.get(path);
    if (!file) continue;
    const name = codeSpan(folder + path);
    if (left < 1000) {
      parts.push(`${name} (${formatBytes(file.size)}) is not shown.\n`);
      continue;
    }
    const size = Math.min(left, QUOTED.file);
    const from = file.size > size ? Math.max(1, (around?.get(path) ?? 1) - BEFORE_FAILURE) : 1;
    const { text, next } = await pageOf(file, from, size, isNumbered);
    const part = from > 1 || next ? `, lines ${from} to ${next ? next - 1 : 'the end'} only` : '';
    parts.push(text === '' ? `${name} is empty.\n` : `${name}${part}:\n\n${codeBlock(desk.scrub(text))}\n`);
    left -= text.length;
  }
  return parts.join('\n');
}
