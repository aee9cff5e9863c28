import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ownerOf } from '../../src/signature/python-frames.ts';
import { PythonTraceReader } from '../../src/signature/python-traces.ts';
import { traceback } from './support.js';

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 11, numRuns: 300 });

function read(log) {
  const reader = new PythonTraceReader();
  for (const line of log.split('\n')) reader.push(line);
  return reader.end();
}

describe('the traceback reader', () => {
  const frames = ['main.py:3 <module>', 'db.py:9 save'];

  it.each([
    ['Bad: duplicate key\nDETAIL:  Key exists.\n\n[SQL: INSERT]', 'Thanks, Dana'],
    ["httpx.HTTPStatusError: Client error '404'\nFor more information check: https://docs.example/404", '$ ls'],
    ['ApiError: {\n  "error": "no"\n}', '2026-01-01 INFO next'],
    ["KeyError: 'id'", '\n    def save():\n        pass'],
    ['StopIteration', 'INFO: shutting down'],
  ])('takes the message of %j and not what follows it', (printed, after) => {
    const [{ type, message }] = read(traceback(printed, ...frames) + after);
    expect([type, message].filter(Boolean).join(': ')).toBe(printed);
  });

  it('tells a crash from an error that was logged', () => {
    const logged = `ERROR:root:failed\n${traceback('A: 1', ...frames)}`;
    const traces = read(`${logged}working\n${traceback('B: 2', ...frames)}${traceback('C: 3', 'db.py:2 __del__')}`);
    expect(traces.map(({ type, crashed, line }) => [type, crashed, line])).toEqual([
      ['A', false, 2],
      ['B', true, 9],
      ['C', false, 15],
    ]);
  });

  it('reads a traceback that lost its head, holds a stray line or comes from Windows', () => {
    const log =
      '    go()\r\n  File "C:\\my app\\a.py", line 2, in go\r\nINFO: another thread\r\n    x = (a\r\n    | b)\r\nKeyError: 1\r\n';
    expect(read(log)).toMatchObject([
      { type: 'KeyError', message: '1', frames: [{ path: 'C:/my app/a.py', name: 'go', line: 2 }] },
    ]);
  });

  it("takes a lone headline, unless it is another language's", () => {
    expect(read('requests.exceptions.ReadTimeoutError: slow')).toMatchObject([{ message: 'slow', frames: [] }]);
    expect(read('TypeError: x\n    at f (/a.js:1:1)\njava.lang.IllegalStateException: y')).toEqual([]);
  });

  it('reads back any chain, at any indent, among any chatter', () => {
    const error = fc.record({
      type: fc.stringMatching(/^([a-z]{1,5}\.){0,2}[A-Z][a-z]{1,8}$/),
      message: fc.stringMatching(/^[!-~]([ -~]{0,30}[!-~])?$/),
      names: fc.array(fc.stringMatching(/^[a-z_]{1,8}$/), { minLength: 1, maxLength: 4 }),
    });
    const chatter = fc.stringMatching(/^[a-z][a-z \d]{0,20}$/);
    holds(fc.array(error, { minLength: 1, maxLength: 4 }), fc.nat(8), chatter, (chain, indent, text) => {
      const printed = chain
        .map(({ type, message, names }) => traceback(`${type}: ${message}`, ...names.map((name) => `a.py:1 ${name}`)))
        .join('\nDuring handling of the above exception, another exception occurred:\n\n');
      const [outer, ...causes] = chain.toReversed();
      expect(read(`${text}\n${printed.replace(/^(?=.)/gm, ' '.repeat(indent))}${text}`)).toMatchObject([
        {
          type: outer.type,
          message: outer.message,
          frames: outer.names.map((name) => ({ name })),
          causes: causes.map(({ type, message }) => ({ exception_type: type, message })),
        },
      ]);
    });
  });

  it('finds the last traceback whatever came before it', () => {
    const lines = [
      'Traceback (most recent call last):',
      '  + Exception Group Traceback (most recent call last):',
      '  | G: g',
      '  +-+---- 1 ----',
      '    +----',
      '    | E',
      '  File "a", line 1, in f',
      'E: (',
      '',
      ' x',
      'During handling of the above exception',
    ];
    holds(fc.array(fc.constantFrom(...lines), { maxLength: 30 }), (before) => {
      const last = read(`${before.join('\n')}\n${traceback('Last: one', ...frames)}`).at(-1);
      expect([last.type, last.message, last.frames.length]).toEqual(['Last', 'one', 2]);
    });
  });

  it('keeps a bounded part of an endless log', () => {
    const deep = traceback('E: deep', ...Array.from({ length: 5000 }, (_, i) => `a.py:1 f${i}`));
    const traces = read(traceback('E: again', ...frames).repeat(1000) + deep + '  more\n'.repeat(5000));
    const last = traces.at(-1);
    expect([traces.length, last.frames.length, last.frames.at(-1).name, last.message.split('\n').length]).toEqual([
      200,
      200,
      'f4999',
      100,
    ]);
  });
});

it.each([
  [
    '/usr/lib/python3/dist-packages/requests/models.py',
    { kind: 'library', name: 'requests', module: 'requests/models' },
  ],
  ['C:/p/venv/Lib/site-packages/six.py', { kind: 'library', name: 'six', module: 'six' }],
  ['/usr/local/lib/python3.12/json/decoder.py', { kind: 'runtime' }],
  ['C:/Users/a/AppData/Local/Programs/Python/Python39/lib/json/decoder.py', { kind: 'runtime' }],
  ['<frozen runpy>', { kind: 'runtime' }],
  ['aiohttp/_http_parser.pyx', { kind: 'runtime' }],
  ['C:/shop/lib/orders.py', { kind: 'app' }],
  ['/srv/python/lib/orders.py', { kind: 'app' }],
])('knows whose code %s is', (path, owner) => {
  expect(ownerOf({ path, name: 'f', line: 1 })).toEqual(owner);
});
