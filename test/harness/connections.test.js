// A connection that the fixture fails must give each client the error that the network gives it.
import { constants } from 'node:os';
import { describe, expect, it } from 'vitest';
import { CERTIFICATE_FAULTS } from '../../src/bundle/fixture.ts';
import { needing } from '../support/runners.js';
import { HOST, inBothLanguages, OK, ORDERS, play, replying, SOURCE } from './programs.js';

const FAULTS = ['dns_not_found', 'dns_try_again', 'refused', 'connect_timeout', 'connect_stall', ...CERTIFICATE_FAULTS];
const STALLS = FAULTS.indexOf('connect_stall');
const failing = (fault, more) => ({ host: HOST, fault, source: SOURCE, ...more });
const EACH_ONCE = { routes: replying(OK), connections: FAULTS.map((fault) => failing(fault, { times: 1 })) };

function expectEachInJournal({ requests }) {
  const failed = { method: 'CONNECT', url: `https://${HOST}/`, route: null, status: null, source: 'observed' };
  expect(requests).toMatchObject([...FAULTS.map((fault) => ({ ...failed, fault })), { url: ORDERS, status: 200 }]);
}

describe.concurrent('Node clients', () => {
  it.each([
    ['fetch', `fetch('${ORDERS}', { signal }).then((response) => response.text(), (error) => error.cause ?? error)`],
    [
      'node:https',
      `new Promise((done) => https.get('${ORDERS}', { signal }, (response) => response.setEncoding('utf8').on('data', done)).on('error', done))`,
    ],
  ])('%s meets every fault, and then the server', async (_, call) => {
    const code = `import https from 'node:https';
      for (let turn = 0; turn <= ${FAULTS.length}; turn++) {
        const signal = turn === ${STALLS} ? AbortSignal.timeout(500) : undefined;
        const result = await ${call};
        console.log(JSON.stringify(result.message ? { ...result, cert: undefined, message: result.message } : result));
      }
      // An aborted fetch goes on connecting.
      process.exit();`;
    const { stdout, stderr, report } = await play('node', code, { fixture: EACH_ONCE });
    const lookup = (code, errno) => ({
      message: `getaddrinfo ${code} ${HOST}`,
      code,
      errno,
      syscall: 'getaddrinfo',
      hostname: HOST,
    });
    const connect = (code, errno) => ({
      message: `connect ${code} 203.0.113.1:443`,
      code,
      errno,
      syscall: 'connect',
      port: 443,
    });
    expect(stdout.split('\n').map(JSON.parse), stderr).toMatchObject([
      lookup('ENOTFOUND', -3008),
      lookup('EAI_AGAIN', -3001),
      connect('ECONNREFUSED', -constants.errno.ECONNREFUSED),
      connect('ETIMEDOUT', -constants.errno.ETIMEDOUT),
      { message: expect.stringContaining('aborted') },
      { code: 'CERT_HAS_EXPIRED', message: 'certificate has expired' },
      { code: 'ERR_TLS_CERT_ALTNAME_INVALID', host: HOST },
      {
        code: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE',
        message: expect.stringMatching(/^unable to verify the first certificate/),
      },
      { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' },
      'ok',
    ]);
    expectEachInJournal(report);
  });
});

needing('debian', 'Python clients', () => {
  const aiohttp = `import aiohttp, asyncio
async def load(timeout):
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(sock_connect=timeout)) as http:
        return await (await http.get(URL)).text()
get = lambda timeout: asyncio.run(load(timeout))`;
  const blocking = [
    /ConnectionRefusedError: \[Errno 111\] Connection refused/,
    /TimeoutError: \[Errno 110\] Connection timed out/,
  ];
  it.concurrent.each([
    [
      'urllib',
      'from urllib.request import urlopen\nget = lambda timeout: urlopen(URL, timeout=timeout).read().decode()',
      blocking,
      /^URLError: <urlopen error timed out>/,
    ],
    [
      'requests',
      'import requests\nget = lambda timeout: requests.get(URL, timeout=timeout).text',
      blocking,
      /^ConnectTimeout: /,
    ],
    [
      'httpx',
      'import httpx\nget = lambda timeout: httpx.get(URL, timeout=timeout).text',
      blocking,
      /^ConnectTimeout: timed out/,
    ],
    [
      'aiohttp',
      aiohttp,
      [/\[Errno 111\] Connect call failed \('[\d.]+', 443\)/, /\[Errno 110\] Connect call failed/],
      /^ServerTimeoutError: Connection timeout/,
    ],
  ])('%s meets every fault, and then the server', async (_, client, connectErrors, stall) => {
    const code = `URL = "${ORDERS}"\n${client}
def chain(error):
    return [f"{type(error).__name__}: {error}", *chain(error.__cause__ or error.__context__)] if error else []
for turn in range(${FAULTS.length + 1}):
    try:
        print(get(0.3 if turn == ${STALLS} else None))
    except Exception as error:
        print(*chain(error))`;
    const { stdout, stderr, report } = await play('python', code, { fixture: EACH_ONCE, withClients: true });
    const expected = [
      /gaierror: \[Errno -2\] Name or service not known/,
      /gaierror: \[Errno -3\] Temporary failure in name resolution/,
      ...connectErrors,
      stall,
      /certificate verify failed: certificate has expired/,
      /Hostname mismatch|doesn't match/,
      /certificate verify failed: unable to get local issuer certificate/,
      /certificate verify failed: self.signed certificate/,
      /^ok$/,
    ];
    expect(stdout.split('\n'), stderr).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
    expectEachInJournal(report);
  });
});

inBothLanguages((play) => {
  const asking = (...urls) => ({
    node: `for (const url of ${JSON.stringify(urls)}) await fetch(url).then(() => console.log('ok'), console.error);`,
    python: `import logging, urllib.request\nfor url in ${JSON.stringify(urls)}:\n    try: print(urllib.request.urlopen(url).read().decode())\n    except OSError: logging.exception("failed")`,
  });
  const routes = replying({ steps: [{ respond: { status: 200, text: 'ok', headers: { connection: 'close' } } }] });
  const outcomes = ({ requests }) => requests.map(({ url, fault }) => (fault ? url : 'ok'));

  it('fails `times` connections after the first `after`, and passes a program that then recovers', async () => {
    const connections = [failing('refused', { after: 1, times: 6 })];
    const { exit, report, stderr } = await play(asking(...Array(8).fill(ORDERS)), { fixture: { routes, connections } });
    expect([exit, outcomes(report)], stderr).toEqual([0, ['ok', ...Array(6).fill(`https://${HOST}/`), 'ok']]);
  });

  it('fails only the host and port that it names, and another host does not make up for it', async () => {
    const connections = [failing('refused', { host: 'localhost:8123' }), failing('expired_certificate')];
    const { exit, report } = await play(asking('http://localhost:8123/a', `http://${HOST}/`, `https://${HOST}:8443/`), {
      fixture: { routes, connections },
    });
    expect([exit, outcomes(report)]).toEqual([1, ['http://localhost:8123/', 'ok', 'ok']]);
  });

  it('counts a usable fault that was taken as a request that succeeded', async () => {
    const slow = { fault: 'delay', usable: true, steps: [{ wait: 20 }, ...OK.steps] };
    const scenario = { reference: { prints: [], sends: { 'GET /orders': 1 }, writes: {} } };
    expect(await play(asking(ORDERS), { fixture: { routes: replying(slow) }, scenario })).toMatchObject({
      exit: 0,
      report: { requests: [{ fault: 'delay', taken: true }] },
    });
  });
});
