import { Lexer } from 'yaml';
import { z } from 'zod';
import { type Case, reproductionCaseSchema } from '../../bundle/case.ts';
import { marked, parseCase, renderCase } from '../../bundle/case-file.ts';
import { FORMAT_VERSION, formatVersion, readVersioned } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import { mergeTrees, readBytes, sha256, type Tree, treeOf } from '../../bundle/tree.ts';
import { formatJson } from '../../core/json.ts';
import { decodeText, toLf } from '../../core/text.ts';

/** What `case.yaml` was when it was last compiled, so that a person's edits can be told from the rest. */
const compiledSchema = z.object({
  format_version: formatVersion,
  case: reproductionCaseSchema,
  /** The hashes of the files that were made from it. */
  made: z.record(z.string(), z.string()),
});

const MADE =
  /^(repro\/(fixture\.json|failing_test\.\w+|failure_signature\.json|Dockerfile|app\/.*)|README\.md|analysis\/likely_root_causes\.md)$/;

/** The bundle with this as its case, and as the one that its files were made from. `edited` files were not. */
export function withCase(bundle: Tree, settled: Case, edited: string[] = []): Tree {
  const text = renderCase(settled);
  const made = [...bundle]
    .filter(([path]) => MADE.test(path))
    .map(([path, { sha256 }]) => [path, edited.includes(path) ? '' : sha256]);
  const compiled = {
    format_version: FORMAT_VERSION,
    case: parseCase(PATHS.case, text),
    made: Object.fromEntries(made),
  };
  return mergeTrees(bundle, treeOf({ [PATHS.case]: text, [PATHS.compiled]: formatJson(compiled) }));
}

/** The files to write so that one which is made from the case has this text, and does not seem edited for that. */
export async function rewritten(bundle: Tree, path: string, text: string): Promise<Record<string, string>> {
  const compiled = bundle.has(PATHS.compiled) ? await readVersioned(bundle, PATHS.compiled, compiledSchema) : undefined;
  if (!compiled || compiled.made[path] !== bundle.get(path)?.sha256) return { [path]: text };
  return {
    [path]: text,
    [PATHS.compiled]: formatJson({ ...compiled, made: { ...compiled.made, [path]: sha256(text) } }),
  };
}

/** A case is written anew from its data, so the comments that a person had put in it go to its end. */
export async function keepingComments(before: Tree, after: Tree): Promise<Tree> {
  if (!before.has(PATHS.case) || !after.has(PATHS.case)) return after;
  const textOf = async (bundle: Tree): Promise<string> => toLf(decodeText(await readBytes(bundle, PATHS.case)));
  const [old, text] = [await textOf(before), await textOf(after)];
  const lost = [...new Lexer().lex(old)].filter((token) => token.startsWith('#') && !text.includes(token));
  return lost.length > 0 ? mergeTrees(after, treeOf({ [PATHS.case]: `${text}\n${lost.join('\n')}\n` })) : after;
}

export interface BundleCase {
  /** With what has been added or changed since marked as stated. */
  case: Case;
  isEdited: boolean;
  /** The files made from it that someone has changed since. */
  editedFiles: string[];
}

/** Undefined for a bundle that has no `case.yaml`. */
export async function readBundleCase(bundle: Tree): Promise<BundleCase | undefined> {
  if (!bundle.has(PATHS.case)) return undefined;
  const current = parseCase(PATHS.case, decodeText(await readBytes(bundle, PATHS.case)));
  const compiled = await readCompiled(bundle);
  return {
    case: marked(current, 'stated', compiled?.case),
    isEdited: JSON.stringify(current) !== JSON.stringify(compiled?.case),
    editedFiles: Object.entries(compiled?.made ?? {}).flatMap(([path, sha256]) =>
      (bundle.get(path)?.sha256 ?? sha256) === sha256 ? [] : path,
    ),
  };
}

export async function readCompiled(bundle: Tree): Promise<z.infer<typeof compiledSchema> | undefined> {
  return bundle.has(PATHS.compiled) ? readVersioned(bundle, PATHS.compiled, compiledSchema) : undefined;
}
