import { isDeepStrictEqual } from 'node:util';
import { PATHS } from '../../bundle/layout.ts';
import type { Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { readBundleCase } from '../emit/case.ts';
import { recomposed } from '../reopen.ts';
import type { Desk } from './desk.ts';
import { experiment } from './experiment.ts';
import { DRAFT } from './workspace.ts';
import { CASE_FILE, parseDraftCase } from './written-case.ts';

/** What a fix is tried on: the bundle as it is, or made again where the author has changed the case. */
export async function bundleFor(desk: Desk, written: Tree): Promise<Tree> {
  const { sha256 } = written.get(DRAFT.case) ?? {};
  if (!sha256) return desk.tree;
  if (desk.reopened?.sha256 === sha256) return desk.reopened.bundle;
  const own = await readBundleCase(desk.tree);
  if (!own) throw new ContentError(`${CASE_FILE}: this bundle was not made from a ${PATHS.case}. Remove yours`);
  const given = await parseDraftCase(written);
  if (isDeepStrictEqual(given, await desk.startingCase())) return desk.tree;
  if (own.editedFiles.length > 0)
    throw new ContentError(`${CASE_FILE}: cannot be changed, since a person has edited ${own.editedFiles[0]} by hand`);
  desk.reopened = { sha256, bundle: await recomposed(desk.tree, await experiment(desk, given)) };
  return desk.reopened.bundle;
}
