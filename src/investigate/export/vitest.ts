import { posix } from 'node:path';
import semver from 'semver';
import { READ_ONLY } from '../../bundle/run-report.ts';
import { ANY_TEXT } from '../../bundle/scenario.ts';
import { stem } from '../../core/text.ts';
import { calling } from '../../ecosystem/node/calling.ts';
import { needsCompiler } from '../../ecosystem/node/program.ts';
import { type Framework, headerOf, indented, paragraphs, type TestPlan, thrownText } from './framework.ts';
import { literal, stageWithNock, stringOrRegex } from './nock.ts';
import { NotExportable } from './not-exportable.ts';
import type { Start } from './start.ts';
import { regexOf } from './stubs.ts';

/** A large SDK takes long to load on a busy machine. */
const LOADING_MS = 50_000;
/** What a test may need of Node, by the module that has it. */
const BUILT_INS = {
  console: ['Console'],
  fs: ['mkdirSync', 'mkdtempSync', 'readFileSync', 'rmSync', 'writeFileSync'],
  module: ['runMain'],
  os: ['tmpdir'],
  path: ['resolve'],
  stream: ['Readable'],
};
const NOTE = `// A stand-in prints what it was called with.
const inKeyOrder = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value);
const noteCall = (says, ...values) => console.log(says, ...values.map((value) => JSON.stringify(value, inKeyOrder)));`;

export const vitest: Framework = {
  name: 'vitest',
  language: 'node',
  driver: 'run.mjs',
  fileName: (subject, { file }) => `${subject}.test.${needsCompiler(posix.extname(file)) ? 'mts' : 'mjs'}`,
  async write(plan, _, runtimeVersion) {
    const runs = (range: string): boolean => semver.intersects(runtimeVersion, range);
    if (!runs('>=18')) throw new NotExportable(`nock 14 needs Node 18, and the bundle runs on ${runtimeVersion}.`);
    const runner: Record<string, string> = runs('^20.19 || >=22.12') ? { vitest: '^4' } : { vitest: '^3', vite: '^6' };
    return [{ text: await render(plan), packages: { ...runner, nock: '^14' } }];
  },
};

async function render(plan: TestPlan): Promise<string> {
  const { start, outcome } = plan;
  const waitMs = 10_000 * (1 + Math.floor(outcome.spanMs / 5000));
  const setup = start.setup.statements.join('\n').replaceAll('faultcase.note(', 'noteCall(');
  const body = paragraphs(
    [
      'nock.disableNetConnect();',
      ...recordSent(plan),
      ...stageWithNock(plan, outcome.sends.length > 0 ? 'recordWrite' : undefined),
    ],
    [...surroundings(start), ...workingFolder(plan), ...captureOutput(plan)],
    [
      setup.includes('noteCall(') && NOTE,
      setup,
      ...start.setup.names.map((name) => `vi.stubGlobal(${literal(name)}, ${name});`),
    ],
    run(start, plan),
    check(plan, waitMs),
  );
  const cleanUp = [
    'nock.abortPendingRequests();',
    'nock.cleanAll();',
    'nock.enableNetConnect();',
    body.includes('vi.spyOn(') && 'vi.restoreAllMocks();',
    body.includes('vi.stubEnv(') && 'vi.unstubAllEnvs();',
    body.includes('vi.stubGlobal(') && 'vi.unstubAllGlobals();',
    body.includes('vi.setSystemTime(') && 'vi.useRealTimers();',
  ];
  const name = `${posix.basename(stem(start.file))} ${plan.fault ? `copes with ${plan.fault}` : 'gives the right result'}`;
  const code = paragraphs(
    ['// From the folder in which vitest is started.', `const CODE = resolve(${literal(start.file)});`],
    ['afterEach(() => {', indented(paragraphs(cleanUp), '  '), '});'],
    [`test(${literal(name)}, { timeout: ${waitMs + LOADING_MS} }, async () => {`, indented(body, '  '), '});'],
  );
  return `${paragraphs([headerOf(plan, '//'), ...(await importsFor(code, start.setup.imports))], [code])}\n`;
}

async function importsFor(code: string, others: string[]): Promise<string[]> {
  const { free } = await calling.outline([...others, code].join('\n'));
  const importing = (names: string[], from: string): string[] => {
    const used = names.filter((name) => free.has(name));
    return used.length > 0 ? [`import { ${used.join(', ')} } from "${from}";`] : [];
  };
  return [
    ...Object.entries(BUILT_INS).flatMap(([module, names]) => importing(names, `node:${module}`)),
    'import nock from "nock";',
    ...importing(['afterEach', 'expect', 'onTestFinished', 'test', 'vi'], 'vitest'),
    ...others,
  ];
}

function recordSent({ outcome: { sends } }: TestPlan): string[] {
  if (sends.length === 0) return [];
  const hasBodies = sends[0]?.length === 2;
  return [
    'const sentWrites = [];',
    `const recordWrite = ({ method, path }${hasBodies ? ', _, body' : ''}) => {`,
    `  if (!${literal(READ_ONLY)}.includes(method)) sentWrites.push([method + " " + path.split("?")[0]${hasBodies ? ', body' : ''}]);`,
    '};',
  ];
}

