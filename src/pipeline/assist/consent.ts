import { existsSync } from 'node:fs';
import type { WorkspaceState } from '../../bundle/workspace.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { usageError } from '../../core/errors.ts';
import { cachePath } from '../../core/paths.ts';
import type { Desk } from './desk.ts';
import { MODELS } from './models/models.ts';

/** A workspace may come from anywhere, so its own word that a model was named for it is not enough. */
export async function chooseAdapter(state: WorkspaceState, named: string | undefined, isDry: boolean): Promise<string> {
  const adapter = named ?? state.adapter;
  if (!MODELS.has(adapter)) return 'manual';
  const mark = cachePath('named', `${state.id}-${adapter}`);
  if (!named && !isDry && !existsSync(mark)) {
    throw usageError(
      `This workspace was begun with --adapter ${adapter}, which sends it to a model.`,
      `Add --adapter ${adapter} to go on with that, or --adapter manual.`,
    );
  }
  if (named && !isDry) await writeAtomically(mark, '').catch(() => {});
  return adapter;
}

/** Code that a model writes can print any file that its run can read. */
export function requireShowable({ manifest, options }: Desk): void {
  const names = manifest.private_packages?.map(({ name }) => name) ?? [];
  if (names.length > 0 && !options.includePrivate) {
    throw usageError(
      `The bundle holds ${names.join(' and ')}, which may be private, and a model could read the source. Nothing was sent.`,
      'Add --include-private to allow that.',
    );
  }
}
