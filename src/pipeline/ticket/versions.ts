import type { Authoring } from '../../ecosystem/authoring.ts';
import type { Place, Stated } from './place.ts';

const DESCRIPTION =
  /[-.]?\b(?:python|py|node(?:\.?js)?|js|javascript|typescript|npm|pip|sdk|client|library|lib|package|module|latest)\b-?|[()]/gi;

export interface Line extends Place {
  text: string;
}

/**
 * Some listings put a package's name on one line and its version on a later one: indented JSON, `pip show`, and
 * TOML locks. The function returned takes a file's lines in order, and gives such a version's line with its name.
 */
export function joinVersions(): (line: string) => string {
  let name: string | undefined;
  return (line) => {
    if (line.length > 200) return line;
    const version = name && /^(?:\s+"version": "(?:==)?|Version: |version = ")(\d[^"\s]*)/.exec(line)?.[1];
    if (version) return `"${name}": "${version}"`;
    const named = /^\s*"([\w.@/-]+)": \{\s*$|^(?:\s{4,}"name": "|Name: |name = ")([\w.@/-]+)/.exec(line);
    if (named) name = named[1] ?? named[2];
    else if (/^\s*(\}|$)/.test(line)) name = undefined;
    return line;
  };
}

/** The surest statement of the runtime's version. `lines` come most trusted first. */
export function findRuntime(authoring: Authoring, lines: Line[]): Stated | undefined {
  for (const pattern of authoring.runtimePatterns) {
    const found = lines.flatMap(({ text, file, line }) => {
      const matches = [...text.matchAll(new RegExp(pattern, `${pattern.flags}g`))];
      return matches.flatMap(([, version]) => (version ? [{ version, file, line }] : []));
    });
    const [first] = found;
    // "Node 20" in one place and "20.11.1" in another are one statement.
    if (first) return found.find(({ version }) => version.startsWith(`${first.version}.`)) ?? first;
  }
  return undefined;
}

/**
 * What the lines state of a package, and then what `traced` does. An exact version beats a range, wherever each is
 * stated. In a tree of packages, the shallowest is the app's, and the others are left out.
 */
export function statementsOf(authoring: Authoring, lines: Line[], name: string, traced: Stated[] = []): Stated[] {
  const word = (name.toLowerCase().match(/(?!python-|node-)\b[a-z\d]+/) ?? [''])[0];
  const all = lines.flatMap(({ text, file, line }) => {
    if (!text.toLowerCase().includes(word)) return [];
    const plain = authoring.versionIn(text, name);
    const version = plain ?? describedVersion(authoring, { text, file, line }, name);
    if (!version) return [];
    // Beside a line for "the client", the vendor's bare name is that of its server.
    const isSure = plain ? /==|@\d|": ?"/.test(text) : /[a-z]/i.test(text.match(DESCRIPTION)?.join('') ?? '');
    const rank = isSure ? 2 : plain ? 1 : 0;
    return [
      { stated: { version, file, line }, plain, rank, depth: /^[\s|│]*(?=[+`├└][-─])/.exec(text)?.[0].length ?? 0 },
    ];
  });
  const found = all.filter(({ rank }) => rank > 0 || all.every((each) => each.rank === 0));
  if (found.some(({ plain }) => !plain)) found.sort((a, b) => b.rank - a.rank);
  const least = found.reduce((depth, each) => Math.min(depth, each.depth), Infinity);
  const isExact = ({ version }: Stated): boolean => authoring.isExact(version);
  const stated = [...found.filter(({ depth }) => depth === least).map((each) => each.stated), ...traced];
  return [...stated.filter(isExact), ...stated.filter((each) => !isExact(each))];
}

/** People name a package by what it is, as in "Acme (Python client) 1.2.0" or "acme-node SDK version: 1.2.0". */
function describedVersion(authoring: Authoring, line: Line, name: string): string | undefined {
  // A package manager's spelling is exact: acme-js@1.2.0 is another package.
  if (/\w(@|==)\d/.test(line.text)) return undefined;
  const plain = (text: string): string => text.replace(DESCRIPTION, ' ').replace(/ +/g, ' ').toLowerCase();
  const [start, ...rest] = line.text.slice(0, 300).toLowerCase().split(name);
  const asNamed = rest.length > 0 && authoring.versionIn(`${start}${name}${plain(rest.join(name))}`, name);
  const core = name.replace(/^@[^/]+\/(?=.{5})|^(?:python|node|py)-|[-.](?:python|node|py|js|sdk|client)$/g, '');
  const version = asNamed || authoring.versionIn(plain(line.text.slice(0, 300)), core);
  return version?.includes(findRuntime(authoring, [line])?.version ?? '\0') ? undefined : version;
}

/** A version with no name but "SDK" or the like, which is that of the package that the ticket is about. */
export function unnamedVersion(lines: Line[]): Stated | undefined {
  const found = lines.flatMap(({ text, file, line }) => {
    const [, version] =
      /^\W{0,4}(?:(?:sdk|api|lib(?:rary)?|package|client|module|version)\W{1,5}){1,3}v?(\d+\.\d+\.\d+)\W{0,3}$/i.exec(
        text,
      ) ?? [];
    return version ? { version, file, line } : [];
  });
  return found.length === 1 ? found[0] : undefined;
}
