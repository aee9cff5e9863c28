// Where in a working tree a bundle's code is today. The wrong folder would give a verdict on other code.

import { z } from 'zod';
import { PATHS } from '../../bundle/layout.ts';
import { subtree, treeOf } from '../../bundle/tree.ts';
import { type FaultcaseError, usageError } from '../../core/errors.ts';
import { tryParseJson } from '../../core/json.ts';
import { inWords } from '../../core/text.ts';
import type { Bundle } from '../../verify/inspect.ts';
import { packagesOf } from '../capture/language.ts';
import { ownPackageOf } from '../capture/packages/python-declared.ts';
import { folderName, folderNamed, foldersLike, type Listing, lackingIn } from './locate.ts';
import type { Source } from './source.ts';

const NAME_IT = 'A case remembers its folder: `faultcase suite add CASE_FOLDER --source FOLDER`.';

/**
 * The folder of `source` that is laid out as `app/`. Undefined for a customer's program, which only uses a package
 * that the project makes. `remembered` is from a case's record.
 */
export async function homeOf(bundle: Bundle, source: Source, remembered?: string): Promise<string | undefined> {
  if (remembered !== undefined) return recall(bundle, source, folderNamed(remembered));
  const alike = await foldersLike(bundle, source.listing);
  if (alike.includes('')) return '';
  // Even where it was copied from one of the project's examples.
  if (await usesProject(bundle, source.listing, '')) return undefined;
  const lacking = await lackingAt(bundle, source, '');
  if (alike.length === 0) {
    if (!lacking) return '';
    throw notThere(
      source,
      lacking,
      `Give the folder that is laid out as the bundle's repro/app/. ${NAME_IT} If that is a customer's code, test your package with --with instead.`,
    );
  }
  const rivals = lacking ? alike : ['', ...alike];
  if (rivals.length === 1) return rivals[0];
  const names = inWords(rivals.map(folderName), 'or');
  throw usageError(`In --source ${source.given}, the bundle's code may be in ${names}.`, `Name the folder. ${NAME_IT}`);
}

async function recall(bundle: Bundle, source: Source, home: string): Promise<string> {
  const { prefix } = source;
  const folders = [
    ...(home.startsWith(prefix) ? [home.slice(prefix.length)] : []),
    home,
    // What does not hold the suite may be that very folder, or a copy of it.
    ...(source.holdsOurs ? [] : ['']),
  ];
  for (const folder of folders) if (!(await lackingAt(bundle, source, folder))) return folder;
  const [expected = ''] = folders;
  throw notThere(source, expected + (await lackingAt(bundle, source, expected)), `Has it moved? ${NAME_IT}`);
}

function lackingAt(bundle: Bundle, source: Source, folder: string): Promise<string | undefined> {
  return lackingIn(bundle, (path) => source.has(folder + path));
}

function notThere({ given }: Source, path: string, hint: string): FaultcaseError {
  return usageError(`--source ${given} has no ${path}, which the scenario runs.`, hint);
}

/** Whether a ticket's lock has the package that the project in this folder makes. */
export async function usesProject(bundle: Bundle, project: Listing, folder: string): Promise<boolean> {
  const { tree, manifest, classic } = bundle;
  const authoring = packagesOf(manifest.language)?.authoring;
  if (!authoring || classic || manifest.observe === 'output') return false;
  const read = async (name: string): Promise<string> =>
    project.paths.has(folder + name) ? project.read(folder + name) : '';
  const own =
    manifest.language === 'python'
      ? await ownPackageOf(treeOf({ 'pyproject.toml': await read('pyproject.toml') }), '')
      : tryParseJson(await read('package.json'), z.object({ name: z.string() }));
  return (await authoring.lockedPackages(subtree(tree, PATHS.repro))).some(({ name }) => name === own?.name);
}
