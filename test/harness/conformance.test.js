// One suite for the mocks of every language: the same fixture and requests must give the same bytes and journal.
import { once } from 'node:events';
import { STATUS_CODES } from 'node:http';
import net from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import tls from 'node:tls';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, inject, it, onTestFinished } from 'vitest';
import { issueCertificates } from '../../src/bundle/certificates.ts';
import { writeTree } from '../../src/bundle/disk.ts';
import { fixtureSchema } from '../../src/bundle/fixture.ts';
import { folder, PROJECT, read } from '../support/files.js';
import { needing } from '../support/runners.js';

const HOST = 'api.shop.example';
const TLS = folder();
beforeAll(async () => writeTree(await issueCertificates([HOST]), TLS));

// Each reads routes from its first line of input, prints its ports, then answers every line with its state.
const DRIVERS = {
  node: () => [
    process.execPath,
    '--input-type=module',
    '-e',
    `import { createInterface } from 'node:readline';
    import { startMock } from ${JSON.stringify(pathToFileURL(join(PROJECT, 'templates/node/harness/mock.mjs')))};
    let mock, gaveUp = null;
    for await (const line of createInterface({ input: process.stdin })) {
      mock ??= await startMock(JSON.parse(line), process.argv[1]);
      mock.gaveUp.then((reason) => { gaveUp = reason; });
      console.log(JSON.stringify({ ports: mock.ports, journal: mock.journal, gaveUp }));
    }
    process.exit();`,
    TLS,
  ],
  python: () => [
    inject('python').executable,
    '-IB',
    '-c',
    [
      'import json, pathlib, sys',
      'sys.path.append(sys.argv[2])',
      'from harness.mock import Mock',
      'mock = None',
      'for line in sys.stdin.buffer:',
      '    mock = mock or Mock(json.loads(line), pathlib.Path(sys.argv[1]))',
      '    ports = dict(plain=mock.port, secure=mock.port)',
      '    print(json.dumps(dict(ports=ports, journal=mock.journal, gaveUp=mock.gave_up)), flush=True)',
    ].join('\n'),
    TLS,
    join(PROJECT, 'templates/python'),
  ],
};

async function startMock(language, routes) {
  fixtureSchema.parse({ format_version: 1, routes });
  const [program, ...args] = DRIVERS[language]();
  const child = execa(program, args, { reject: false, stderr: 'inherit' });
  onTestFinished(() => child.stdin.end() && child);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const state = async (line = '') => {
    child.stdin.write(`${line}\n`);
    return JSON.parse((await lines.next()).value);
  };
  const { ports } = await state(JSON.stringify(routes));
  const connect = (secure, servername = HOST) =>
    secure
      ? tls.connect({ host: '127.0.0.1', port: ports.secure, servername, ca: read(TLS, 'ca.pem') })
      : net.connect(ports.plain, '127.0.0.1');
  /** Resolves to all that arrives, and how the connection ends. */
  const send = (text, secure = false, servername = HOST) =>
    new Promise((resolve) => {
      let received = '';
      const socket = connect(secure, servername).setEncoding('latin1');
      socket.on('data', (chunk) => {
        received += chunk;
      });
      socket.on('end', () => resolve({ received, ending: 'closed' }));
      socket.on('error', ({ code }) => resolve({ received, ending: code }));
      socket.write(text, 'latin1');
    });
  const bodies = async (...lines) => {
    const answers = [];
    for (const line of lines) answers.push((await send(request(line))).received.split('\r\n\r\n')[1]);
    return answers;
  };
  return { state, connect, send, bodies, journal: async () => (await state()).journal };
}

function request(line, headers = {}, body = '') {
  const fields = Object.entries({ Host: HOST, Connection: 'close', ...headers }).map((field) => field.join(': '));
  return [`${line} HTTP/1.1`, ...fields, '', body].join('\r\n');
}

const KEEP_ALIVE = { Connection: 'keep-alive' };
const route = (match, ...script) => ({ match, script, source: { kind: 'observed', evidence: [] } });
const steps = (...list) => [route({}, { steps: list })];
const says = (text) => ({ steps: [{ respond: { status: 200, text } }] });
const fails = (text) => ({ fault: 'http_503', steps: [{ respond: { status: 503, text } }] });
const bytes = (text) => ({ bytes: Buffer.from(text).toString('base64') });
const head = (status, ...fields) => [`HTTP/1.1 ${status}`, ...fields, '', ''].join('\r\n');

