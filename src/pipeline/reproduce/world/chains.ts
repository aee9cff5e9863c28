import { escapeRegex } from '../../../core/text.ts';
import type { Use } from './samples.ts';
import type { Path, Read } from './shape.ts';

const NAME = '[A-Za-z_$][\\w$]{0,60}';
const LINK = String.raw`(?:\.get\(['"][\w-]{1,60}['"][^()]{0,40}\)|[?!]?\.${NAME}|(?:\?\.)?\[(?:-?\d|['"][\w-]{1,60}['"]|[ijk])\])`;
const USES: [member: RegExp, use: Use][] = [
  [/^(map|forEach|filter|find|reduce|some|every|flatMap|sort|join|at|push|append|extend)$/, 'list'],
  [
    /^(to(Lower|Upper)Case|trim\w*|split|replace\w*|(starts|ends)[wW]ith|substr\w*|pad\w+|lower|upper|strip|encode)$/,
    'text',
  ],
  [/^(length|slice|includes)$/, 'sequence'],
  [/^(toFixed|toPrecision)$/, 'number'],
  [/^(items|keys|values)$/, 'object'],
];
const MOST_ALIASES = 4;

/**
 * What the text of a program reads from a variable, following the names that it gives to parts of it. It serves
 * where no run can show that: before there is a value to run with, or once a library has copied the value.
 */
export function readsFrom(code: string, variable: string, depth = 0): Read[] {
  const chains = new RegExp(String.raw`(?<![\w$.])${escapeRegex(variable)}(?![\w$])(${LINK}{0,12})(\(?)`, 'g');
  return [...code.matchAll(chains)].slice(0, 100).flatMap(({ 0: whole, 1: links = '', 2: call, index }) => {
    const path = [...links.matchAll(new RegExp(LINK, 'g'))].map(([link]) => keyOf(link));
    const last = String(path.at(-1));
    const isMember = call !== '' || last === 'length';
    const type = isMember ? USES.find(([member]) => member.test(last))?.[1] : undefined;
    if (isMember) path.pop();
    const [before, after] = [
      code.slice(Math.max(0, index - 200), index),
      code.slice(index + whole.length, index + whole.length + 200),
    ];
    const own = { path, type: type ?? useAround(before, after) };
    if (depth >= MOST_ALIASES) return [own];
    const aliased = aliasesOf(before, after, type === 'list', isMember)
      .filter(([name]) => name !== variable)
      .flatMap(([name, to]) => readsAt([...path, ...to], code, name, depth + 1));
    return [own, ...aliased];
  });
}

/** What the code reads from the results of its calls, all laid over one another. */
export function readsFromResults(code: string): Read[] {
  const assigned = new RegExp(
    String.raw`(${NAME}|\{[^{}=]{1,200}\})(?:: ?[\w.<>[\]]{1,60})? ?= ?(?:await |${NAME}(?:\.${NAME}){1,6}\()`,
    'g',
  );
  const looped = new RegExp(
    String.raw`for (?:await \((?:const|let) )?(${NAME}) (?:of|in) (?:stream|response|${NAME}(?:\.${NAME}){1,6}\()`,
    'g',
  );
  const targets = [...code.matchAll(assigned), ...code.matchAll(looped)].map(([, target]) => target as string);
  return [...new Set(targets)].flatMap((target) => readsOfTarget(code, target)).filter(({ path }) => path.length > 0);
}

/** What the code reads from a value that it assigns to `a`, or to `{ a, b: c }`. */
export function readsOfTarget(code: string, target: string): Read[] {
  return namesIn(target).flatMap(([name, to]) => readsAt(to, code, name, 0));
}

/** For a variable that holds the part of a value at `place`: that part, and what is read from it. */
function readsAt(place: Path, code: string, variable: string, depth: number): Read[] {
  return [
    { path: place },
    ...readsFrom(code, variable, depth).map((read) => ({ ...read, path: [...place, ...read.path] })),
  ];
}

function keyOf(link: string): Path[0] {
  return /['"]([\w-]+)['"]/.exec(link)?.[1] ?? (link.endsWith(']') ? 0 : link.replace(/^\W+/, ''));
}

function useAround(before: string, after: string): Use | undefined {
  if (/(JSON\.parse|json\.loads)\($/.test(before)) return 'json';
  if (/\blen\($/.test(before)) return 'sequence';
  return /(\+=|[*/]) ?$/.test(before) && !/['"`]\S*$/.test(before)
    ? 'number'
    : /^ [*/<>-]=? /.test(after)
      ? 'number'
      : undefined;
}

/** The names that take the value of a chain, or an item of it, each with its path from there. */
function aliasesOf(before: string, after: string, isListed: boolean, isMember: boolean): [string, Path][] {
  const target = String.raw`(${NAME}|\{[^{}=]{1,150}\})`;
  const item = isListed
    ? new RegExp(String.raw`^(?:async )?\(?(?:\w+, ?(?=\w+\) =>.*, ?0\)))?${target}`).exec(after)
    : new RegExp(String.raw`for (?:await )?\(?(?:const |let |var )?${target} (?:of|in) $`).exec(before);
  if (item) return namesIn(item[1] as string).map(([name, to]) => [name, [0, ...to]]);
  const whole = !isMember && /^(;|\n|$| (\?\?|\|\||or) )/.test(after) && new RegExp(`${target} ?= ?$`).exec(before);
  return whole ? namesIn(whole[1] as string) : [];
}

/** Of `a`, or of `{ a, b: c }`. */
function namesIn(target: string): [string, Path][] {
  if (!target.startsWith('{')) return [[target, []]];
  return target
    .slice(1, -1)
    .split(',')
    .flatMap((part): [string, Path][] => {
      const [, key, name] = /^\s*([\w$]+)\s*(?::\s*([\w$]+))?/.exec(part) ?? [];
      return key ? [[name ?? key, [key]]] : [];
    });
}
