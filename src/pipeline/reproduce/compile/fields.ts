import { isRecord } from '../../../core/json.ts';

const LONGEST_LIST = 10_000;

/** A copy of `body` with the values of `set` at their paths, and without the fields of `unset`. */
export function withFields(body: unknown, set: Record<string, unknown> = {}, unset: string[] = []): unknown {
  const changes = [...Object.entries(set), ...unset.map((path): [string, unknown] => [path, undefined])];
  const apply = (start: unknown, some: typeof changes): unknown =>
    some.reduce((changed, [path, value]) => replaced(changed, keysOf(path), value), start);
  const [sizes, others] = [true, false].map((is) => changes.filter(([path]) => /(^|\.)length$/.test(path) === is));
  // Lists grow first, so that a new item is a copy of a healthy one.
  const grown = changes.reduce((changed, [path]) => padded(changed, keysOf(path)), apply(body, sizes ?? []));
  return apply(grown, others ?? []);
}

/** Every field of a body with its path. Of a list, the item that `choose` names stands for all. */
export function fieldsOf(value: unknown, choose = (_: unknown[]): number => 0, path = ''): [string, unknown][] {
  const under = (key: string | number, item: unknown): [string, unknown][] =>
    fieldsOf(item, choose, path === '' ? String(key) : `${path}.${key}`);
  if (Array.isArray(value) && value.length > 0)
    return [[path, value], ...under(choose(value), value.at(Math.min(choose(value), value.length - 1)))];
  const entries = isRecord(value) ? Object.entries(value).filter(([key]) => !key.includes('.')) : [];
  return [[path, value], ...entries.flatMap(([key, item]) => under(key, item))];
}

function keysOf(path: string): string[] {
  return path === '' ? [] : path.split('.');
}

function isIndex(key: string): boolean {
  return /^\d+$/.test(key) && Number(key) < LONGEST_LIST;
}

function sized(list: unknown[], length: number): unknown[] {
  return Array.from({ length: Math.min(length, LONGEST_LIST) }, (_, at) =>
    at < list.length ? list[at] : (list.at(-1) ?? {}),
  );
}

function padded(value: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return value;
  if (Array.isArray(value) && isIndex(key))
    return sized(value, Math.max(value.length, Number(key) + 1)).map((item, at) =>
      at === Number(key) ? padded(item, rest) : item,
    );
  return isRecord(value) && Object.hasOwn(value, key) ? { ...value, [key]: padded(value[key], rest) } : value;
}

function replaced(value: unknown, [key, ...rest]: string[], by: unknown): unknown {
  if (key === undefined) return by;
  // Removing a field that is not there must not make the objects on the way to it.
  if (by === undefined && !(typeof value === 'object' && value && Object.hasOwn(value, key))) return value;
  if (Array.isArray(value) && key === 'length') return sized(value, Number(by));
  if (isIndex(key) && !isRecord(value)) {
    const list = Array.isArray(value) ? value : sized([], Number(key) + 1);
    return list
      .map((item, at) => (at === Number(key) ? replaced(item, rest, by) : item))
      .filter((item) => item !== undefined);
  }
  const fields = isRecord(value) ? value : {};
  const changed = { ...fields, [key]: replaced(Object.hasOwn(fields, key) ? fields[key] : undefined, rest, by) };
  return Object.fromEntries(Object.entries(changed).filter(([, item]) => item !== undefined));
}
