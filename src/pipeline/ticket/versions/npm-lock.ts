import { z } from 'zod';
import { tryParseJson } from '../../../core/json.ts';
import { lineFinder } from '../place.ts';
import { hostOf, type Listed, originOf, withPrivateMarked } from './listed.ts';

const entries = z.record(z.string(), z.unknown()).optional();
const lockSchema = z.object({ lockfileVersion: z.number(), packages: entries, dependencies: entries });
const entrySchema = z.object({
  name: z.string().optional(),
  version: z.string().default(''),
  resolved: z.string().default(''),
  link: z.boolean().optional(),
  dependencies: entries,
});

/** package-lock.json and npm-shrinkwrap.json, versions 1 to 3. */
export function readNpmLock(file: string, text: string): Listed[] {
  const lock = text.includes('"lockfileVersion"') ? tryParseJson(text, lockSchema) : undefined;
  if (!lock) return [];
  const lineOf = keyLines(text);
  const list = (given: Record<string, unknown>, depth: number): Listed[] =>
    Object.entries(given).flatMap(([key, value]) => {
      const entry = entrySchema.safeParse(value).data;
      const parts = key.split('node_modules/');
      if (!entry || (lock.packages && parts.length < 2)) return [];
      const name = parts.at(-1) as string;
      // A registry's archive has an address too.
      const fetched = /^https?:/.test(entry.resolved) ? undefined : originOf(entry.resolved);
      const listed: Listed = {
        // Under an alias, the version is another package's.
        name: entry.name ?? name,
        version: entry.version,
        isTop: depth === 0 && parts.length <= 2 && !(lock.packages && parts[0]) && (entry.name ?? name) === name,
        origin: entry.link ? 'local' : (fetched ?? originOf(entry.version)),
        registry: hostOf(entry.resolved),
        file,
        line: lineOf(key),
      };
      return [listed, ...(lock.packages ? [] : list(entry.dependencies ?? {}, depth + 1))];
    });
  return withPrivateMarked(list(lock.packages ?? lock.dependencies ?? {}, 0), true);
}

/** Each call gives the line of the next object under this key. */
function keyLines(text: string): (key: string) => number {
  const lineAt = lineFinder(text);
  const lines = new Map<string, number[]>();
  for (const { 1: key = '', index } of text.matchAll(/"([^"\n]{1,1000})": ?\{/g)) {
    if (!lines.has(key)) lines.set(key, []);
    lines.get(key)?.push(lineAt(index));
  }
  return (key) => lines.get(key)?.shift() ?? 1;
}
