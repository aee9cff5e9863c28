import { expect, it } from 'vitest';
import * as nodeTest from '../../src/ecosystem/node/test-file.ts';
import * as pythonTest from '../../src/ecosystem/python/test-file.ts';
import { inBothLanguages, OK, ORDERS, replying } from './programs.js';

inBothLanguages((play) => {
  it('freezes the date in every form, while timers run and certificates hold', async () => {
    const programs = {
      node: `import assert from 'node:assert';
        import { statSync } from 'node:fs';
        await new Promise((done) => setTimeout(done, 20));
        await fetch('${ORDERS}');
        class Later extends Date {}
        assert(statSync('.').mtime instanceof Date && new Date().constructor === Date && new Date(5).getTime() === 5);
        for (const time of [Date.now(), new Date(), new Later(), Date.parse(Date())]) console.log(time / 1000);`,
      python: `import calendar, datetime as d, time, urllib.request
time.sleep(0.02)
urllib.request.urlopen("${ORDERS}")
class Clock:
    read = time.time
assert repr(d.datetime.now(d.timezone.utc)).startswith("datetime.datetime(1960, ") and time.gmtime(5).tm_sec == 5
assert str(d.date.today()) == time.strftime("%Y-%m-%d") == "1960-01-01" and time.time_ns() == time.time() * 1e9
for each in Clock().read(), d.datetime.now().timestamp(), d.datetime.utcnow().timestamp(), calendar.timegm(time.gmtime()):
    print(int(each))`,
    };
    const clock = { start: '1960-01-01T02:01:00.0+02:00', skew: -60, frozen: true };
    const { stdout, stderr } = await play(programs, { fixture: { routes: replying(OK) }, scenario: { clock } });
    expect(stdout.split('\n').map(Number), stderr).toEqual(Array(4).fill(Date.UTC(1960, 0) / 1000));
  });

  it('skews a clock that runs', async () => {
    const programs = {
      node: 'console.log(Date.now());\nsetTimeout(() => console.log(Date.now()), 20);',
      python: 'import time\nprint(time.time() * 1000)\ntime.sleep(0.02)\nprint(time.time() * 1000)',
    };
    const before = Date.now();
    const { stdout } = await play(programs, { scenario: { clock: { skew: -86_400, frozen: false } } });
    const times = [before, ...stdout.split('\n').map((time) => Number(time) + 86_400_000), Date.now()];
    expect([...new Set(times)].sort((a, b) => a - b)).toEqual(times);
  });

  it('repeats random numbers for one seed, and leaves secure ones alone', async () => {
    const programs = {
      node: "import { randomUUID } from 'node:crypto';\nconsole.log(Math.random(), Math.random(), randomUUID());",
      python: 'import random, uuid\nprint(random.random(), random.random(), uuid.uuid4())',
    };
    const runs = await Promise.all([0, 0, 1].map((seed) => play(programs, { scenario: { seed } })));
    const [first, again, other] = runs.map(({ stdout }) => stdout.split(' '));
    expect(again.slice(0, 2)).toEqual(first.slice(0, 2));
    expect(new Set([...first, ...other, again[2]]).size).toBe(7);
  });
});

it.each([
  ['Node', nodeTest],
  ['Python', pythonTest],
])('a %s test that sets them is still only data', (_, { renderTest, isDeclarative }) => {
  const scenario = { entry: 'app/main', env: {}, clock: { skew: -1.5, frozen: true }, seed: 0, stallSeconds: 2 };
  expect(isDeclarative(renderTest(scenario))).toBe(true);
});
