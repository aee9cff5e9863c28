import type { Exchange } from '../har.ts';

type Address = Pick<Exchange, 'method' | 'url'>;

/**
 * Gives a path with `*` for each id. An id holds a digit, unlike a version such as v2; or it is the one part in which
 * two of the `observed` paths differ.
 */
export function idMasker(observed: Address[]): (address: Address) => string {
  const seen = new Map<string, Set<string>>();
  for (const address of observed) {
    for (const [i, part] of partsOf(address).entries())
      seen.set(around(address, i), (seen.get(around(address, i)) ?? new Set<string>()).add(part));
  }
  return (address) => {
    const parts = partsOf(address);
    // The first name of a path is the resource: /users and /orders are not two ids.
    const named = parts.findIndex((part) => part !== '' && part !== 'api' && !isVersion(part));
    const varies = (part: string, i: number): boolean => {
      const others = seen.get(around(address, i)) ?? new Set();
      return i > named && !/\d/.test(parts[i - 1] ?? '') && others.size > Number(others.has(part));
    };
    const isId = (part: string, i: number): boolean =>
      part !== '' && !isVersion(part) && (/\d/.test(part) || varies(part, i));
    return parts.map((part, i) => (isId(part, i) ? '*' : part)).join('/');
  };
}

function partsOf({ url }: Address): string[] {
  return url.pathname.split('/');
}

/** All of an address but one part of its path. */
function around(address: Address, i: number): string {
  return `${address.method} ${address.url.host} ${partsOf(address).with(i, ' ').join('/')}`;
}

function isVersion(part: string): boolean {
  return /^(v\d+\w*(\.\d+)*|\d{4}-\d\d-\d\d|\d\.\d)$/.test(part);
}
