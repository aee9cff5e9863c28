import { canonicalName, withoutBuildSuffix } from './names.ts';

export const NAME = '[A-Za-z0-9](?:[\\w.-]{0,200}[A-Za-z0-9])?';
export const VERSION = String.raw`\d{1,20}(?:[.!]\d{1,20}){0,8}(?:(?:a|b|rc)\d{1,9})?(?:\.post\d{1,20})?(?:\.dev\d{1,20})?(?:\+[a-z\d]+(?:\.[a-z\d]+){0,8})?`;
export const EXTRAS = String.raw`\[[\w.,\s-]{1,200}\]`;
const CLAUSE = String.raw`(?:==|~=|!=|<=|>=|<|>) ?${VERSION}(?:\.\*)?`;
const SPECIFIER = `${CLAUSE}(?: ?, ?${CLAUSE}){0,20}`;
const REQUIREMENT = new RegExp(String.raw`^(${NAME}) ?(${EXTRAS})? ?(${SPECIFIER})?(?: ?;.*| ?\\)?$`);
const TABLE_ENTRY = new RegExp(String.raw`^(${NAME}) ?= ?"(\*|\^?${VERSION}|${SPECIFIER})"$`);
const patterns = new Map<string, RegExp>();

/**
 * The version that a line states for a distribution: `2.28.1` where it is exact, else what follows the name in a
 * requirement, such as `>=2,<3` or `[socks]==2.28.1`.
 */
export function versionIn(line: string, name: string): string | undefined {
  const { extras = '', specifier, between = '', bare = '' } = patternFor(name).exec(line)?.groups ?? {};
  if (specifier) return simplify(extras, specifier);
  if (bare.startsWith('^')) return caretRange(bare.slice(1));
  // In prose a bare number may be a count: "requests 3 times", "requests 1.5 seconds apart".
  if (
    !bare.includes('.') ||
    new RegExp(String.raw`${bare.replace(/\W/g, '\\$&')} ?(m?s\b|sec|min|hour|times|%|x\b)`).test(line)
  )
    return undefined;
  // A listing gives the whole version. A sentence's "2.28" may be any of that series.
  const isListing = /["|=-]|\s\s/.test(between) || /^\s*\S+\s+\S+\s*$/.test(line);
  return /^\d+\.\d+$/.test(bare) && !isListing ? `==${bare}.*` : bare;
}

/** One line of requirements.txt, pyproject.toml or a Pipfile. A URL, a path or an option is no requirement. */
export function requirementIn(line: string): [name: string, version: string] | undefined {
  const text = line
    .slice(0, 2000)
    .replace(/(^|\s)#.*/, '')
    .trim()
    .replace(/^(["'])(.*)\1,?$/, '$2');
  const [, key, value = ''] = TABLE_ENTRY.exec(text) ?? [];
  if (key && !/^(version|python|requires-python|python_version)$/.test(key)) {
    return [canonicalName(key), value.startsWith('^') ? caretRange(value.slice(1)) : simplify('', value)];
  }
  const [, name, extras = '', specifier = ''] = REQUIREMENT.exec(text) ?? [];
  if (!name || /\.(whl|zip|tar|gz|tgz)$/i.test(name)) return undefined;
  return [canonicalName(name), simplify(extras, specifier) || '*'];
}

/** As pip takes it. */
export function formatRequirement(name: string, version: string): string {
  return version === '*' ? name : `${name}${/^\d/.test(version) ? '==' : ''}${version}`;
}

export function extrasOf(version: string): string {
  return /^\[.*?\]/.exec(version)?.[0] ?? '';
}

export function isExact(version: string): boolean {
  return /^(\[.*\]==)?\d[\w.!+-]*$/.test(version);
}

export function sameVersion(a: string, b: string): boolean {
  const plain = (version: string): string => version.toLowerCase().replace(/^([\d.!]*?\d)(\.0)+(?![.\d]\d|\d)/, '$1');
  return plain(a) === plain(b);
}

function simplify(extras: string, specifier: string): string {
  return (extras + specifier).replace(/\s/g, '').replace(/^==(?=[^*,]+$)/, '');
}

/** Poetry's `^`: up to the next change in the first part that is not zero. */
function caretRange(version: string): string {
  const parts = version.split('.');
  const first = parts.findIndex((part) => part !== '0');
  return `>=${version},==${parts.slice(0, first < 0 ? undefined : first + 1).join('.')}.*`;
}

/** name==1.2, name>=1,<2, name 1.2.3, "name": "1.2", name (1.2.3), | name | 1.2 |, name-1.2.3 */
function patternFor(name: string): RegExp {
  const spellings = [...new Set([name, withoutBuildSuffix(name)])].map((each) =>
    canonicalName(each).replaceAll('-', '[-_.]'),
  );
  const between = String.raw`["'\`*]{0,2}(?:\s{1,4}(?:sdk|package|library))?(?:[\s:=|(]{1,80}(?:(?:version|is|at)[\s:]{1,4}){0,2}["'\`*]{0,2}v?|-)`;
  const pattern =
    patterns.get(name) ??
    new RegExp(
      String.raw`(?<![\w./-])(?:${spellings.join('|')})(?<extras>${EXTRAS})?(?:(?:"?(?::| =) "| ?\(?)(?<specifier>${SPECIFIER})|(?<between>${between})(?<bare>\^?${VERSION}))(?![\w/]|\.[\d*])`,
      'i',
    );
  patterns.set(name, pattern);
  return pattern;
}
