import { posix } from 'node:path';
import { READ_ONLY } from '../../bundle/run-report.ts';
import { ANY_TEXT } from '../../bundle/scenario.ts';
import { stem } from '../../core/text.ts';
import { field, withTree } from '../../ecosystem/outline/grammar.ts';
import { calling } from '../../ecosystem/python/calling.ts';
import { grammar } from '../../ecosystem/python/grammar.ts';
import { admits } from '../../ecosystem/python/specifiers.ts';
import { HANG } from '../../signature/trace.ts';
import { type Framework, headerOf, indented, paragraphs, type TestPlan, thrownText } from './framework.ts';
import { NotExportable } from './not-exportable.ts';
import { fitting, literal, PYTHON_MOCKS, type PythonMock } from './python-mocks.ts';
import type { Start } from './start.ts';
import { type Break, regexOf } from './stubs.ts';

const INDENT = '    ';
const FIXTURES = ['capsys', 'monkeypatch', 'tmp_path'];
/** How to import each name that a test may use, in two groups. */
const STANDARD = {
  ...plainImports('asyncio', 'base64', 'functools', 'io', 'json', 'logging', 'random', 're', 'runpy'),
  Path: 'from pathlib import Path',
  ANY: 'from unittest.mock import ANY',
  Mock: 'from unittest.mock import Mock',
  urlsplit: 'from urllib.parse import urlsplit',
};
const INSTALLED = plainImports(
  'aiohttp',
  'aioresponses',
  'httpx',
  'httpx2',
  'multidict',
  'pytest',
  'requests',
  'responses',
  'respx',
);
/** What our caller's setup takes from the harness. */
const HELPERS = {
  note: `def note_call(says, *values):
    """A stand-in prints what it was called with."""
    print(says, *(json.dumps(each, separators=(",", ":"), ensure_ascii=False, sort_keys=True, default=repr) for each in values))`,
  having: `def having(instance, members):
    vars(instance).update(vars(members))
    return instance`,
};

export const pytest: Framework = {
  name: 'pytest',
  language: 'python',
  driver: 'run.py',
  fileName: (subject) => `test_${identifier(subject)}.py`,
  async write(plan, locked) {
    if (plan.failure.exception_type === HANG)
      throw new NotExportable("The code hangs, and Python's mocking libraries answer at once.", plan.fault);
    if (plan.endpoints.length === 0) return [{ text: await render(plan), packages: { pytest: '*' } }];
    const isInTrace = ({ client }: PythonMock): number =>
      Number(plan.failure.frames.some(([module]) => module.startsWith(`${client}/`)));
    const mocks = PYTHON_MOCKS.filter(({ client, versions = '*' }) =>
      locked.some(({ name, version }) => name === client && admits(versions, version)),
    );
    if (mocks.length === 0)
      throw new NotExportable(
        'Its requests go through none of requests, httpx and aiohttp, so no usual mocking library sees them.',
      );
    const likeliestFirst = mocks.sort((a, b) => isInTrace(b) - isInTrace(a));
    return Promise.all(
      likeliestFirst.map(async (mock) => ({
        text: await render(plan, mock),
        packages: { pytest: '*', [mock.library]: '*' },
      })),
    );
  },
};

async function render(plan: TestPlan, mock?: PythonMock): Promise<string> {
  const { start } = plan;
  const body = paragraphs(
    surroundings(plan),
    [
      ...start.setup.statements,
      ...start.setup.names.map((name) => `monkeypatch.setattr("builtins.${name}", ${name}, raising=False)`),
    ],
    await run(plan),
    check(plan, mock),
  )
    .replaceAll('faultcase.note(', 'note_call(')
    .replaceAll('faultcase.having(', 'having(');
  const used = (await calling.outline(body)).free;
  const fixtures = [...(mock ? ['mock_server'] : []), ...FIXTURES.filter((name) => used.has(name))];
  const name = identifier(
    `${posix.basename(stem(start.file))} ${plan.fault ? `copes with ${plan.fault}` : 'gives the right result'}`,
  );
  const server = mock && serverFixture(plan, mock);
  const definitions = [
    `# From the folder in which pytest is started.\nCODE = Path(${literal(start.file)}).resolve()`,
    mock && `${server}${body}`.includes('body_of(') && `def body_of(request):\n${indented(mock.bodyOf, INDENT)}`,
    used.has('note_call') && HELPERS.note,
    used.has('having') && HELPERS.having,
    server,
    `def test_${name}(${fixtures.join(', ')}):\n${indented(body, INDENT)}`,
  ];
  const code = definitions.filter(Boolean).join('\n\n\n');
  const { free } = await calling.outline([...start.setup.imports, code].join('\n'));
  const needed = (imports: Record<string, string>): string[] =>
    Object.entries(imports).flatMap(([each, line]) => (free.has(each) ? line : []));
  return `${paragraphs([headerOf(plan, '#'), ...needed(STANDARD)], [...needed(INSTALLED), ...start.setup.imports], [code])}\n`;
}

function serverFixture({ endpoints, failure }: TestPlan, mock: PythonMock): string {
  // The client's own words, where the failure has them.
  const own = [failure, ...(failure.causes ?? [])].find(({ exception_type }) =>
    exception_type.startsWith(`${mock.client}.`),
  );
  const raising = (broken: Break): string => {
    const name = mock.errors[broken];
    return `${name.includes('.') ? name : `${mock.client}.${name}`}(${literal(own?.message ?? broken)})`;
  };
  // An address with no query would also take the requests that have one.
  const narrowestFirst = endpoints.toSorted((a, b) => Number(a.url.search === '') - Number(b.url.search === ''));
  const statements = [...narrowestFirst.flatMap((endpoint) => mock.stage(endpoint, raising)), 'yield mock'];
  const { adapting = [], opening } = mock;
  const body = [...adapting, `with ${opening} as mock:`, indented(statements.join('\n'), INDENT)].join('\n');
  return `@pytest.fixture\ndef mock_server(${adapting.length > 0 ? 'monkeypatch' : ''}):\n${indented(body, INDENT)}`;
}

