import type { TreeFile } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import type { Build } from '../authoring.ts';
import { wrongIdentity } from './check.ts';
import { packagesProvidedBy } from './providers.ts';
import { installedFiles, wheelOf } from './wheel.ts';

export async function readBuild(filename: string, file: TreeFile): Promise<Build> {
  const wheel = wheelOf(filename, file);
  if (!wheel)
    throw new ContentError('is not a wheel named as NAME-VERSION-py3-none-any.whl is; make one with `pip wheel`');
  const problem = wrongIdentity(wheel);
  if (problem) throw new ContentError(problem);
  // `import acme` must get this wheel whatever it is called, and not a stranger's "acme" from the index.
  const modules = packagesProvidedBy(installedFiles(wheel));
  const { name, version } = wheel;
  return { name, version, provides: [...new Set([name, ...modules])], archive: { filename, file } };
}
