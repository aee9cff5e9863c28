// How an author's code could change what the customer's code is, or what it calls, once it runs.
import type { Calling } from '../../ecosystem/calling.ts';
import type { Outline } from '../../ecosystem/outline/outline.ts';

const JS_IMPORT =
  /\bimport\s+([^'";()]+?)\s+from\s*['"]|\b(?:const|let|var)\s+([^=;]+?)\s*=[^;\n]*\b(?:require|import)\s*\(/g;
const PYTHON_IMPORT = /^\s*(?:from\s+\S+\s+)?import\s+(\([^)]*\)|[\w., ]+$)/gm;
const FUNCTION = String.raw`(?:async\b|function\b|lambda\b|class\b|\([^()]*\)\s*=>|[\w$]+\s*=>)`;
const DEFINITION = new RegExp(
  String.raw`\b(?:def|function|class)\s+([\w$]+)|(?<![.\w$])([\w$]+)\s*=\s*${FUNCTION}`,
  'g',
);
const ASSIGNMENT = /(?<![.\w$])([\w$]+)(?:\([^()]*\))?((?:\.[\w$]+|\[[^\]]+\])+)\s*=(?![=>])\s*(?=(.*))/g;
const MERGE =
  /\b(?:Object\.(?:assign|defineProperties|setPrototypeOf)|Reflect\.set\w*)\s*\(\s*(?!process\.env\b|module\.exports\b)([\w$]+)/g;
const GLOBAL = /^(global|globalThis|builtins|__builtins__)$/;
const WRITES =
  /\b(writeFile|appendFile|createWriteStream|copyFile|cp|rename|symlink|link|truncate)(Sync)?\b|\b(write_text|write_bytes|shutil|os\.replace)\b|\bopen(Sync)?\s*\(.*['"]([wax][bt+]*|r[bt]?\+b?)['"]/;
const PACKAGE_FOLDER = /node_modules|(site|dist)-packages|require\.resolve|import\.meta\.resolve/;

/** Tells the lines of `source` that put code of their own in place of a package's, the runtime's or the customer's. */
export function replacesCode(source: string): (line: string) => boolean {
  const namesIn = (pattern: RegExp): string[] =>
    [...source.matchAll(pattern)].flatMap(([, a, b]) => (a ?? b ?? '').match(/[\w$]+/g) ?? []);
  const imported = new Set(['require', ...namesIn(JS_IMPORT), ...namesIn(PYTHON_IMPORT)]);
  const defined = new Set(namesIn(DEFINITION));
  const isForeign = (name: string): boolean => imported.has(name) || GLOBAL.test(name) || name in globalThis;
  const isFunction = (value: string): boolean =>
    new RegExp(`^${FUNCTION}`).test(value) || defined.has(/^([\w$]+)\s*(;|$)/.exec(value)?.[1] ?? '');
  return (line) =>
    [...line.matchAll(MERGE)].some(([, target = '']) => isForeign(target)) ||
    [...line.matchAll(ASSIGNMENT)].some(([, root = '', members = '', value = '']) =>
      // A snippet may well need a global that its own program had defined.
      GLOBAL.test(root) && /^(\.[\w$]+|\[.*)$/.test(members) && !root.includes('builtins')
        ? members.startsWith('[') || members.slice(1) in globalThis
        : isForeign(root) && isFunction(value),
    );
}

/** Tells the lines that name a file of code, other than to import it, where any of `sources` writes files. */
export function rewritesCode(sources: string[], extensions: string[]): (line: string) => boolean {
  if (!sources.some((source) => WRITES.test(source))) return () => false;
  return (line) => {
    const rest = line.replace(/\b(from|import|require)\s*\(?\s*['"`][^'"`]*['"`]/g, '');
    return PACKAGE_FOLDER.test(rest) || extensions.some((end) => [...`'"\``].some((mark) => rest.includes(end + mark)));
  };
}

/** What `setup` defines becomes a global, so it could take the place of `fetch` or `open`. An import of one is real. */
export async function shadowedBuiltIn(
  calling: Calling,
  setup: string,
  earlier: string,
  { calls }: Outline,
): Promise<string | undefined> {
  const [{ defined, imports }, before] = [await calling.outline(setup), await calling.outline(earlier)];
  const isImported = (outline: Pick<Outline, 'imports'>, name: string): boolean =>
    outline.imports.some(({ local, specifier }) => local === name && !specifier.startsWith('.'));
  for (const name of defined.keys()) {
    const isOld = before.defined.has(name) && !isImported(before, name);
    const isUsed = name in globalThis || calls.some(({ callee }) => callee === name);
    if (isOld || !isUsed || isImported({ imports }, name)) continue;
    // Only the runtime's own names need no definition.
    if (!(await calling.outline(`${name}()`)).free.has(name)) return name;
  }
  return undefined;
}

/** `call` runs in the customer's file, so a function that it defined would pass for one of theirs. */
export function whyNoPlainCall(call: string, { callables }: Outline): string | undefined {
  const code = call.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, '""');
  if (/=>|\b(function|lambda|class)\b|\)\s*\{/.test(code)) return 'may not define a function. Define it in setup';
  const assigned = [...code.matchAll(/([\w$]+)\s*:?=(?!=)/g)].map(([, name]) => name);
  const replaced = callables.find(({ name }) => assigned.includes(name));
  return replaced && `may not replace the customer's ${replaced.name}`;
}
