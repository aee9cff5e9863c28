import { posix } from 'node:path';
import { readText, type Tree } from '../../../bundle/tree.ts';
import { MB } from '../../../core/limits.ts';
import type { Authoring } from '../../../ecosystem/authoring.ts';

/** The packages that a project's source imports. With `optional`, also those that it can do without. */
export async function importedBy(files: Tree, authoring: Authoring, optional = false): Promise<string[]> {
  const names = new Set<string>();
  for (const [path, { size }] of files) {
    const extension = posix.extname(path);
    if (!authoring.extensions.includes(extension) || size > MB) continue;
    const text = await readText(files, path);
    try {
      const { packages, optionalPackages = [] } = authoring.readProgram(text, extension);
      for (const name of [...packages, ...(optional ? optionalPackages : [])]) names.add(name);
    } catch {
      // A file that does not parse may be the very bug.
    }
  }
  return [...names];
}
