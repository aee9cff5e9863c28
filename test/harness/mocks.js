// Drives the mock of each language by itself, over raw sockets.
import net from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import tls from 'node:tls';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, inject, onTestFinished } from 'vitest';
import { issueCertificates } from '../../src/bundle/certificates.ts';
import { writeTree } from '../../src/bundle/disk.ts';
import { fixtureSchema } from '../../src/bundle/fixture.ts';
import { folder, PROJECT, read } from '../support/files.js';
import { needing } from '../support/runners.js';

export const HOST = 'api.shop.example';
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
      mock ??= await startMock({ routes: JSON.parse(line) }, process.argv[1]);
      mock.gaveUp.then((reason) => { gaveUp = reason; });
      console.log(JSON.stringify({ ports: mock.ports, waiting: mock.traffic.resumesBefore(Infinity), journal: mock.journal, gaveUp }));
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
      '    mock = mock or Mock(dict(routes=json.loads(line)), pathlib.Path(sys.argv[1]))',
      '    waiting = mock.traffic.resumes_before(float("inf"))',
      '    ports = dict(plain=mock.ports["healthy"], secure=mock.ports["healthy"])',
      '    print(json.dumps(dict(ports=ports, waiting=waiting, journal=mock.journal.entries, gaveUp=mock.journal.gave_up)), flush=True)',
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

/** The same tests for the mock of every language. */
export function onBothMocks(tests) {
  describe('the Node mock', () => tests((routes) => startMock('node', routes)));
  needing('python', 'the Python mock', () => tests((routes) => startMock('python', routes)));
}

export function request(line, headers = {}, body = '') {
  const fields = Object.entries({ Host: HOST, Connection: 'close', ...headers }).map((field) => field.join(': '));
  return [`${line} HTTP/1.1`, ...fields, '', body].join('\r\n');
}

export const KEEP_ALIVE = { Connection: 'keep-alive' };
export const route = (match, ...script) => ({ match, script, source: { kind: 'observed', evidence: [] } });
export const steps = (...list) => [route({}, { steps: list })];
export const says = (text) => ({ steps: [{ respond: { status: 200, text } }] });
export const fails = (text) => ({ fault: 'http_503', steps: [{ respond: { status: 503, text } }] });
export const bytes = (text) => ({ bytes: { text } });
export const head = (status, ...fields) => [`HTTP/1.1 ${status}`, ...fields, '', ''].join('\r\n');
