// How a bundle starts the customer's code.
import { posix } from 'node:path';
import { z } from 'zod';
import { PATHS } from '../../bundle/layout.ts';
import { readText, subtree } from '../../bundle/tree.ts';
import { checkShape } from '../../core/json.ts';
import { parseYaml } from '../../core/yaml.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';
import { grammar as nodeGrammar } from '../../ecosystem/node/grammar.ts';
import { argumentsOf, CALLS, calleeOf, field, type Grammar, withTree } from '../../ecosystem/outline/grammar.ts';
import type { Outline } from '../../ecosystem/outline/outline.ts';
import { grammar as pythonGrammar } from '../../ecosystem/python/grammar.ts';
import type { Bundle } from '../../verify/inspect.ts';
import { isProtected } from '../../verify/patch-scope.ts';
import { NotExportable } from './not-exportable.ts';

const IMPORTS = ['import_statement', 'import_from_statement'];

const scenarioSchema = z.object({
  entry: z.string(),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  stdin: z.string().optional(),
  seed: z.number().optional(),
  clock: z.object({ start: z.string().optional(), skew: z.number().optional() }).optional(),
  throws: z.union([z.string(), z.literal(false)]).optional(),
  absent: z.array(z.string()).default([]),
});

export interface Start extends Omit<z.infer<typeof scenarioSchema>, 'entry'> {
  /** From `app/`. */
  file: string;
  /** Of the patched file. */
  outline: Outline;
  /** The code that the ticket left out, and the names in it that the customer's code uses. */
  setup: { imports: string[]; statements: string[]; names: string[] };
  /** An expression, and the names that it takes from the file. */
  call?: { text: string; names: string[] };
  /** The text of the files that it reads. */
  data: Record<string, string>;
}

export async function readStart(bundle: Bundle, patched: Bundle['tree'], authoring: Authoring): Promise<Start> {
  const grammar = authoring.ecosystem.language === 'node' ? nodeGrammar : pythonGrammar;
  const testFile = PATHS.repro + authoring.ecosystem.testFile;
  const stated = await readArguments(grammar, testFile, await readText(bundle.tree, testFile));
  const { entry, ...scenario } = checkShape(testFile, stated, scenarioSchema);
  const hasCaller = isProtected(bundle.manifest, PATHS.repro + entry);
  const { file, setup, call } = hasCaller
    ? await readCaller(grammar, await readText(bundle.tree, PATHS.repro + entry))
    : { file: posix.relative('app', entry), setup: { imports: [], statements: [] }, call: undefined };
  if (!file) throw new NotExportable(`${entry} is from an earlier version of faultcase. Make the bundle again.`);

  const text = await readText(patched, PATHS.app + file);
  const outline = await authoring.calling.outline(text);
  if (outline.isBody || authoring.readProgram(text, posix.extname(file)).isFragment)
    throw new NotExportable(
      `${file} is only a piece of a file, so no test can load it. Make the bundle from the whole file.`,
    );
  const { defined } = await authoring.calling.outline([...setup.imports, ...setup.statements].join('\n'));
  const used = call === undefined ? [] : [...(await authoring.calling.outline(call)).free.keys()];
  return {
    ...scenario,
    file,
    outline,
    setup: { ...setup, names: [...defined.keys()].filter((name) => name !== 'require') },
    call: call === undefined ? undefined : { text: call, names: used.filter((name) => outline.defined.has(name)) },
    data: await readData(bundle, authoring),
  };
}

/** The named arguments of the test file's `scenario`. As data, those of both languages are also YAML. */
function readArguments(grammar: Grammar, name: string, text: string): Promise<object> {
  return withTree(grammar, text, (root) => {
    const call = root.descendantsOfType(CALLS).find((each) => calleeOf(each) === 'scenario');
    const entries = namedArguments(call).filter(([key]) => key in scenarioSchema.shape);
    return Object.fromEntries(entries.map(([key, value]) => [key, parseYaml(name, value)]));
  });
}

function namedArguments(call: Parameters<typeof argumentsOf>[0]): [name: string, value: string][] {
  const parts = argumentsOf(call).flatMap((each) => (each.type === 'object' ? each.namedChildren : each));
  return parts.flatMap((part) => {
    const [key, value] = [field(part, 'key') ?? field(part, 'name'), field(part, 'value')];
    return key && value ? [[key.text, value.text]] : [];
  });
}

/** Our caller is its setup, and then `faultcase.run(FILE, call)`. */
function readCaller(
  grammar: Grammar,
  text: string,
): Promise<{ file?: string; setup: Omit<Start['setup'], 'names'>; call?: string }> {
  return withTree(grammar, text, (root) => {
    const run = root.descendantsOfType(CALLS).findLast((each) => calleeOf(each) === 'faultcase.run');
    const before = root.namedChildren.filter(({ endIndex }) => endIndex <= (run?.startIndex ?? 0));
    const code = before.filter(({ type }) => !['comment', 'empty_statement'].includes(type));
    const [file, call] = [argumentsOf(run)[0]?.text, new Map(namedArguments(run)).get('call')].map(
      (literal) => literal && String(parseYaml('the caller', literal)),
    );
    const imports = code.filter(({ type }) => IMPORTS.includes(type));
    const statements = code.filter((each) => !imports.includes(each));
    return {
      file,
      call,
      setup: { imports: imports.map(({ text }) => text), statements: statements.map(({ text }) => text) },
    };
  });
}

async function readData({ tree }: Bundle, { extensions, manifestName }: Authoring): Promise<Start['data']> {
  const app = subtree(tree, PATHS.app);
  const isData = (path: string): boolean =>
    !extensions.includes(posix.extname(path)) && !manifestName.test(posix.basename(path));
  const paths = [...app.keys()].filter(isData);
  return Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await readText(app, path)])));
}
