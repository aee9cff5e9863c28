import type { Line } from '../versions.ts';

/** How surely a line names a package: as a package manager writes one, or only as a word before a number. */
export type Naming = 'listed' | 'mentioned';

/** `versions` is a file of versions or a manifest. In a `log`, only a line that is all one entry counts. */
export type Setting = 'versions' | 'ticket' | 'log';

const NAME = String.raw`(?<![\w@/.-])((?:@[\w.-]{1,100}/)?[a-z][\w.-]{0,100})`;
const EXTRAS = String.raw`(?:\[[\w, -]{1,100}\])?`;
const THREE_PARTS = String.raw`\d+\.\d+\.\d+(?!\.\d)`;

/** Whole lines of `pip freeze`, requirements, package.json, pyproject.toml, `pip list` and the top of `npm ls`. */
const ENTRIES = [
  new RegExp(
    String.raw`^[-*\s"'\x60]{0,12}${NAME}${EXTRAS} ?(?:==|~=|>=) ?\d+\.[\w.*,<>=!]{1,60}["',\x60\s]{0,9}(?:[;#\\].*)?$`,
    'i',
  ),
  new RegExp(String.raw`^\s{0,12}"${NAME}": ?"(?:[~^]\d|${THREE_PARTS})[^"]{0,60}",?\s{0,9}$`, 'i'),
  new RegExp(String.raw`^\s{0,12}[+\x60├└]?[-─][-─┬] ${NAME}@\d`, 'i'),
];
const SPECIFIED = new RegExp(String.raw`${NAME}${EXTRAS}(?:@|==|": ?")(?:[~^]\d|${THREE_PARTS})`, 'gi');
const CALLED_A_PACKAGE = new RegExp(String.raw`${NAME} (?:sdk|package|library)\W{1,3}(?:version\W{1,3})?v?\d`, 'gi');
const BEFORE_A_NUMBER = new RegExp(
  String.raw`${NAME}${EXTRAS}["'\x60*]{0,2}[\s:=@|(<>]{1,80}(?:(?:version|is|at|latest)[\s:(]{1,4}){0,2}["'\x60*~^v]{0,3}\d`,
  'gi',
);
// The project itself, at the head of `npm ls` or of a script's output.
const OWN_PROJECT = /^> |^\S{1,200}@\S{1,60} (?:\/|[A-Z]:\\)/;
const BRANCH = /^([\s|│]{0,200})[+`├└]?[-─][-─┬] \S+@\d/;
const INSTALL = /\b(?:pip3? install|npm (?:install|i|add)|(?:yarn|pnpm|poetry|uv) add) ([^\n`#&;|]{1,300})(?=`|$)/gm;

// A registry has strangers' packages under all of these names, and a ticket never means those.
const NOT_A_PACKAGE =
  /^(?:.*version|v|latest|name|app|application|api|sdk|package|library|client|server|service|release|build|from|to|on|in|is|at|and|with|of|or|since|using|use|was|c?python3?|node(?:\.?js)?|js|runtime|os|linux|ubuntu|debian|alpine|centos|macos|darwin|windows|kernel|chrome|firefox|safari|openssl|v8|https?|tls|host|ip|port|timeout|.*-(?:node|python|py))$/i;

/** The names that these lines put before a version, in their order. */
export function findNamed(lines: Line[], settingOf: (file: string) => Setting): Map<string, Naming> {
  const named = new Map<string, Naming>();
  const depthOf = (text: string): number | undefined => BRANCH.exec(text)?.[1]?.length;
  const top = lines.reduce((least, { text }) => Math.min(least, depthOf(text) ?? least), Infinity);
  for (const { text, file } of lines) {
    const isIndirect = (depthOf(text) ?? top) > top;
    if (isIndirect || OWN_PROJECT.test(text)) continue;
    const { listed, mentioned } = namesIn(text, settingOf(file));
    for (const name of listed) named.set(name, 'listed');
    for (const name of mentioned) if (!named.has(name)) named.set(name, 'mentioned');
  }
  return named;
}

/** The packages of the install commands that a ticket quotes. */
export function findInstalled(ticket: string): string[] {
  return [...ticket.matchAll(INSTALL)].flatMap(({ 1: rest = '', index }) => {
    // In a sentence, nothing shows where the command ends.
    const isQuoted = /(?:^|[\n`$%!>] ?|-m )$/.test(ticket.slice(Math.max(0, index - 3), index));
    const words = rest.trim().split(/\s+/);
    const takesOthers = words.some((word) => /^(?:-[grec]|--global|--.*(?:url|registry).*)$/.test(word));
    if (!isQuoted || takesOthers) return [];
    return words.flatMap((word) => /^["']?(@[\w.-]+\/[\w.-]+|[a-z][\w-]*)(?:$|["'@=<>~[])/i.exec(word)?.[1] ?? []);
  });
}

function namesIn(text: string, setting: Setting): Record<Naming, string[]> {
  const all = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name]) => name as string);
  const isPlausible = (name: string): boolean => !NOT_A_PACKAGE.test(name);
  const entries = ENTRIES.flatMap((pattern) => pattern.exec(text)?.[1] ?? []);
  // A real package's name may end as a repository's does, and a package manager's own spelling shows which it is.
  const isSpelled = (name: string): boolean => isPlausible(name.replace(/-(?:node|python|py)$/, ''));
  if (setting === 'log') return { listed: entries.filter(isSpelled), mentioned: [] };
  const spelled = [...entries, ...all(SPECIFIED)].filter(isSpelled);
  const listed = [...spelled, ...all(CALLED_A_PACKAGE).filter(isPlausible)];
  const mentioned = all(BEFORE_A_NUMBER).filter(isPlausible);
  return setting === 'versions' ? { listed: [...listed, ...mentioned], mentioned: [] } : { listed, mentioned };
}
