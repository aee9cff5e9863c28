import type { Case, Origin, Rule } from '../../bundle/case.ts';

/** The case with these entries, each marked with its origin. Variables are added one by one. */
export function withEntries(given: Case, { env, ...entries }: Partial<Case>, origin: Origin = 'inferred'): Case {
  const present = Object.entries(entries).filter(([, value]) => value !== undefined);
  const keys = [...present.map(([key]) => key), ...Object.keys(env ?? {}).map((name) => `env.${name}`)];
  const marked = keys.filter((key) => !['server', 'healthy', 'deliveries'].includes(key)).map((key) => [key, origin]);
  return {
    ...given,
    ...Object.fromEntries(present),
    ...(env && { env: { ...given.env, ...env } }),
    source: { ...given.source, ...Object.fromEntries(marked) },
  };
}

/** Whether the search may change an entry, such as `call` or `env.NAME`. */
export function isOpen({ source }: Case, key: string): boolean {
  return (source?.[key] ?? 'inferred') === 'inferred';
}

/** A rule that only the search vouches for. */
export function isGuess({ source, recorded }: Rule): boolean {
  return source === 'inferred' && recorded === undefined;
}

/** With `by` in the place of one rule; without that rule, where `by` is undefined. */
export function replacing(given: Case, rule: Rule, by: Rule | undefined): Case {
  return { ...given, server: given.server?.flatMap((each) => (each === rule ? (by ?? []) : each)) };
}

export function without(given: Case, rules: Rule[]): Case {
  return { ...given, server: given.server?.filter((rule) => !rules.includes(rule)) };
}

/** With one text in the place of another, in every entry that is only a guess. */
export function substituting(given: Case, from: string, to: string): Case {
  const inText = (text: string, by = to): string =>
    text.split(new RegExp(`${from.replace(/\W/g, '\\$&')}(?![\\w-])`)).join(by);
  const quoted = JSON.stringify(to).slice(1, -1);
  const inData = <T>(value: T): T => value && JSON.parse(inText(JSON.stringify(value), quoted));
  const inEntries = <T extends { source?: Origin }>(entries: T[] | undefined): T[] | undefined =>
    entries?.map((entry) =>
      entry.source === 'inferred' && JSON.stringify(entry).includes(from) ? inData(entry) : entry,
    );
  const code = (['prelude', 'setup', 'call'] as const).filter((key) => given[key] && isOpen(given, key));
  const data = (['argv', 'stdin', 'files'] as const).filter((key) => given[key] && isOpen(given, key));
  const env = Object.entries(given.env ?? {}).map(([name, value]) => [
    name,
    value && isOpen(given, `env.${name}`) ? inText(value) : value,
  ]);
  return {
    ...given,
    ...Object.fromEntries(code.map((key) => [key, inText(given[key] as string, quoted)])),
    ...Object.fromEntries(data.map((key) => [key, inData(given[key])])),
    env: Object.fromEntries(env),
    server: inEntries(given.server),
  };
}
