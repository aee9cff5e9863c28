import { posix } from 'node:path';
import {
  cachedArchivePath,
  findArchive,
  lostArchive,
  type SharedArchive,
  sharedArchivesOf,
} from '../bundle/shared-archives.ts';
import { markUsed } from '../core/cache.ts';
import type { FaultcaseError } from '../core/errors.ts';
import { type ExecutionOptions, step } from '../core/options.ts';
import { plural } from '../core/text.ts';
import type { WantedArchive } from './registry.ts';

const RECOVER =
  'Take it from git, check your npm or pip settings, or add the bundle again with `faultcase suite add --force`.';

/** Fetches the archives that cases of a suite lack on this machine, each once. Any other folder needs nothing. */
export async function requireArchives(folders: string | string[], options: ExecutionOptions): Promise<void> {
  const [error] = (await restoreArchives([folders].flat(), options)).values();
  if (error) throw error;
}

/** The same, for a caller that goes on with the other cases. Resolves to the error of each that still lacks one. */
export async function restoreArchives(
  folders: string[],
  options: ExecutionOptions,
): Promise<Map<string, FaultcaseError>> {
  const lacking = await lackingIn(folders);
  const errors = new Map<string, FaultcaseError>();
  if (lacking.length === 0) return errors;
  const wanted = lacking.map(([, archive]) => wantedAs(archive));
  step(options, `Fetching ${plural(new Set(wanted.map(({ sha256 }) => sha256)).size, 'package')} from your registries`);
  const notGiven = await (await import('./fetch-archives.ts')).fetchArchives(wanted, options);
  for (const [folder, archive] of lacking) {
    const why = notGiven.get(archive.sha256);
    if (why === undefined || errors.has(folder)) continue;
    const { message, hint = RECOVER } = typeof why === 'string' ? { message: why } : why;
    errors.set(folder, await lostArchive(archive, message, hint));
  }
  return errors;
}

export function wantedAs({ path, sha256 }: Pick<SharedArchive, 'path' | 'sha256'>): WantedArchive {
  return { filename: posix.basename(path), sha256 };
}

async function lackingIn(folders: string[]): Promise<[folder: string, archive: SharedArchive][]> {
  const isHere = new Map<string, boolean>();
  const lacking: [string, SharedArchive][] = [];
  for (const folder of folders) {
    // Whoever reads the case says what is wrong with its record.
    for (const archive of await sharedArchivesOf(folder).catch(() => [])) {
      if (!isHere.has(archive.stored)) {
        await markUsed(cachedArchivePath('sha256', archive.sha256));
        isHere.set(archive.stored, (await findArchive(archive)) !== undefined);
      }
      if (!isHere.get(archive.stored)) lacking.push([folder, archive]);
    }
  }
  return lacking;
}
