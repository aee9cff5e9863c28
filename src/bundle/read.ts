import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ContentError } from '../core/errors.ts';
import { checkShape, parseJsonValue, tryParseJson } from '../core/json.ts';
import { signatureProblem } from '../signature/compare.ts';
import { type Signature, signatureSchema } from '../signature/failure.ts';
import { readVersioned, refuseNewer } from './format.ts';
import { PATHS } from './layout.ts';
import { type Manifest, manifestSchema, type PatchTarget, patchTargetSchema } from './manifest.ts';
import { filterTree, hashTree, readText, type Tree } from './tree.ts';
import { type Verdict, verdictSchema } from './verdict.ts';

const NEWEST_COMPARATOR = 4;

export function readManifest(tree: Tree): Promise<Manifest> {
  return readVersioned(tree, PATHS.manifest, manifestSchema);
}

/** Of all that decides how the scenario runs. */
export function hashBundle(tree: Tree): string {
  return hashTree(filterTree(tree, (path) => path === PATHS.manifest || path.startsWith(PATHS.repro)));
}

export function parseSignature(file: string, text: string): Signature {
  const value = parseJsonValue(file, text);
  refuseNewer(file, value, 'comparator_version', NEWEST_COMPARATOR);
  const signature = checkShape(file, value, signatureSchema);
  const problem = signatureProblem(signature);
  if (problem) throw new ContentError(`${file}: ${problem}`);
  return signature;
}

export async function readSignature(tree: Tree): Promise<Signature> {
  return parseSignature(PATHS.signature, await readText(tree, PATHS.signature));
}

export async function readPatchTarget(tree: Tree): Promise<PatchTarget> {
  return checkShape(PATHS.patchTarget, (await readText(tree, PATHS.patchTarget)).trim(), patchTargetSchema);
}

/** Undefined where there is none that can be read. */
export async function readSavedVerdict(folder: string): Promise<Verdict | undefined> {
  return tryParseJson(await readFile(join(folder, PATHS.verification), 'utf8').catch(() => undefined), verdictSchema);
}
