import { posix } from 'node:path';
import { PATHS } from '../bundle/layout.ts';
import { readBytes } from '../bundle/tree.ts';
import { escapeRegex } from '../core/text.ts';
import type { CommandRun } from '../trials/command-runs.ts';
import type { Bundle } from './inspect.ts';
import { isProtected } from './patch-scope.ts';

const SCRIPT = /\.(?:[cm]?[jt]sx?|py)$/;
const COMPARISONS = /\bassert\.(?:deep|deepStrict|strict)?[eE]qual\b|(?<=\))\.(?:toBe|toEqual|toStrictEqual)\b/g;
const PYTHON_FAILURE = '__import__("unittest").TestCase().assertEqual(0, 1)';

/** The protected scripts that the failure's frames or the failed tests name, the likeliest first. */
export function failingTestFiles(bundle: Bundle, { failure, tests }: CommandRun): string[] {
  const scripts = protectedScripts(bundle);
  const names = [
    ...(failure?.frames ?? []).flatMap(([module]) => (module.startsWith('app/') ? module.slice(4) : [])),
    ...[...(tests?.names.failed.slice(0, 1) ?? []), ...(tests?.unloaded.slice(0, 1) ?? [])].map((name) =>
      (name.split(/::| > /)[0] as string).replace(`/${PATHS.app}`, '').replace(SCRIPT, ''),
    ),
  ];
  // A compiled test keeps its name, in another folder.
  const endings = [...names, ...names.map((name) => posix.basename(name))];
  const fits = (name: string): string[] => scripts.filter((path) => path.replace(SCRIPT, '').endsWith(`/${name}`));
  return [...new Set(endings.flatMap((name, i) => (i < names.length || fits(name).length === 1 ? fits(name) : [])))];
}

/** The file of the test that failed, and its text with a failure planted, a byte in each character. */
export async function plant(bundle: Bundle, before: CommandRun): Promise<[path: string, planted: string] | undefined> {
  const into = async (paths: string[]): Promise<[string, string][]> => {
    const found: [string, string][] = [];
    for (const path of paths) {
      const text = (await readBytes(bundle.tree, path)).toString('latin1');
      const inTest = path.endsWith('.py') ? plantInPython : plantInScript;
      const planted = before.tests ? inTest(text, before) : plantAtEnd(text, path);
      if (planted) found.push([path, planted]);
    }
    return found;
  };
  const [named] = await into(failingTestFiles(bundle, before));
  if (named || !before.tests?.failed) return named;
  // After an await, a trace may not reach back to its test.
  const all = await into(protectedScripts(bundle).filter((path) => !path.endsWith('.py')));
  const title = before.tests.names.failed[0]?.split(' > ').at(-1);
  // What was planted holds the title once more.
  const likely = all.length === 1 ? all : all.filter(([, text]) => title && text.split(title).length > 2);
  return likely.length === 1 ? likely[0] : undefined;
}

function protectedScripts({ tree, manifest }: Bundle): string[] {
  return [...tree.keys()].filter((path) => SCRIPT.test(path) && isProtected(manifest, path));
}

/** The test runs to its end, and then fails. */
function plantInPython(text: string, { tests }: CommandRun): string | undefined {
  const failed = (tests?.names.failed ?? []).flatMap((name) => /(\w+)(?:\[.*)?$/.exec(name)?.[1] ?? []);
  // No test of a file that could not be loaded has a name yet.
  const wanted = failed.length > 0 ? failed.map(escapeRegex).join('|') : String.raw`test\w*`;
  const wrapper = `@(lambda f: __import__("functools").wraps(f)(lambda *a, **k: (f(*a, **k), ${PYTHON_FAILURE})))`;
  const planted = text.replace(new RegExp(String.raw`^([ \t]*)(?=def (?:${wanted})\()`, 'gm'), `$1${wrapper}\n$1`);
  return planted === text ? undefined : planted;
}

/** One more test, named as the one that failed. */
function plantInScript(text: string, { tests }: CommandRun): string | undefined {
  const declare = /(?<![\w.$])(test|it)(?:\.\w+)?\(\s*['"`[]/.exec(text)?.[1];
  const title = (tests?.names.failed[0] ?? 'planted').replace(/^\S+\.\w+ > /, '').replaceAll(' > ', ' ');
  const name = Buffer.from(JSON.stringify(title)).toString('latin1');
  if (!declare) return undefined;
  // uvu runs only the tests that are declared before it is started.
  const start = text.indexOf(`\n${declare}.run()`);
  const at = start < 0 ? text.length : start;
  return `${text.slice(0, at)}\n;${declare}(${name}, ${failingFunction(text)});\n${text.slice(at)}`;
}

/** For a script of assertions, with no runner. One that exits by itself may never get there. */
function plantAtEnd(text: string, path: string): string | undefined {
  if (/\b(?:exit|quit|SystemExit)\b/.test(text)) return undefined;
  return `${text}\n${path.endsWith('.py') ? PYTHON_FAILURE : `;(${failingFunction(text)})();`}\n`;
}

/** It throws, unless one of the comparisons that `text` uses no longer can. */
function failingFunction(text: string): string {
  const tries = [...new Set(text.match(COMPARISONS))]
    .map((each) => (each.startsWith('.') ? `expect(0)${each}(1)` : `${each}(0, 1)`))
    .map((call) => `try { ${call}; return; } catch {} `);
  return `() => { ${tries.join('')}throw new Error('planted'); }`;
}
