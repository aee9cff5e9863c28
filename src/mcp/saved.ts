import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { readTreeUnfetched } from '../bundle/disk.ts';
import { kindOf, type RunKind } from '../bundle/kind.ts';
import { PATHS, WORKSPACE } from '../bundle/layout.ts';
import { isOurLimit } from '../bundle/refusal.ts';
import { readTextIfAny, type Tree } from '../bundle/tree.ts';
import { codeOf, messageOf, usageError } from '../core/errors.ts';
import { tryParseJson } from '../core/json.ts';
import { excerpt } from '../core/text.ts';
import { isStale } from '../investigate/explain.ts';

const MOST_FOLDERS = 100_000;
const SKIPPED = /^(\.|node_modules$|__pycache__$)/;

// Only what a list shows, so that the verdicts of classic bundles and of later versions are read too.
const savedVerdictSchema = z.object({
  result: z.string(),
  reason: z.string().optional(),
  bundle_sha256: z.string().nullish(),
  patch_sha256: z.string().nullish(),
});
const savedRefusalSchema = z.object({ missing: z.array(z.object({ kind: z.string() })) });

export interface Found {
  path: string;
  kind: RunKind;
}

const DESCRIBE = { bundle: describeBundle, workspace: describeWorkspace, refusal: describeRefusal };

export interface SavedRun extends Found {
  title: string | null;
  /** Of the saved verdict; null where there is none. */
  result: string | null;
  reason: string | null;
  /** The bundle or its patch has changed since that verdict. Null where the verdict does not tell. */
  stale: boolean | null;
}

/** Nearest first, then by name. It follows no link. */
export async function findSaved(root: string, signal?: AbortSignal): Promise<Found[]> {
  const found: Found[] = [];
  const folders = [root];
  for (const path of folders) {
    signal?.throwIfAborted();
    if (folders.length > MOST_FOLDERS)
      throw usageError(`${root} holds more than ${MOST_FOLDERS} folders.`, 'Give the one that the runs are in.');
    const kind = kindOf(path);
    if (kind) {
      found.push({ path, kind });
      continue;
    }
    const entries = await readdir(path, { withFileTypes: true }).catch((error) => {
      if (path === root) throw usageError(`${root} is not a folder that can be read (${codeOf(error)}).`);
      return [];
    });
    const names = entries.filter((entry) => entry.isDirectory() && !SKIPPED.test(entry.name)).map(({ name }) => name);
    for (const name of names.sort()) folders.push(join(path, name));
  }
  return found;
}

/** One that cannot be read says why, and does not spoil the list. */
export async function describeSaved(found: Found): Promise<SavedRun> {
  const blank = { ...found, title: null, result: null, reason: null, stale: null };
  try {
    const tree = await readTreeUnfetched(found.path);
    return { ...blank, ...(await DESCRIBE[found.kind](tree)) };
  } catch (error) {
    return { ...blank, reason: `It cannot be read: ${excerpt(messageOf(error))}` };
  }
}

async function describeBundle(tree: Tree): Promise<Partial<SavedRun>> {
  const title = excerpt((await jsonIn(tree, PATHS.manifest, z.object({ title: z.string() })))?.title ?? '') || null;
  const verdict = await jsonIn(tree, PATHS.verification, savedVerdictSchema);
  if (!verdict) return { title, reason: tree.has(PATHS.verification) ? `${PATHS.verification} is malformed.` : null };
  const { result, reason } = verdict;
  return {
    title,
    result: excerpt(result),
    reason: reason ? excerpt(reason, 300) : null,
    stale: isStale(verdict, tree),
  };
}

async function describeWorkspace(tree: Tree): Promise<Partial<SavedRun>> {
  const state = await jsonIn(tree, WORKSPACE.state, z.object({ stage: z.string() }));
  return { reason: state ? `It waits at the stage ${excerpt(state.stage)}.` : `${WORKSPACE.state} is malformed.` };
}

async function describeRefusal(tree: Tree): Promise<Partial<SavedRun>> {
  const missing = (await jsonIn(tree, PATHS.refusal, savedRefusalSchema))?.missing;
  if (missing && isOurLimit(missing)) return { reason: 'It uses a protocol that faultcase lacks.' };
  const kinds = missing?.map(({ kind }) => kind);
  return { reason: kinds ? excerpt(`It needs ${kinds.join(', ')}.`, 300) : `${PATHS.refusal} is malformed.` };
}

async function jsonIn<T>(tree: Tree, path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  return tryParseJson(await readTextIfAny(tree, path), schema);
}
