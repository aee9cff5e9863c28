import type { Exchange } from '../har.ts';

type Address = Pick<Exchange, 'method' | 'url'>;

/**
 * Gives a path with `*` for each id. An id holds a digit, unlike a version such as v2; or it is the one part in which
 * two of the `observed` paths differ.
 */
export function idMasker(observed: Address[]): (address: Address) => string {
  // The one part that was seen at a place, or null for several.
  const seen = new Map<string, string | null>();
  for (const address of observed) {
    const parts = partsOf(address);
    for (const [i, part] of parts.entries()) {
      if (!mayVary(parts, i)) continue;
      const place = around(address, i);
      seen.set(place, seen.has(place) && seen.get(place) !== part ? null : part);
    }
  }
  return (address) => {
    const parts = partsOf(address);
    const varies = (part: string, i: number): boolean =>
      mayVary(parts, i) && ![undefined, part].includes(seen.get(around(address, i)) as string);
    const isId = (part: string, i: number): boolean =>
      part !== '' && !isVersion(part) && (/\d/.test(part) || varies(part, i));
    return parts.map((part, i) => (isId(part, i) ? '*' : part)).join('/');
  };
}

/** The first name of a path is the resource: /users and /orders are not two ids. Nor does an id follow another. */
function mayVary(parts: string[], i: number): boolean {
  const named = parts.findIndex((part) => part !== '' && part !== 'api' && !isVersion(part));
  return i > named && !/\d/.test(parts[i - 1] ?? '');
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
