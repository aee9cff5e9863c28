import { describe, expect, it } from 'vitest';
import { needing } from '../support/runners.js';
import { HOST, inBothLanguages, OK, ORDERS, play as playIn, replying, SOURCE } from './programs.js';

const STALL = { stallSeconds: 0.5 };
const NEVER = { fault: 'stall', steps: [{ wait: 86_400_000 }] };
const HEAD_ONLY = { fault: 'cut', steps: [{ bytes: { text: 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n' } }] };
const hang = (headline, ...lines) => ({
  exception_type: 'faultcase.Hang',
  message: [headline, 'last output:', ...lines].join('\n'),
});
const WAITING = hang(`no progress; waiting for GET ${ORDERS}`);
const LOAD = ['app/main', 'load'];
const loading = {
  node: `async function load() {\n  console.log(await (await fetch('${ORDERS}')).text());\n}\nawait load();`,
  python: `from urllib.request import urlopen\ndef load():\n    print(urlopen("${ORDERS}").read().decode())\nload()`,
};

inBothLanguages((play) => {
  it.each([
    ['before the head', NEVER],
    ['within the body', HEAD_ONLY],
  ])('names the request and its call site, for a reply that stalls %s', async (_, reply) => {
    const { exit, failure } = await play(loading, { fixture: { routes: replying(reply) }, scenario: STALL });
    expect([exit, failure]).toMatchObject([1, WAITING]);
    expect(failure.frames.at(-1)).toEqual(LOAD);
  });

  it('gives the stack of a busy loop, and the last five distinct lines, less one that is being repeated', async () => {
    const programs = {
      node: "for (const line of 'abcdefcf') console.log(line, 1);\nprocess.stdout.write('e');\nfunction load() {\n  for (;;);\n}\nload();",
      python: 'for line in "abcdefcf": print(line, 1)\nprint(end="e")\ndef load():\n    while True: pass\nload()',
    };
    const { failure } = await play(programs, { scenario: STALL });
    expect(failure).toMatchObject(hang('no progress', ...[...'bdecf'].map((line) => `${line} 1`)));
    expect(failure.frames.at(-1)).toEqual(LOAD);
  });

  it('sees through heartbeats, and leaves one line of them', async () => {
    const programs = {
      node: `setInterval(() => console.log(new Date().toISOString(), 'alive'), 50);
        (function tick() { setTimeout(tick, 60 + Math.random() * 10); })();
        setTimeout(() => {}, 86_400_000);
        clearTimeout(setTimeout(() => {}, 100_000));
        setInterval(() => {}, 100_000).unref();
        ${loading.node}`,
      python: `import datetime, threading, time
def beat():
    while not threading.Event().wait(0.05):
        print(datetime.datetime.now().isoformat(), "alive")
        time.sleep(0.01)
threading.Thread(target=beat).start()
threading.Timer(86400, print).start()
${loading.python}`,
    };
    // With only the deadline to stop it, it would print thousands.
    const { failure, stdout } = await play(programs, { fixture: { routes: replying(NEVER) }, scenario: STALL });
    expect(failure.message.replace(/\S+ alive/, 'alive')).toBe(`${WAITING.message}\nalive`);
    expect([failure.frames.at(-1), stdout.split('\n').length < 1000]).toEqual([LOAD, true]);
  });

  it('takes a line that the scenario calls a heartbeat for no progress, whatever else is in it', async () => {
    const programs = {
      node: "let beats = 0;\nsetInterval(() => (++beats > 400 ? process.exit() : console.log('alive', beats)), 50);",
      python: 'import time\nfor beats in range(400):\n    print("alive", beats)\n    time.sleep(0.05)',
    };
    const { failure } = await play(programs, { scenario: { ...STALL, heartbeats: ['alive'] } });
    expect(failure.exception_type).toBe('faultcase.Hang');
  });

  it('waits for a backoff, a timeout of its own and a slow reply', async () => {
    const programs = {
      node: `import { setTimeout as sleep } from 'node:timers/promises';
        await fetch('${ORDERS}', { signal: AbortSignal.timeout(1000) }).catch(() => sleep(1000));
        ${loading.node}`,
      python: `import time, urllib.request
class Client:
    sleep = time.sleep
try: urllib.request.urlopen("${ORDERS}", timeout=1)
except OSError: Client().sleep(1)
${loading.python}`,
    };
    const routes = replying(NEVER, { steps: [{ wait: 1000 }, ...OK.steps] });
    expect(await play(programs, { fixture: { routes }, scenario: STALL })).toMatchObject({ exit: 0, stdout: 'ok' });
  });

  it('says the same at the deadline', async () => {
    const { failure } = await play(loading, {
      fixture: { connections: [{ host: HOST, fault: 'connect_stall', source: SOURCE }] },
      env: { FAULTCASE_DEADLINE_SECONDS: '6' },
    });
    expect(failure.message).toMatch(/^no progress; waiting for (GET|CONNECT) https:\/\/api\.shop\.example\//);
    expect(failure.frames.at(-1)).toEqual(LOAD);
  });
});

describe.concurrent('in Node', () => {
  const pooled = `import https from 'node:https';
    const agent = new https.Agent({ keepAlive: true, maxSockets: 1 });
    const load = (url) => new Promise((done) => https.get(url, { agent }, done));
    await load('https://${HOST}/first');
    await load('${ORDERS}');`;

  it('finds a request that is queued on an exhausted pool', async () => {
    const { failure, report } = await playIn('node', pooled, { fixture: { routes: replying(OK) }, scenario: STALL });
    expect([failure, report.requests.length]).toMatchObject([WAITING, 1]);
    expect(failure.frames).toContainEqual(LOAD);
  });

  it('waits for a timeout that fetch keeps in a list of its own', async () => {
    const code = `await fetch('${ORDERS}').then((response) => response.text());
      const Agent = globalThis[Symbol.for('undici.globalDispatcher.1')].constructor;
      await fetch('${ORDERS}', { dispatcher: new Agent({ headersTimeout: 2000 }) });`;
    const { failure } = await playIn('node', code, { fixture: { routes: replying(OK, NEVER) }, scenario: STALL });
    expect(failure.causes).toMatchObject([{ exception_type: 'HeadersTimeoutError' }]);
  });

  it.each([
    ['an await that nothing can settle is a hang', 'await new Promise(() => {});', 'faultcase.Hang'],
    ['an exit code of 13 that the program chose is not', 'process.exitCode = 13;', 'faultcase.Exit'],
  ])('%s', async (_, code, type) => {
    expect((await playIn('node', code)).failure.exception_type).toBe(type);
  });
});

needing('debian', 'in Python', () => {
  it.concurrent.each([
    [
      'thread',
      `from concurrent.futures import ThreadPoolExecutor\n${loading.python.replace(/load\(\)$/, 'ThreadPoolExecutor().submit(load).result()')}`,
    ],
    [
      'task',
      `import aiohttp, asyncio
async def beat():
    while True: await asyncio.sleep(0.05)
async def load():
    await asyncio.sleep(1)
    async with aiohttp.ClientSession() as http: await http.get("${ORDERS}")
async def main(): await asyncio.gather(beat(), load())
asyncio.run(main())`,
    ],
  ])('gives the stack of the %s that is blocked', async (_, code) => {
    const options = { fixture: { routes: replying(NEVER) }, scenario: STALL, withClients: true };
    const { failure } = await playIn('python', code, options);
    expect(failure).toMatchObject(WAITING);
    expect(failure.frames).toContainEqual(LOAD);
  });
});
