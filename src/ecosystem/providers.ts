import type { Release } from './authoring.ts';

/** The locked package that code gets for a name from `packageOf` or `ownerOf`, which may only be a guess at it. */
export function providerOf(locked: Release[], name: string): Release | undefined {
  const tops = locked.filter(({ isTop }) => isTop);
  return tops.find((each) => each.name === name) ?? tops.find(({ provides }) => provides?.includes(name));
}
