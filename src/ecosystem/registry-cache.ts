import { readFile, stat } from 'node:fs/promises';
import type { z } from 'zod';
import { sha256 } from '../bundle/tree.ts';
import { writeAtomically } from '../core/atomic.ts';
import { tryParseJson } from '../core/json.ts';
import { cachePath } from '../core/paths.ts';

const HOUR_MS = 60 * 60_000;
/** A vendor who has just published a fix expects to see it listed. */
export const LISTING_AGE_MS = HOUR_MS;
export const RESOLUTION_AGE_MS = 24 * HOUR_MS;

/** Where a package manager reads the settings that decide which registry answers. */
export interface SettingSources {
  variables: RegExp;
  files: (string | undefined)[];
  /** The setting with which a user turns its own cache off, and so ours too. */
  noCache: RegExp;
}

/** What a package manager last answered to one question, under the same settings. */
export interface CachedAnswer {
  read<T>(schema: z.ZodType<T>, maxAgeMs: number): Promise<T | undefined>;
  write(answer: unknown): Promise<void>;
}

export async function cachedAnswer(question: unknown, sources: SettingSources): Promise<CachedAnswer> {
  const settings = await readSettings(sources);
  if (sources.noCache.test(settings)) return { read: async () => undefined, write: async () => {} };
  const path = cachePath('answers', sha256(JSON.stringify([question, settings])));
  return {
    async read(schema, maxAgeMs) {
      const writtenAt = (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;
      if (Math.abs(Date.now() - writtenAt) > maxAgeMs) return undefined;
      return tryParseJson(await readFile(path, 'utf8').catch(() => undefined), schema);
    },
    write: (answer) => writeAtomically(path, JSON.stringify(answer), 0o600),
  };
}

async function readSettings({ variables, files }: SettingSources): Promise<string> {
  const set = Object.entries(process.env).filter(([name]) => variables.test(name));
  const texts = await Promise.all(files.map((path) => (path ? readFile(path, 'utf8').catch(() => '') : '')));
  return [...set.map(([name, value]) => `${name}=${value}`).sort(), ...texts].join('\n');
}
