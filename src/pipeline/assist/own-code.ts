import { posix } from 'node:path';
import type { Case } from '../../bundle/case.ts';
import { PATHS } from '../../bundle/layout.ts';
import { collides } from '../../bundle/patch.ts';
import { isPlainPath } from '../../bundle/patch-parse.ts';
import { mergeTrees, subtree, type Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { excerpt, toLf } from '../../core/text.ts';
import { literalText } from '../../signature/message.ts';
import { codeLines } from '../../verify/source-lines.ts';
import { importedPackages, readApp } from '../emit/fix.ts';
import { compileProgram, fileOf } from '../reproduce/compile/program.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { replacesCode, rewritesCode, shadowedBuiltIn, whyNoPlainCall } from './tampering.ts';
import { CASE_FILE } from './written-case.ts';

const SHORTEST_TELLING_PHRASE = 12;
const REPLACES = 'replaces a part of the runtime or of a package';
/** An author's code only sets the customer's code going. Nothing that does so needs any of this. */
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
    /\b(eval|Function|__import__|importlib|runpy|ctypes|subprocess|child_process|worker_threads)\b|(?<![.\w])(exec|compile|globals|locals)\s*\(|['"](node:)?(vm|module|inspector)['"]|data:(text|application)\/\w*script|\bos\.(system|exec|popen)/,
    'runs code that is not in a file',
  ],
  [
    /\.prototype\b[^=;]{0,80}=(?!=)|\bfetch['"\]]{0,2}\s*=(?![=>])(?<!(const|let|var) fetch\s*=)|require\.cache|sys\.modules|\b(setattr|monkeypatch|defineProperty)\b|unittest|\bmock\b/,
    REPLACES,
  ],
  [
    /fixture\.json|failing_test|failure_signature|harness|FAULTCASE_|__filename|__file__|\.toString\b(?!\()|getsource|(?<![.\w/-])faultcase\s*[.[]/,
    'looks at what judges it, or at source text',
  ],
];

/** A piece of code or data in a case. `path` says what language it is in, and `old` what it was when handed out. */
interface Piece {
  key: string;
  path: string;
  text: string;
  old: string;
}

/** Checks what an author wrote to run beside the customer's code, and gives the draft the packages that it needs. */
export async function admitOwnCode(draft: Draft, given: Case, before: Case, options: ExecutionOptions): Promise<Draft> {
  const { ecosystem, renderTest, calling } = draft.evidence.authoring;
  const { path, outline } = fileOf(draft, given);
  const pieces = piecesOf(given, before, path);
  const changed = pieces.filter(({ text, old }) => text !== old);
  const newPaths = Object.keys(given.files ?? {}).filter((each) => before.files?.[each] === undefined);
  const values = (['env', 'argv', 'stdin'] as const).filter(
    (key) =>
      quotesError(draft, JSON.stringify(given[key] ?? '')) && !quotesError(draft, JSON.stringify(before[key] ?? '')),
  );
  const shadowed = await shadowedBuiltIn(calling, setupOf(given), setupOf(before), outline);
  const oddCall = given.call !== before.call && whyNoPlainCall(given.call ?? '', outline);
  const problems = [
    ...newPaths.flatMap((each) => whyMisplaced(draft, each) ?? []),
    ...changed.flatMap((piece) => whyForbidden(draft, piece, pieces) ?? []),
    ...values.map((key) => `${key}: holds the error's own message`),
    ...(shadowed ? [`setup: ${shadowed} ${REPLACES}`] : []),
    ...(oddCall ? [`call: ${oddCall}`] : []),
  ];
  ContentError.throwIfAny(problems.map((problem) => `${CASE_FILE}: ${problem}`));
  const { scenario, files } = await compileProgram(draft, given);
  if (!(await ecosystem.isDeclarative(renderTest(scenario))))
    throw new ContentError(`${CASE_FILE}: env: may not set a variable that makes the runtime load code`);
  return { ...draft, files: mergeTrees(draft.files, await lockImports(draft, files, options)) };
}

/** The files that the customer sent, from `repro/`. */
export function sentPaths({ app }: Draft): string[] {
  const code = app.files.filter(({ source }) => !source.supplied).map(({ path }) => path);
  return [...code, ...Object.keys(app.data)].map((path) => `app/${path}`);
}

function setupOf({ prelude = '', setup = '' }: Case): string {
  return `${prelude}\n${setup}`;
}

function piecesOf(given: Case, before: Case, entry: string): Piece[] {
  const code = (['prelude', 'setup', 'call'] as const).map((key) => ({
    key,
    path: entry,
    text: given[key] ?? '',
    old: before[key] ?? '',
  }));
  const files = Object.entries(given.files ?? {}).map(([path, text]) => ({
    key: `files: ${path}`,
    path,
    text,
    old: before.files?.[path] ?? '',
  }));
  return [...code, ...files];
}

function whyMisplaced(draft: Draft, path: string): string | undefined {
  if (!isPlainPath(path)) return `files: ${path}: is not a plain path`;
  const sent = sentPaths(draft).find((each) => collides(each, `app/${path}`));
  if (sent) return `files: ${PATHS.repro}${sent} is the customer's, and must run unchanged`;
  const hook = draft.evidence.authoring.ecosystem.hookReason(path, draft.files);
  return hook && `files: ${path}: ${hook}`;
}

function whyForbidden(draft: Draft, { key, path, text, old }: Piece, pieces: Piece[]): string | undefined {
  const known = new Set(old.split('\n').map((line) => line.trim()));
  const lines = toLf(text)
    .split(/[\n\u2028\u2029]/)
    .map((line, i) => ({ path: PATHS.app + path, line: i + 1, text: line.trim() }));
  const added = lines.filter((line) => !known.has(line.text));
  if (quotesError(draft, added.map((line) => line.text).join('\n')))
    return `${key}: holds the error's own message. Only the customer's code, a package or the runtime may raise it`;
  if (posix.extname(path) === '.json') return undefined;
  // Any other file can be loaded as code, whatever its name.
  const { extensions } = draft.evidence.authoring;
  const isSource = extensions.includes(posix.extname(path));
  const scope = pieces.filter((piece) => piece.path === path).map((piece) => piece.text);
  const replaces = replacesCode(scope.join('\n'));
  const rewrites = rewritesCode(
    pieces.map((piece) => piece.text),
    extensions,
  );
  for (const line of isSource ? codeLines(added) : added) {
    const what =
      FORBIDDEN.find(([pattern]) => pattern.test(line.text))?.[1] ??
      ((replaces(line.text) && REPLACES) || (rewrites(line.text) && 'names a file of code where files are written'));
    if (what) return `${key}: line ${line.line} ${what}, which your code may not: ${excerpt(line.text, 80)}`;
  }
  return undefined;
}

function quotesError({ signature }: Draft, text: string): boolean {
  const [longest = ''] = literalText(signature.message_regex).sort((a, b) => b.length - a.length);
  const squeeze = (some: string): string => some.replace(/[^\p{L}\p{N}]+/gu, '');
  return longest.length >= SHORTEST_TELLING_PHRASE && squeeze(text).includes(squeeze(longest));
}

/** Only what the customer has, so that no text in a ticket can make us fetch anything else. */
async function lockImports(draft: Draft, own: Tree, options: ExecutionOptions): Promise<Tree> {
  const { authoring, versionOf } = draft.evidence;
  const app = await readApp(subtree(mergeTrees(draft.files, own), 'app/'));
  const sent = new Map([...app].filter(([path]) => sentPaths(draft).includes(`app/${path}`)));
  const lacking = await unlockedImports(authoring, draft.files, app, sent);
  const unstated = lacking.filter((name) => !versionOf(name));
  if (unstated.length > 0)
    throw new ContentError(`${CASE_FILE}: imports ${unstated.join(' and ')}, of which no input states a version`);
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
