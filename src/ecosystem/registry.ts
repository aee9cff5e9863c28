import type { FetchOptions } from './authoring.ts';

/** A vendored archive, by its name in `vendor/`. */
export interface WantedArchive {
  filename: string;
  sha256: string;
}

/** Gives vendored archives back, through the user's own package manager and its settings. */
export interface Registry {
  /** Archives with the same answer can be asked for together. Undefined for a name that is none of this registry's. */
  batchOf(filename: string): string | undefined;
  /** Writes them into `folder` under any names, and runs none. Throws `ContentError` where it lacks one of them. */
  download(archives: WantedArchive[], folder: string, options: FetchOptions): Promise<void>;
}
