import { z } from 'zod';
import type { TreeFile } from '../../bundle/tree.ts';
import { type Digest, digestOf } from '../archive-cache.ts';

export const MANIFEST = 'package.json';
export const LOCK = 'package-lock.json';
export const VENDORED = 'file:vendor/';

const dependencies = z.record(z.string(), z.string()).optional();

export const packageJsonSchema = z.looseObject({ dependencies });
export type PackageJson = z.infer<typeof packageJsonSchema>;

const entrySchema = z.looseObject({
  name: z.string().optional(),
  version: z.string().optional(),
  resolved: z.string().optional(),
  integrity: z.string().optional(),
  inBundle: z.boolean().optional(),
  optional: z.boolean().optional(),
  os: z.union([z.string(), z.array(z.string())]).optional(),
  cpu: z.union([z.string(), z.array(z.string())]).optional(),
  dependencies,
  optionalDependencies: dependencies,
});
export type LockEntry = z.infer<typeof entrySchema>;

export const lockSchema = z.looseObject({
  lockfileVersion: z.literal([2, 3]),
  packages: z.record(z.string(), entrySchema),
});
export type Lock = z.infer<typeof lockSchema>;

export interface LockedPackage {
  /** Its key in the lock. */
  location: string;
  name: string;
  entry: LockEntry;
}

/** The packages that have an archive of their own. */
export function lockedPackages(lock: Lock): LockedPackage[] {
  return Object.entries(lock.packages)
    .filter(([location, entry]) => location !== '' && !entry.inBundle)
    .map(([location, entry]) => ({
      location,
      name: entry.name ?? (location.split('node_modules/').at(-1) as string),
      entry,
    }));
}

/** The name that `npm pack` gives, but with a scope kept apart, so that two packages never share one. */
export function archiveName({ name, entry }: Omit<LockedPackage, 'location'>): string {
  return `${name.replace(/^@/, '').replace('/', '+')}-${entry.version}.tgz`;
}

/** What asks for just this release under the name `folder`. */
export function specifierOf(folder: string, { name = folder, version = '' }: LockEntry): string {
  return name === folder ? version : `npm:${name}@${version}`;
}

/** The package and the range that `folder: specifier` asks for. They differ from it for an alias. */
export function askedFor(folder: string, specifier: string): { name: string; range: string } {
  const [, name, range = '*'] = /^npm:(@?[^@]+)(?:@(.+))?$/.exec(specifier) ?? [];
  return name && isPackageName(name) && !/^\d+\./.test(name) ? { name, range } : { name: folder, range: specifier };
}

export async function integrityOf(archive: TreeFile): Promise<string> {
  return `sha512-${Buffer.from(await digestOf(archive, 'sha512'), 'hex').toString('base64')}`;
}

/** The strongest hash of an integrity string, which is the one that npm checks. */
export function parseIntegrity(integrity = ''): Digest | undefined {
  for (const algorithm of ['sha512', 'sha384', 'sha256', 'sha1']) {
    const value = integrity.split(/\s+/).find((part) => part.startsWith(`${algorithm}-`));
    if (value) return { algorithm, hex: Buffer.from(value.slice(algorithm.length + 1), 'base64').toString('hex') };
  }
  return undefined;
}

/** An optional package for another system is locked, because npm insists, and is never installed. */
export function installsOn({ optional, os, cpu }: LockEntry, system: string, processors: string[]): boolean {
  const allows = (rule: string | string[] | undefined, value: string): boolean => {
    const list = [rule ?? []].flat();
    const wanted = list.filter((each) => !each.startsWith('!'));
    return !list.includes(`!${value}`) && (wanted.length === 0 || wanted.includes(value) || wanted.includes('any'));
  };
  return !optional || (allows(os, system) && processors.some((processor) => allows(cpu, processor)));
}

export function installsInImage(entry: LockEntry): boolean {
  return installsOn(entry, 'linux', ['x64', 'arm64']);
}

export function isPackageName(name: string): boolean {
  return /^(@[a-z0-9~][\w.~-]*\/)?[A-Za-z0-9~][\w.~-]*$/.test(name) && name.length <= 214;
}