function surroundings({ start, outcome }: TestPlan): (string | false)[] {
  const { file, env, args, stdin, seed, data, outline } = start;
  const depth = file.split('/').length - 1;
  const folders = new Set(
    Object.keys(data)
      .map(posix.dirname)
      .filter((folder) => folder !== '.'),
  );
  return [
    ...Object.entries(env).map(([name, value]) => `monkeypatch.setenv(${literal(name)}, ${literal(value)})`),
    `monkeypatch.setattr("sys.argv", [${['str(CODE)', ...args.map(literal)].join(', ')}])`,
    depth > 0 && `monkeypatch.syspath_prepend(CODE.parents[${depth}])`,
    'monkeypatch.syspath_prepend(CODE.parent)',
    stdin !== undefined && `monkeypatch.setattr("sys.stdin", io.StringIO(${literal(stdin)}))`,
    seed !== undefined && `random.seed(${seed})`,
    outline.code.includes('logging') &&
      'monkeypatch.setattr(logging.root, "handlers", [])  # So that the code can set up its own.',
    Object.keys({ ...data, ...outcome.writes }).length > 0 && 'monkeypatch.chdir(tmp_path)',
    ...[...folders].map((folder) => `Path(${literal(folder)}).mkdir(parents=True, exist_ok=True)`),
    ...Object.entries(data).map(
      ([path, text]) => `Path(${literal(path)}).write_text(${literal(text)}, encoding="utf-8")`,
    ),
  ];
}

async function run({ start, outcome }: TestPlan): Promise<string[]> {
  const { file, outline, call, throws } = start;
  const isInPackage = file.includes('/') && outline.imports.some(({ specifier }) => specifier.startsWith('.'));
  const load = isInPackage
    ? `runpy.run_module(${literal(stem(file).replaceAll('/', '.'))}, run_name="__main__")`
    : 'runpy.run_path(str(CODE), run_name="__main__")';
  const statements = call
    ? [
        `code_under_test = ${load}`,
        ...call.names.map((name) => `${name} = code_under_test[${literal(name)}]`),
        ...(await settled(call.text, start)),
      ]
    : [load];
  if (!throws && !outcome.exits) return statements;
  const expected = throws
    ? `pytest.raises(BaseException, match=${literal(regexOf(thrownText(throws)))})`
    : 'pytest.raises(SystemExit) as exited';
  return [
    `with ${expected}:`,
    indented(statements.join('\n'), INDENT),
    ...(throws ? [] : ['assert not exited.value.code']),
  ];
}

/** Statements that leave the call's final value in `actual`, also where it is a coroutine or a generator. */
async function settled(call: string, { outline }: Start): Promise<string[]> {
  const [outermost] = (await calling.outline(call)).calls;
  const name = outermost?.callee.split('.').at(-1);
  const { isAsync, yields } = await withTree(grammar, outline.code, (root) => {
    const definition = root.descendantsOfType('function_definition').find((each) => field(each, 'name')?.text === name);
    return {
      isAsync: definition?.firstChild?.type === 'async',
      yields: Boolean(definition?.descendantsOfType('yield').length),
    };
  });
  const awaits = await withTree(grammar, call, (root) => root.descendantsOfType('await').length > 0);
  if (!awaits && !isAsync) return [`actual = ${yields ? `list(${call})` : call}`];
  if (!awaits && !yields) return [`actual = asyncio.run(${call})`];
  const value = awaits ? call : `[piece async for piece in ${call}]`;
  return [`\nasync def call():\n${INDENT}return ${value}\n`, 'actual = asyncio.run(call())'];
}

function check({ start, outcome }: TestPlan, mock: PythonMock | undefined): string[] {
  const { prints, logs, writes, returns, sends } = outcome;
  const hasLines = (text: string, lines: string[]): string[] => [
    ...(lines.length > 0 ? [`lines = [line.rstrip() for line in ${text}.splitlines()]`] : []),
    ...lines.map((line) =>
      line.includes(ANY_TEXT)
        ? `assert any(${fitting('line', line)} for line in lines), lines`
        : `assert ${literal(line)} in lines`,
    ),
  ];
  const returned =
    returns &&
    ('text' in returns
      ? `assert re.sub(r" at 0x\\w+", "", repr(actual)) == ${literal(returns.text)}`
      : `assert json.loads(json.dumps(actual)) == ${literal(returns.value)}`);
  const body = sends[0]?.length === 2 ? ', json.loads(body_of(request))' : '';
  const sent = [
    `calls = ${mock?.calls}`,
    `sent = [[f"{method} {path}"${body}] for method, path, request in calls if method not in ${literal(READ_ONLY)}]`,
    `assert sent == ${literal(sends)}`,
  ];
  return [
    ...(returned && !start.throws ? [returned] : []),
    ...hasLines('capsys.readouterr().out', prints),
    ...hasLines('capsys.readouterr().err', logs),
    ...Object.entries(writes).flatMap(([path, lines]) =>
      hasLines(`Path(${literal(path)}).read_text(encoding="utf-8")`, lines),
    ),
    ...(sends.length > 0 ? sent : []),
  ];
}

function identifier(words: string): string {
  return words.toLowerCase().replace(/[^a-z\d]+/g, '_');
}

function plainImports(...modules: string[]): Record<string, string> {
  return Object.fromEntries(modules.map((name) => [name, `import ${name}`]));
}
