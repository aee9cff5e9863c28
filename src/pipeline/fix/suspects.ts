import type { Release } from '../../ecosystem/authoring.ts';
import { providerOf } from '../../ecosystem/providers.ts';
import type { Sufficient } from '../ticket/gate/gate.ts';

/**
 * The packages that the failure passes through or names, and the direct dependencies that bring them. Direct ones
 * come first, since those are what a customer chooses; then the innermost.
 */
export function implicated({ failure, authoring }: Sufficient, locked: Release[]): Release[] {
  const owner = (path: string): string[] => {
    const found = authoring.ownerOf({ path, name: '', line: 0 });
    return found.kind === 'library' ? [found.name] : [];
  };
  const text = [failure.type, failure.message, ...failure.causes.map(({ message }) => message)].join('\n');
  const words = (pattern: RegExp): string[] => text.slice(0, 10_000).replaceAll('\\', '/').match(pattern) ?? [];
  const direct = locked.filter(({ isDirect }) => isDirect).map(({ name }) => name);
  // A framework that only calls the customer's code has no part in what that code does.
  const firstOwn = failure.frames.findIndex((frame) => authoring.ownerOf(frame).kind === 'app');
  const called = failure.frames.slice(firstOwn + 1);
  const guesses = new Set([
    ...called.toReversed().flatMap(({ path }) => owner(path)),
    ...words(/[^\s'"()]+/g).flatMap(owner),
    ...words(/(?<=['"])[\w@/.-]+(?=['"])/g).map(authoring.packageOf),
    // Deep in a lock are packages with names such as "once" and "destroy", which any sentence may hold.
    ...words(/[\w@/-]+/g)
      .map(authoring.packageOf)
      .filter((name) => direct.includes(name)),
  ]);
  const real = [...guesses].map((name) => providerOf(locked, name)?.name ?? name);
  const names = new Set(real.filter((name) => locked.some((each) => each.name === name)));
  // A set's iterator also visits what is added on the way.
  const chain = new Set(names);
  for (const name of chain) for (const each of locked) if (Object.hasOwn(each.needs, name)) chain.add(each.name);
  const tops = [...chain].flatMap((name) => locked.filter((each) => each.name === name && each.isTop));
  return [...tops.filter(({ isDirect }) => isDirect), ...tops.filter((each) => !each.isDirect && names.has(each.name))];
}
