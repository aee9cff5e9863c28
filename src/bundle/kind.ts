import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { PATHS, WORKSPACE } from './layout.ts';

export type RunKind = 'bundle' | 'workspace' | 'refusal';

/** What `faultcase run`, or the classic tool, left in a folder. */
export function kindOf(folder: string): RunKind | undefined {
  const has = (path: string, wanted: 'isFile' | 'isDirectory' = 'isFile'): boolean => {
    try {
      return lstatSync(join(folder, path))[wanted]();
    } catch {
      return false;
    }
  };
  if (has(WORKSPACE.state) && has('repro', 'isDirectory') && !has(PATHS.manifest)) return 'workspace';
  if (has('repro', 'isDirectory') && (has(PATHS.manifest) || has(PATHS.signature))) return 'bundle';
  return has(PATHS.refusal) ? 'refusal' : undefined;
}
