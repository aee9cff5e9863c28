import type { Stated } from '../place.ts';

/** Where a package comes from, if not from the default registry. Its address is never kept. */
export type Origin = 'local' | 'git' | 'url' | 'private_registry';

/** One package of a lock. `version` is empty where the lock gives none. */
export interface Listed extends Stated {
  name: string;
  /** The one that the project's own code gets, among several of its name. */
  isTop?: boolean;
  origin?: Origin;
}

/** Gives nothing for a text that is not in its format. */
export type LockReader = (file: string, text: string) => Listed[];

/** What a dependency's specifier says of its origin. */
export function originOf(specifier: string): Origin | undefined {
  if (/^(file:|link:|workspace:|portal:|\.{1,2}\/|~?\/)/.test(specifier)) return 'local';
  if (/^(git[+:@]|(github|gitlab|bitbucket):|[\w-]+\/[\w.-]+(#|$))|\.git(#|$)/.test(specifier)) return 'git';
  return /^https?:/.test(specifier) ? 'url' : undefined;
}

/** `@scope/name@rest` as its name and the rest. */
export function splitSpecifier(specifier: string): [name: string, rest: string] {
  const at = specifier.indexOf('@', 1);
  return at < 0 ? [specifier, ''] : [specifier.slice(0, at), specifier.slice(at + 1)];
}
