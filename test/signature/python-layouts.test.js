import { describe, expect, it } from 'vitest';
import { compareFailure } from '../../src/signature/compare.ts';
import { deriveSignature } from '../../src/signature/derive.ts';
import { ownerOf } from '../../src/signature/python-frames.ts';
import { holds, soup } from '../support/property.js';
import { failuresIn, namesIn, traceIn } from './support.js';

const matches = (log, exception_type, message, causes = []) =>
  compareFailure(deriveSignature('', traceIn(log), []), { exception_type, message, frames: [], causes }).matches;
const owners = ({ frames }) => frames.map((frame) => ownerOf(frame).name ?? ownerOf(frame).kind);
const TRACEBACK = 'Traceback (most recent call last):\n  File "/srv/app/job.py", line 1, in <module>\n    go()\n';

describe('a signature', () => {
  it.each([TRACEBACK, ''])('matches with or without a suggested spelling', (start) => {
    const message = "send() got an unexpected keyword argument 'txt'";
    const forms = [message, `${message}. Did you mean 'text'?`];
    for (const logged of forms)
      for (const observed of forms) expect(matches(`${start}TypeError: ${logged}\n`, 'TypeError', observed)).toBe(true);
    expect(matches(`${start}TypeError: ${forms[1]}\n`, 'TypeError', message.replace('txt', 'to'))).toBe(false);
  });

  it('matches a message that holds colour codes', () => {
    const message = 'missing \x1b[1mregion\x1b[22m in the file';
    expect(matches(`${TRACEBACK}ValueError: ${message}\n`, 'ValueError', message)).toBe(true);
  });
});

describe("IPython's traceback", () => {
  const RECENT = `${'-'.repeat(75)}
KeyError                                  Traceback (most recent call last)
Cell In[3], line 4, in load(name)
      3 try:
----> 4     return cache[name]

KeyError: 'a'

During handling of the above exception, another exception occurred:

NotFound                                  Traceback (most recent call last)
Cell In[3], line 7
      6         return shop.get(name)
----> 7 load("a")

Cell In[3], line 6, in load(name)
----> 6     return shop.get(name)

File ~/venv/lib/python3.11/site-packages/shop/api.py:1087, in checked.<locals>.wrapper(*args, **kwargs)
   1080 def wrapper(*args,
   (...)
-> 1087     raise NotFound(name)

NotFound: no such item: a
`;
  const OLD = `NotFound                                  Traceback (most recent call last)
<ipython-input-3-c74bd16780f8> in <cell line: 7>()
----> 7 load("a")

2 frames
<ipython-input-3-c74bd16780f8> in load(name)
----> 6     return shop.get(name)

/usr/local/lib/python3.10/dist-packages/shop/api.py in wrapper(*args, **kwargs)
-> 1087     raise NotFound(name)

NotFound: no such item: a
`;

  it.each([
    ['8 and later', RECENT],
    ['7 and Colab', OLD],
    ['indented', OLD.replace(/^/gm, '    ')],
    ['without its head', RECENT.slice(RECENT.indexOf('Cell In[3], line 7'))],
  ])('is read: %s', (_, log) => {
    const trace = traceIn(log);
    expect([trace.type, trace.message, namesIn(trace), owners(trace)]).toEqual([
      'NotFound',
      'no such item: a',
      ['<module>', 'load', 'wrapper'],
      ['app', 'app', 'shop'],
    ]);
  });

  it("matches its type in any module, as Python's own does not", () => {
    const causes = [{ exception_type: 'KeyError', message: "'a'" }];
    expect(matches(RECENT, 'shop.errors.NotFound', 'no such item: a', causes)).toBe(true);
    expect(matches(RECENT, 'shop.errors.Gone', 'no such item: a', causes)).toBe(false);
    expect(matches(`${TRACEBACK}ConnectionError: lost\n`, 'redis.ConnectionError', 'lost')).toBe(false);
  });
});

describe('a py-spy dump', () => {
  const dump = (main) => `Process 41: python sync.py
Python v3.11.7 (/usr/bin/python3.11)

Thread 42 (idle): "Thread-1"
    wait (threading.py:331)
    work (sync.py:2)
Thread 41 (idle): "MainThread"
${main.map((frame) => `    ${frame}\n`).join('')}`;

  it("is a hang, at the main thread's stack", () => {
    const trace = traceIn(
      dump([
        'SocketIO.readinto (socket.py:706)',
        '    Locals:',
        'send (requests/adapters.py:486)',
        'main (shop/sync.py:9)',
      ]),
    );
    expect([trace.type, namesIn(trace), owners(trace)]).toEqual([
      'faultcase.Hang',
      ['main', 'send', 'readinto'],
      ['app', 'requests', 'runtime'],
    ]);
  });

  it("is at another thread's where the main one is in none of the customer's code", () => {
    expect(namesIn(traceIn(dump(['_shutdown (threading.py:1590)'])))).toEqual(['work', 'wait']);
  });
});

it.each([
  ['    raise ReadTimeout(e, request=request)\nReadTimeout: timed out', 'ReadTimeout'],
  ['requests.exceptions.ReadTimeout: timed out', 'requests.exceptions.ReadTimeout'],
  ['botocore.errorfactory.NoSuchKey: An error occurred (NoSuchKey)', 'botocore.errorfactory.NoSuchKey'],
  ['github.GithubException.UnknownObjectException: 404', 'github.GithubException.UnknownObjectException'],
  ['File "/srv/app/job.py", line 3, in go\n    raise Late()\nshop.Late: by an hour', 'shop.Late'],
])('the last lines of a traceback are read: %j', (log, type) => {
  const [{ trace, language }] = failuresIn(`${log}\n`);
  expect([trace.type, language.id]).toEqual([type, 'python']);
});

it('a failure that is read from pieces of these layouts starts on one of their lines', () => {
  const pieces = [
    ...[
      'E   Traceback (most recent call last)\n',
      'Cell In[1], line 2\n',
      'File /a/b.py:3, in c.d(e)\n',
      '----> 1 x\n',
    ],
    ...['Thread 1 (idle): "MainThread"\n', '    f (a/b.py:1)\n', 'ValueError: x\n', '\n', '    '],
  ];
  return holds(soup(...pieces), (text) => {
    for (const { trace } of failuresIn(text)) {
      expect(trace.line).toBeLessThanOrEqual(text.split('\n').length);
      expect(trace.frames.filter(({ path }) => path === '')).toEqual([]);
    }
  });
});