function surroundings({ env, args, stdin, clock, outline }: Start): (string | false | undefined)[] {
  const now = clock?.start ? `Date.parse(${literal(clock.start.replace(/T[\d:.]+$/, '$&Z'))})` : 'Date.now()';
  return [
    ...Object.entries(env).map(([name, value]) => `vi.stubEnv(${literal(name)}, ${literal(value)});`),
    (args.length > 0 || outline.code.includes('argv')) &&
      `vi.spyOn(process, "argv", "get").mockReturnValue([${['process.execPath', 'CODE', ...args.map(literal)].join(', ')}]);`,
    stdin !== undefined &&
      `vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(${literal(stdin)})]));`,
    clock && `vi.setSystemTime(${now}${clock.skew ? ` + ${clock.skew * 1000}` : ''});`,
  ];
}

function workingFolder({ start: { data }, outcome: { writes } }: TestPlan): string[] {
  if (Object.keys({ ...data, ...writes }).length === 0) return [];
  const folders = new Set(
    Object.keys(data)
      .map(posix.dirname)
      .filter((folder) => folder !== '.'),
  );
  return [
    'const [startFolder, workFolder] = [process.cwd(), mkdtempSync(resolve(tmpdir(), "test-"))];',
    'process.chdir(workFolder);',
    'onTestFinished(() => {',
    '  process.chdir(startFolder);',
    '  rmSync(workFolder, { recursive: true });',
    '});',
    ...[...folders].map((folder) => `mkdirSync(${literal(folder)}, { recursive: true });`),
    ...Object.entries(data).map(([path, text]) => `writeFileSync(${literal(path)}, ${literal(text)});`),
  ];
}

function captureOutput({ outcome: { prints, logs, exits } }: TestPlan): string[] {
  const exit = exits ? ['vi.spyOn(process, "exit").mockImplementation(() => {});'] : [];
  if (prints.length + logs.length === 0) return exit;
  return [
    ...exit,
    `const outputSpy = vi.spyOn(process.${prints.length > 0 ? 'stdout' : 'stderr'}, "write");`,
    'vi.stubGlobal("console", new Console(process.stdout, process.stderr));',
  ];
}

function run(start: Start, { outcome: { returns } }: TestPlan): string[] {
  const { prepare, expression } = loading(start);
  if (start.throws) {
    const pattern = new RegExp(regexOf(thrownText(start.throws)));
    // A script's own promise is out of the test's reach.
    const crash = '.then(() => new Promise((_, reject) => process.once("unhandledRejection", reject)))';
    return [
      ...prepare,
      `await expect((async () => ${expression})()${start.call ? '' : crash}).rejects.toThrow(${pattern});`,
    ];
  }
  if (!returns) return [...prepare, `await ${expression};`];
  if ('text' in returns || !returns.isStream) return [...prepare, `const actual = await ${expression};`];
  return [...prepare, 'const actual = [];', `for await (const piece of await ${expression}) actual.push(piece);`];
}

function loading({ call, outline }: Start): { prepare: string[]; expression: string } {
  if (!call)
    return { prepare: [], expression: outline.code.includes('require.main') ? 'runMain(CODE)' : 'import(CODE)' };
  const exportedAs = (name: string): string | undefined =>
    outline.callables.find(({ reference }) => reference === name)?.exportedAs;
  if (call.names.length > 0 && call.names.every((name) => exportedAs(name) === name))
    return { prepare: [`const { ${call.names.join(', ')} } = await import(CODE);`], expression: call.text };
  const ending = literal(`\n;globalThis.callUnderTest = async () => (${call.text});`);
  return {
    prepare: [
      '// The file does not export what is called, so a copy of it makes the call.',
      'const codeCopy = CODE.replace(/\\.\\w+$/, ".copy-" + process.pid + "$&");',
      `writeFileSync(codeCopy, readFileSync(CODE, "utf8") + ${ending});`,
      'await import(codeCopy).finally(() => rmSync(codeCopy));',
    ],
    expression: 'globalThis.callUnderTest()',
  };
}

function check({ start, outcome }: TestPlan, waitMs: number): string[] {
  const { prints, logs, writes, returns, sends } = outcome;
  const hasLines = (text: string, lines: string[]): string[] => {
    const expected = lines.map((line) =>
      line.includes(ANY_TEXT) ? Symbol(`expect.stringMatching(${stringOrRegex(line)})`) : line,
    );
    return lines.length > 0
      ? [
          `expect(${text}.split(/\\s*?\\n/)).toEqual(\n${indented(`expect.arrayContaining(${literal(expected)})`, '  ')},\n);`,
        ]
      : [];
  };
  const returned =
    returns &&
    ('text' in returns
      ? `expect(typeof actual).toBe(${literal(returns.text)});`
      : `expect(JSON.parse(JSON.stringify(actual))).toEqual(${literal(returns.value)});`);
  const sent =
    sends[0]?.length === 2 ? 'sentWrites.map(([request, body]) => [request, JSON.parse(body)])' : 'sentWrites';
  const effects = [
    ...hasLines('outputSpy.mock.calls.map(([text]) => text).join("")', [...prints, ...logs]),
    ...Object.entries(writes).flatMap(([path, lines]) => hasLines(`readFileSync(${literal(path)}, "utf8")`, lines)),
    ...(sends.length > 0 ? [`expect(${sent}).toEqual(${literal(sends)});`] : []),
  ];
  const first = returned && !start.throws ? [returned] : [];
  if (effects.length === 0) return first;
  return [
    ...first,
    '// The code may still be at work.',
    'await vi.waitFor(() => {',
    indented(effects.join('\n'), '  '),
    `}, ${waitMs});`,
  ];
}
