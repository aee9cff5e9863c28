// What a person has changed in `repro/app/`, against the code that the bundle's ticket holds.
import { posix } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { diffTrees } from '../../bundle/patch.ts';
import { readManifest } from '../../bundle/read.ts';
import {
  changedPaths,
  fileOf,
  filterTree,
  mergeTrees,
  readText,
  type Tree,
  type TreeFile,
  underFolder,
} from '../../bundle/tree.ts';
import { ContentError, FaultcaseError } from '../../core/errors.ts';
import { toLf, withFinalNewline } from '../../core/text.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';
import { authoringFor } from '../../ecosystem/authorings.ts';
import { isProtected } from '../../verify/patch-scope.ts';
import { readCompiled } from '../emit/case.ts';
import { draftOf } from '../reopen.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import { hasTicket, type Reopening } from '../ticket/stored.ts';

const TOOL_FILE = /\/(\.|(node_modules|venv)\/)/;

export interface Edit {
  /** The files that differ from the customer's, in more than their line endings and encoding. */
  paths: string[];
  /** From the bundle's root. */
  diff: Buffer;
  /** The bundle with the customer's code back in place. */
  restored: Tree;
}

/** `none` where the code is byte for byte the customer's, and `unknown` where the bundle cannot say what that was. */
export async function findEdit(bundle: Tree, options: Reopening): Promise<Edit | 'none' | 'unknown'> {
  const manifest = await readManifest(bundle);
  const authoring = authoringFor(manifest.language);
  if (!authoring || manifest.observe === 'output' || !hasTicket(bundle)) return 'unknown';
  const isPatchable = (path: string): boolean => path.startsWith(PATHS.app) && !isProtected(manifest, path);
  const app = filterTree(bundle, isPatchable);
  const original = await originalOf(bundle, isPatchable, options);
  if (!original) return 'unknown';
  const edited = await withoutStrays(app, original, authoring);
  if (changedPaths(original, edited).length === 0) return 'none';
  const [before, after] = [await asPlainText(original), await asPlainText(edited)];
  const rest = filterTree(bundle, (path) => !edited.has(path));
  return {
    paths: changedPaths(before, after),
    diff: await diffTrees(before, after),
    restored: mergeTrees(rest, original),
  };
}

async function originalOf(
  bundle: Tree,
  isPatchable: (path: string) => boolean,
  options: Reopening,
): Promise<Tree | undefined> {
  const compiled = await readCompiled(bundle);
  const hashes = Object.entries(compiled?.made ?? {}).filter(([path]) => isPatchable(path));
  const intact = filterTree(bundle, (path) => isPatchable(path) && compiled?.made[path] === bundle.get(path)?.sha256);
  if (compiled && intact.size === hashes.length) return intact;
  const draft = await draftOf(bundle, options, compiled?.case ?? {}).catch((error) => {
    if (error instanceof Refused || error instanceof ContentError || error instanceof FaultcaseError) return undefined;
    throw error;
  });
  if (!draft) return undefined;
  const sent = filterTree(underFolder(PATHS.repro, draft.files), isPatchable);
  // `minimize` drops the hashes, and files that nothing loads.
  if (!compiled) return filterTree(sent, (path) => bundle.has(path) || isLoaded(path, draft));
  const original = mergeTrees(sent, intact);
  // An empty hash is that of a file which had been edited already.
  const isExact = hashes.every(([path, hash]) => hash === '' || original.get(path)?.sha256 === hash);
  return isExact ? original : undefined;
}

function isLoaded(path: string, { app, evidence }: Draft): boolean {
  const paths = app.files.map((file) => file.path);
  const imported = app.files.flatMap((file) =>
    file.program.localImports.map((specifier) => evidence.authoring.resolveImport(specifier, file.path, paths)),
  );
  return [app.entry.path, ...imported].includes(path.slice(PATHS.app.length));
}

/** A new file belongs to the edit if it is code, a manifest, or text that the code has come to name. */
async function withoutStrays(app: Tree, original: Tree, { extensions, manifestName }: Authoring): Promise<Tree> {
  const isCode = (path: string): boolean => extensions.includes(posix.extname(path));
  const candidates = filterTree(app, (path) => original.has(path) || !TOOL_FILE.test(path));
  const codeOf = async (tree: Tree): Promise<string> =>
    (await Promise.all([...tree.keys()].filter(isCode).map((path) => readText(tree, path)))).join('\n');
  const [oldCode, newCode] = [await codeOf(original), await codeOf(candidates)];
  const kept = new Map<string, TreeFile>();
  for (const [path, file] of candidates) {
    const name = posix.basename(path);
    const isNewlyNamed = newCode.includes(name) && !oldCode.includes(name);
    const isData = isNewlyNamed && !(await readText(app, path)).includes('\0');
    if (original.has(path) || isCode(path) || manifestName.test(name) || isData) kept.set(path, file);
  }
  return kept;
}

/** Without what an editor changes unasked. A diff cannot add an empty file, such as an `__init__.py`. */
async function asPlainText(tree: Tree): Promise<Tree> {
  const plain = new Map<string, TreeFile>();
  for (const path of tree.keys()) plain.set(path, fileOf(withFinalNewline(toLf(await readText(tree, path))) || '\n'));
  return plain;
}