function conformance(language) {
  const start = (routes) => startMock(language, routes);

  it.each([
    [
      'JSON',
      { status: 200, json: { a: [1, 0.5, 1e-7, 1e21, 0.00001, null], é: '"\n' } },
      `${head('200 OK', 'content-type: application/json', 'Connection: close', 'Content-Length: 49')}{"a":[1,0.5,1e-7,1e+21,0.00001,null],"Ã©":"\\"\\n"}`,
    ],
    [
      'repeated and replaced headers',
      { status: 429, json: null, headers: { 'Set-Cookie': ['a=1', 'b=2'], 'Content-Type': 'text/x' } },
      `${head('429 Too Many Requests', 'Content-Type: text/x', 'Set-Cookie: a=1', 'Set-Cookie: b=2', 'Connection: close', 'Content-Length: 4')}null`,
    ],
    [
      'binary data',
      { status: 299, base64: 'AP8=' },
      `${head('299 unknown', 'Connection: close', 'Content-Length: 2')}\x00\xff`,
    ],
    [
      'a reason of its own',
      { status: 429, reason: 'SLOW DOWN' },
      head('429 SLOW DOWN', 'Connection: close', 'Content-Length: 0'),
    ],
    ['no body for 204', { status: 204, text: 'lost' }, head('204 No Content', 'Connection: close')],
    [
      'a length that lies',
      { status: 200, text: 'ab', headers: { 'content-length': '9' } },
      `${head('200 OK', 'content-length: 9', 'Connection: close')}ab`,
    ],
    [
      'chunks',
      { status: 200, text: 'ab', headers: { 'transfer-encoding': 'chunked' } },
      `${head('200 OK', 'transfer-encoding: chunked', 'Connection: close')}2\r\nab\r\n0\r\n\r\n`,
    ],
  ])('responds with %s', async (_, respond, received) => {
    const mock = await start(steps({ respond }));
    expect(await mock.send(request('GET /'))).toEqual({ received, ending: 'closed' });
  });

  it('answers the next request on a connection whose last reply was raw bytes', async () => {
    const raw = `${head('502 Bad Gateway', 'Content-Length: 1')}x`;
    const mock = await start([route({}, { steps: [{ wait: 20 }, bytes(raw)] }, says('ok'))]);
    const { received } = await mock.send(request('GET /', KEEP_ALIVE) + request('GET /'));
    expect(received).toBe(`${raw}${head('200 OK', 'Connection: close', 'Content-Length: 2')}ok`);
  });

  it('gives every status the same reason, since clients quote it', async () => {
    const statuses = Object.keys(STATUS_CODES).filter((status) => status >= 200);
    const script = statuses.map((status) => ({ steps: [{ respond: { status: Number(status) } }] }));
    const mock = await start([route({}, ...script)]);
    const { received } = await mock.send(request('GET /', KEEP_ALIVE).repeat(statuses.length - 1) + request('GET /'));
    expect(received.match(/(?<=HTTP\/1\.1 ).*/g)).toEqual(
      statuses.map((status) => `${status} ${STATUS_CODES[status]}`),
    );
  });

  describe.each([
    ['http', false],
    ['https', true],
  ])('over %s', (scheme, secure) => {
    it('writes bytes, waits and closes', async () => {
      const mock = await start(steps(bytes('HTTP/1.1 200 OK\r\n'), { wait: 150 }, bytes('cut'), { close: true }));
      const started = performance.now();
      expect(await mock.send(request('GET /', KEEP_ALIVE), secure)).toEqual({
        received: 'HTTP/1.1 200 OK\r\ncut',
        ending: 'closed',
      });
      expect(performance.now() - started).toBeGreaterThan(140);
      expect(await mock.journal()).toMatchObject([{ url: `${scheme}://${HOST}/`, status: null }]);
    });

    it('resets, and goes on serving', async () => {
      const mock = await start([route({}, { fault: 'reset', steps: [{ reset: true }] }, says('back'))]);
      expect(await mock.send(request('GET /'), secure)).toEqual({ received: '', ending: 'ECONNRESET' });
      expect((await mock.send(request('GET /'), secure)).received).toMatch(/back$/);
    });

    it('keeps a connection open until a step closes it', async () => {
      const mock = await start([route({}, says('one'), { steps: [...says('two').steps, { close: true }] })]);
      const kept = head('200 OK', 'Connection: keep-alive', 'Content-Length: 3');
      expect(await mock.send(request('GET /', KEEP_ALIVE).repeat(2), secure)).toEqual({
        received: `${kept}one${kept}two`,
        ending: 'closed',
      });
    });
  });

  it('answers one client while another waits, hangs up or sends nonsense', async () => {
    const mock = await start([route({ path: '/slow' }, { steps: [{ wait: 60_000 }] }), route({}, says('quick'))]);
    const slow = mock.connect();
    await once(slow, 'connect');
    slow.write(request('GET /slow'));
    await mock.send('\x00\x01 nonsense\r\n\r\n');
    expect(await mock.bodies('GET /')).toEqual(['quick']);
    slow.resetAndDestroy();
    expect(await mock.bodies('GET /', 'HEAD /')).toEqual(['quick', '']);
  });

  it('routes by host, method, path and query, in order', async () => {
    const mock = await start([
      route({ host: 'other.example' }, says('host')),
      route({ method: 'post' }, says('method')),
      route({ path: '/a', query: { tag: ['x y', ''], page: '2' } }, says('query')),
      route({ path: '/a/*/c d' }, says('star')),
      route({ host: HOST.toUpperCase() }, says('rest')),
    ]);
    const asked = {
      'POST /a': 'method',
      'GET /a?page=2&more=1&tag=x+y&tag=': 'query',
      'GET /a?page=2&tag=&tag=x+y': 'rest',
      'GET /a/7/c%20d': 'star',
      'GET /z/../a/7/./c%20d': 'star',
      'GET /a//c%20d': 'rest',
      'GET /a/7/8/c%20d': 'rest',
      'GET http://OTHER.example:80/a': 'host',
    };
    expect(await mock.bodies(...Object.keys(asked))).toEqual(Object.values(asked));
  });

  it('repeats the last healthy reply after a script, else lets a later route answer, else goes on failing', async () => {
    const mock = await start([
      route({ path: '/a' }, says('1'), says('2'), fails('3')),
      route({ path: '/b' }, fails('4')),
      route({ path: '/b' }, says('5')),
      route({ path: '/c' }, fails('6'), fails('7')),
    ]);
    expect((await mock.bodies(...[...'aaaabbbccc'].map((path) => `GET /${path}`))).join('')).toBe('1232455677');
    const sources = (await mock.journal()).map(({ route, reply, source }) => `${route}${reply}${source[0]}`);
    expect(sources.join(' ')).toBe('00o 01o 02o 01i 10o 20o 20i 30o 31o 31i');
  });

  it('journals each request with its headers and body', async () => {
    const mock = await start([route({ method: 'PUT' }, fails('no'))]);
    await mock.send(
      request(
        'PUT /a"b?q=1',
        { 'Transfer-Encoding': 'chunked', 'X-A': '1', 'x-a': '2' },
        '2\r\nÃ©\r\n1\r\n!\r\n0\r\n\r\n',
      ),
      true,
    );
    const { received } = await mock.send(
      request('PUT /', { 'Content-Length': 70_000, Expect: '100-continue' }, 'x'.repeat(70_000)),
    );
    expect(received).toMatch(/^HTTP\/1.1 100 Continue\r\n\r\nHTTP\/1.1 503/);
    const [first, second] = await mock.journal();
    expect(first).toEqual({
      method: 'PUT',
      url: `https://${HOST}/a%22b?q=1`,
      headers: { host: HOST, connection: 'close', 'transfer-encoding': 'chunked', 'x-a': '1, 2' },
      body: 'é!',
      route: 0,
      reply: 0,
      source: 'observed',
      status: 503,
      fault: 'http_503',
    });
    expect(second.body).toHaveLength(64 * 1024);
  });

  it('answers an unscripted request with 501, names the nearest route, and gives up on the fifth', async () => {
    const mock = await start([
      route({ host: HOST, method: 'GET', path: '/users' }, says('')),
      route({ host: HOST, method: 'GET', path: '/orders', query: { state: 'on hold' } }, says('')),
      route({ host: HOST, method: 'GET', path: '/other', query: { a: '1' } }, says('')),
    ]);
    const [body] = await mock.bodies(...Array(4).fill('POST /orders'));
    expect(JSON.parse(body)).toEqual({ error: `faultcase: no route for http://${HOST}/orders` });
    const { journal, gaveUp } = await mock.state();
    expect(gaveUp).toBeNull();
    expect(journal[0]).toMatchObject({ route: null, reply: null, source: 'unscripted', status: null, fault: null });
    expect(journal[0].nearest_route).toBe(`GET ${HOST}/orders?state=on+hold, which differs in method and query`);
    expect((await mock.send(request('POST /orders'))).received).toMatch(/^HTTP\/1.1 501 Not Implemented/);
    expect((await mock.state()).gaveUp).toBe(
      `the program keeps asking for POST http://${HOST}/orders, which no route matches`,
    );
  });

  it('gives up past its budget of requests', async () => {
    const mock = await start([route({}, says(''))]);
    await mock.send(request('GET /', KEEP_ALIVE).repeat(2000) + request('GET /'));
    const { journal, gaveUp } = await mock.state();
    expect([journal.length, gaveUp]).toEqual([2000, 'the program made more than 2000 requests']);
  });

  it('journals a host that its certificate does not cover', async () => {
    const mock = await start([]);
    expect((await mock.send(request('GET /'), true, 'shop.example')).ending).toBe('ERR_TLS_CERT_ALTNAME_INVALID');
    expect(await mock.journal()).toEqual([
      {
        method: 'CONNECT',
        url: 'https://shop.example/',
        headers: {},
        body: '',
        route: null,
        reply: null,
        source: 'unscripted',
        status: null,
        fault: null,
      },
    ]);
  });
}

describe('the Node mock', () => conformance('node'));
needing('python', 'the Python mock', () => conformance('python'));
