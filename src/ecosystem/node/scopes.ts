import { withScratch } from '../../core/scratch.ts';
import type { FetchOptions } from '../authoring.ts';
import { inheritProjectSettings, runNpm } from './npm.ts';

/** The packages whose scope has a registry of its own in the user's npm settings. */
export async function privateAmong(names: string[], options: FetchOptions): Promise<string[]> {
  const keyOf = (name: string): string => `${name.split('/')[0]}:registry`;
  const scoped = names.filter((name) => name.startsWith('@'));
  if (scoped.length === 0) return [];
  const printed = await withScratch(async (dir) => {
    await inheritProjectSettings(dir);
    return runNpm(['config', 'list', '--long'], dir, options);
  });
  const registries = new Map(
    [...printed.matchAll(/^((?:@\S+:)?registry) = "?(.*?)\/?"?$/gm)].map(([, key, address]) => [key, address]),
  );
  return scoped.filter(
    (name) => registries.has(keyOf(name)) && registries.get(keyOf(name)) !== registries.get('registry'),
  );
}
