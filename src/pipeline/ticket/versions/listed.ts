import type { Stated } from '../place.ts';

/** Where a package comes from, if not from the default registry. Its address is never written down. */
export type Origin = 'local' | 'git' | 'url' | 'private_registry';

/** One package of a lock. `version` is empty where the lock gives none. */
export interface Listed extends Stated {
  name: string;
  /** The one that the project's own code gets, among several of its name. */
  isTop?: boolean;
  origin?: Origin;
  /** The host of the registry that it was fetched from. */
  registry?: string;
}

/** Gives nothing for a text that is not in its format. */
export type LockReader = (file: string, text: string) => Listed[];

/** What a dependency's specifier says of its origin. */
export function originOf(specifier: string): Origin | undefined {
  if (/^(file:|link:|workspace:|portal:|\.{1,2}\/|~?\/)/.test(specifier)) return 'local';
  if (/^(git[+:@]|(github|gitlab|bitbucket):|[\w-]+\/[\w.-]+(#|$))|\.git(#|$)/.test(specifier)) return 'git';
  return /^https?:/.test(specifier) ? 'url' : undefined;
}

export function hostOf(address: string): string | undefined {
  return /^https?:\/\/(?:[^/@]*@)?([^/]+)/.exec(address)?.[1]?.toLowerCase();
}

/**
 * Marks the packages of one lock that come from a registry beside its main one. npm gives a registry to a scope, so
 * there any host that serves a package with no scope is a main one.
 */
export function withPrivateMarked(listed: Listed[], hasScopes: boolean): Listed[] {
  const counts = new Map<string, number>();
  for (const { name, registry } of listed)
    if (registry && !name.startsWith('@')) counts.set(registry, (counts.get(registry) ?? 0) + 1);
  const least = hasScopes ? 1 : Math.max(...counts.values());
  const isPrivate = ({ registry }: Listed): boolean =>
    !!registry && counts.size > 0 && (counts.get(registry) ?? 0) < least;
  return listed.map((each) => (!each.origin && isPrivate(each) ? { ...each, origin: 'private_registry' } : each));
}

/** `@scope/name@rest` as its name and the rest. */
export function splitSpecifier(specifier: string): [name: string, rest: string] {
  const at = specifier.indexOf('@', 1);
  return at < 0 ? [specifier, ''] : [specifier.slice(0, at), specifier.slice(at + 1)];
}
