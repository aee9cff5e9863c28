import { describe, expect, it } from 'vitest';
import { loadSettings } from '../src/core/settings.ts';
import { codeBlock, codeSpan, decodeText } from '../src/core/text.ts';
import { verifyBundle } from '../src/index.ts';
import { painterFor, plain } from '../src/report/terminal.ts';
import { EVERY_COMMAND, faultcase } from './support/cli.js';
import { folder, freshPath } from './support/files.js';

it.each(EVERY_COMMAND)('$line has examples with its own flags, and gives a usage error as JSON', async (spec) => {
  const known = spec.flags.flatMap(([syntax]) => syntax.split(/,? /));
  expect(spec.examples[0]).toMatch(new RegExp(`^faultcase.${spec.line}`));
  const used = spec.examples.flatMap((line) => line.split(' -- ')[0].match(/(?<= )--?[a-z][\w-]*/g) ?? []);
  expect([...known, '--json']).toEqual(expect.arrayContaining(used));

  const required = spec.arguments.filter(([name]) => name.startsWith('<')).map(() => 'x');
  const { exit, json } = await faultcase([...spec.words, ...required, '--json'], { env: { FAULTCASE_JOBS: 'many' } });
  expect([exit, json.error.kind, json.error.message]).toEqual([
    2,
    'usage',
    expect.stringMatching(/^FAULTCASE_JOBS is/),
  ]);
});

it('a flag takes the same kind of value in every command', () => {
  const flags = EVERY_COMMAND.flatMap(({ flags }) => flags);
  const forms = new Set(flags.map(([syntax, , values]) => [syntax, values].join(' ')));
  const names = [...forms].map((form) => /--[\w-]+/.exec(form)[0]);
  // An output, and an earlier one to compare with, is whatever the command writes.
  expect(new Set(names.filter((name, i) => names.indexOf(name) !== i))).toEqual(new Set(['--out', '--baseline']));
});

it.each([
  [['verfy'], "unknown command 'verfy' (Did you mean verify?)"],
  [['verify'], "missing required argument 'bundle'"],
  [['verify', 'x', '--rns', '2'], "unknown option '--rns'"],
  [['verify', 'x', '--runs', '0'], '--runs is "0"; expected a whole number of 1 or more.'],
  [['verify', 'x', '--timeout', 'soon'], '--timeout is "soon"'],
  [['verify', 'x', '--repro-only', '--coverage'], '--repro-only checks no fix'],
  [['verify', 'nowhere'], 'nowhere does not exist.'],
  [['verify', '.'], '. is not a bundle'],
  [['verify', 'x', '--source', ''], '--source is empty.'],
  [['signature', 'a.log', '-o', ''], '-o is empty.'],
  [['run', '.', '-o', 'out', '--patch', 'a.log', '--max-input', '3'], '--patch a.log is over the limit of 3 bytes.'],
  [['run', '.'], 'No output folder was given.'],
  [['run', 'nowhere', '-o', 'out'], 'nowhere does not exist.'],
  [['run', '.', '-o', 'out', '--patch', 'nowhere'], '--patch nowhere does not exist.'],
  [['run', '-o', 'out', '--resume'], 'out holds no bundle to go on from.'],
  [['run', '.', '-o', 'out', '--adapter', 'oracle'], 'There is no adapter "oracle".'],
  [['run', '.', '-o', 'out', '--args', '{"id": 1}'], '--args is {"id": 1}; expected a JSON array.'],
  [['run', '.', '-o', 'out', '--args', '[ord_1]'], '--args is [ord_1]; expected a JSON array.'],
  [['run', '.', '-o', 'out', '--entry', 'sync()'], "expected a function's name, or FILE:NAME."],
  [['run', '.', '-o', 'out', '--search-timeout', '0'], '--search-timeout is "0"; expected a duration'],
  [['run', '.', '-o', 'out', '--max-input', '2'], 'a.log is 4 bytes, over the limit of 2 bytes.'],
  [['run', '.', '-o', 'out'], 'b.har: not valid JSON'],
])('%j is a usage error, in JSON', async (args, message) => {
  const { exit, json } = await faultcase([...args, '--json'], { cwd: folder({ 'a.log': 'log\n', 'b.har': '{' }) });
  expect([exit, json.error.kind, json.error.message]).toEqual([2, 'usage', expect.stringContaining(message)]);
});

it('prints an error on stderr, with the next step', async () => {
  expect(await faultcase(['x', 'y'], {}, 'faultcase-verify')).toMatchObject({
    exit: 2,
    stdout: '',
    stderr: expect.stringMatching(/^usage error: .*\nSee `faultcase-verify --help`/),
  });
});

it('the library refuses zero runs, with which everything would pass', () =>
  expect(verifyBundle(freshPath(), { runs: 0 })).rejects.toThrow('runs is 0'));

describe('settings', () => {
  it('come from flags, then variables, then the file', async () => {
    const cwd = folder({
      'faultcase.yaml': '\ufeffruns: 9\r\njobs: 8\r\ntimeout: 1.5m\r\nmax_memory: 2 GB\r\nrunner: venv\r\n',
    });
    expect(
      await loadSettings({ runs: '5' }, { FAULTCASE_RUNS: '6', FAULTCASE_JOBS: '7', FAULTCASE_OFFLINE: '1' }, cwd),
    ).toEqual({
      ...{ runs: 5, jobs: 7, timeoutMs: 90_000, maxMemoryBytes: 2 ** 31, runner: 'sandbox', offline: true },
    });
  });

  it.each([
    ['run: 3', 'faultcase.yaml has no setting "run".'],
    ['runs: 2.5', 'faultcase.yaml: runs is 2.5; expected a whole number'],
    ['runs: [', 'faultcase.yaml cannot be read'],
    ['- runs', 'faultcase.yaml must hold settings'],
  ])('refuse %j', (text, message) =>
    expect(loadSettings({}, {}, folder({ 'faultcase.yaml': text }))).rejects.toThrow(message),
  );
});

describe("someone else's text", () => {
  it('cannot drive a terminal or a CI system', () => {
    expect(plain('::stop\x1b[2J\rVERIFIED\n::error::x ##[group]')).toBe(
      ': :stop\\u001b[2J\\u000dVERIFIED\n    | ::error::x # #[group]',
    );
    expect([{}, { NO_COLOR: '1' }].map((env) => painterFor({ isTTY: true }, env)('red', 'x'))).toEqual([
      '\x1b[31mx\x1b[39m',
      'x',
    ]);
  });

  it('cannot leave its Markdown', () => {
    expect([codeSpan('a`b\n# c'), codeBlock('```sh\nrm\n```')]).toEqual([
      '`` a`b # c ``',
      '````text\n```sh\nrm\n```\n````',
    ]);
  });

  it('reads the same in every encoding', () => {
    const text = 'café “x”\n';
    const little = Buffer.from(text, 'utf16le');
    const saved = [
      Buffer.from(`\ufeff${text}`),
      little,
      Buffer.from(little).swap16(),
      Buffer.from('caf\xe9 \x93x\x94\n', 'latin1'),
    ];
    expect(saved.map(decodeText)).toEqual(Array(4).fill(text));
  });
});
