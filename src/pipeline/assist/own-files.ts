import { posix } from 'node:path';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { collides } from '../../bundle/patch.ts';
import { isPlainPath } from '../../bundle/patch-parse.ts';
import type { Scenario } from '../../bundle/scenario.ts';
import { mergeTrees, subtree, type Tree, treeOf, underFolder } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { excerpt, toLf } from '../../core/text.ts';
import { literalText } from '../../signature/message.ts';
import { codeLines } from '../../verify/source-lines.ts';
import { importedPackages, readApp } from '../emit/fix.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { sentPaths } from './proposal.ts';
import { replacesCode, rewritesCode } from './tampering.ts';
import { DRAFT } from './workspace.ts';

const SHORTEST_TELLING_PHRASE = 12;
const REPLACES = 'replaces a part of the runtime or of a package';
/** An author's files only set the customer's code going. Nothing that does so needs any of this. */
const FORBIDDEN: [pattern: RegExp, what: string][] = [
  [
    /\b(throw|raise|assert)\b(?!\s*[:=])|\b(?<!except )(?<!instanceof )\w*(Error|Exception)\s*\((?<!\b(on|handle|log)\w*\s*\()|\bnew [\w.]*(Error|Exception)\b|\bPromise\.reject\b|\bset_exception\b/,
    'makes an error of its own',
  ],
  [
    /\.stack\s*[+]?=(?!=)|['"`]stack['"`]|(prepare|capture)StackTrace|__traceback__|with_traceback|Traceback \(|\bat \S+ \(\S+:\d/,
    'makes a stack trace',
  ],
  [
    /\b(eval|Function|__import__|importlib|runpy|ctypes|subprocess|child_process|worker_threads)\b|(?<![.\w])(exec|compile)\s*\(|['"](node:)?(vm|module|inspector)['"]|data:(text|application)\/\w*script|\bos\.(system|exec|popen)/,
    'runs code that is not in a file',
  ],
  [
    /\.prototype\b[^=;]{0,80}=(?!=)|\bfetch['"\]]{0,2}\s*=(?![=>])(?<!(const|let|var) fetch\s*=)|require\.cache|sys\.modules|\b(setattr|monkeypatch|defineProperty)\b|unittest|\bmock\b/,
    REPLACES,
  ],
  [
    /fixture\.json|failing_test|failure_signature|harness|FAULTCASE_|__filename|__file__|\.toString\b(?!\()|getsource/,
    'looks at what judges it, or at source text',
  ],
];

/** Puts the author's files into the draft, with the packages that they need, and resolves to their paths from `app/`. */
export async function addOwnFiles(
  draft: Draft,
  written: Tree,
  scenario: Scenario,
  options: ExecutionOptions,
): Promise<string[]> {
  const [before, given] = [await readApp(subtree(draft.files, DRAFT.app)), await readApp(subtree(written, DRAFT.app))];
  const own = new Map(
    [...given].map(([path, text]) => [path, toLf(text)] as const).filter(([path, text]) => before.get(path) !== text),
  );
  const values = [...Object.values(scenario.env), ...(scenario.args ?? [])].join('\n');
  ContentError.throwIfAny([
    ...[...own.keys()].flatMap((path) => {
      const problem = whyMisplaced(draft, path) ?? whyForbidden(draft, path, own, before.get(path));
      return problem ? [`${WORKSPACE.draft}${DRAFT.app}${path}: ${problem}`] : [];
    }),
    ...(quotesError(draft, values) ? [`${WORKSPACE.draft}${DRAFT.scenario}: holds the error's own message`] : []),
  ]);
  const locked = await lockImports(draft, own, before, options);
  draft.files = mergeTrees(draft.files, locked, underFolder(DRAFT.app, treeOf(Object.fromEntries(own))));
  return [...own.keys()];
}

function whyMisplaced(draft: Draft, path: string): string | undefined {
  if (!isPlainPath(path)) return 'is not a plain path';
  const sent = sentPaths(draft).find((each) => collides(each, DRAFT.app + path));
  if (sent) return `${PATHS.repro}${sent} is the customer's, and must run unchanged`;
  return draft.evidence.authoring.ecosystem.hookReason(path, draft.files);
}

function whyForbidden(draft: Draft, path: string, own: Map<string, string>, ours = ''): string | undefined {
  const text = own.get(path) ?? '';
  const known = new Set(ours.split('\n').map((line) => line.trim()));
  const lines = text
    .split(/[\n\u2028\u2029]/)
    .map((line, i) => ({ path: PATHS.app + path, line: i + 1, text: line.trim() }));
  const added = lines.filter((line) => !known.has(line.text));
  if (quotesError(draft, added.map((line) => line.text).join('\n')))
    return "holds the error's own message. Only the customer's code, a package or the runtime may raise it";
  if (posix.extname(path) === '.json') return undefined;
  // Any other file can be loaded as code, whatever its name.
  const { extensions } = draft.evidence.authoring;
  const isSource = extensions.includes(posix.extname(path));
  const [replaces, rewrites] = [replacesCode(text), rewritesCode([...own.values()], extensions)];
  for (const line of isSource ? codeLines(added) : added) {
    const what =
      FORBIDDEN.find(([pattern]) => pattern.test(line.text))?.[1] ??
      ((replaces(line.text) && REPLACES) || (rewrites(line.text) && 'names a file of code where files are written'));
    if (what) return `line ${line.line} ${what}, which your files may not: ${excerpt(line.text, 80)}`;
  }
  return undefined;
}

function quotesError({ signature }: Draft, text: string): boolean {
  const [longest = ''] = literalText(signature.message_regex).sort((a, b) => b.length - a.length);
  const squeeze = (some: string): string => some.replace(/[^\p{L}\p{N}]+/gu, '');
  return longest.length >= SHORTEST_TELLING_PHRASE && squeeze(text).includes(squeeze(longest));
}

/** Only what the customer has, so that no text in a ticket can make us fetch anything else. */
async function lockImports(
  draft: Draft,
  own: Map<string, string>,
  before: Map<string, string>,
  options: ExecutionOptions,
): Promise<Tree> {
  const { authoring, versionOf } = draft.evidence;
  const lacking = await unlockedImports(authoring, draft.files, own, before);
  const unstated = lacking.filter((name) => !versionOf(name));
  if (unstated.length > 0)
    throw new ContentError(
      `${WORKSPACE.draft}${DRAFT.app}: imports ${unstated.join(' and ')}, of which no input states a version`,
    );
  if (lacking.length === 0) return new Map();
  step(options, `Locking and vendoring ${lacking.join(', ')}`);
  return authoring.relock(
    draft.files,
    Object.fromEntries(lacking.map((name) => [name, versionOf(name)?.version ?? '*'])),
    options,
  );
}

/** The packages that `files` import, and that neither the lock has nor the code imported before. */
export async function unlockedImports(
  authoring: Draft['evidence']['authoring'],
  repro: Tree,
  files: Map<string, string | undefined>,
  before: Map<string, string>,
): Promise<string[]> {
  const paths = [...before.keys(), ...files.keys()];
  const locked = (await authoring.lockedPackages(repro)).filter(({ isTop }) => isTop).map(({ name }) => name);
  const known = [...locked, ...importedPackages(before, paths, authoring)];
  return importedPackages(files, paths, authoring).filter((name) => !known.includes(name));
}
