// The mock server: HTTP and HTTPS on loopback, scripted by the fixture, with a journal of every request.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createGate, isCertificateFault } from './connections.mjs';
import { createJournal } from './journal.mjs';
import { createRouter } from './routes.mjs';
import { playSteps, statusOf } from './steps.mjs';
import { Traffic } from './traffic.mjs';

const BODY_BYTES_KEPT = 64 * 1024;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1?\]|0\.0\.0\.0)(:\d+)?$/i;

/** Resolves to `{ ports, hosts, gated, journal, traffic, gaveUp }`. The preload asks the gate about `gated` hosts. */
export async function startMock({ routes, connections = [] }, tlsFolder, mostTries) {
  const journal = createJournal(mostTries);
  const traffic = new Traffic();
  const router = createRouter(routes);
  const tcpSockets = new Map();
  const portsOf = (socket) => `${socket.localPort} ${socket.remotePort}`;

  async function answer(request, reused) {
    const { method, headers, socket } = request;
    const origin = `${socket.encrypted ? 'https' : 'http'}://${headers.host ?? 'unknown'}`;
    const url = new URL(request.url.startsWith('/') ? origin + request.url : request.url);
    const tcp = tcpSockets.get(portsOf(socket));
    traffic.moved();
    if (/^100-continue$/i.test(headers.expect)) socket.write('HTTP/1.1 100 Continue\r\n\r\n');
    const asked = { method, url, headers, body: await readBody(request, traffic), reused };
    const chosen = router.choose(asked);
    const { steps, fault = null, usable } = chosen ? routes[chosen.route].script[chosen.reply] : noRoute(url);
    const outcome = chosen ? { ...chosen, status: statusOf(steps), fault } : { nearest_route: router.nearest(asked) };
    const entry = journal.add(asked, { ...outcome, connections: tcpSockets.size });
    if ((await playSteps(steps, request, { tcp, traffic })) && usable) entry.taken = true;
  }

  const turns = new WeakMap();
  function serve(request) {
    const { socket } = request;
    const previous = turns.get(socket);
    // Requests that were sent without waiting are answered in order.
    const turn = Promise.resolve(previous).then(() => answer(request, previous !== undefined));
    // Whatever a client sends, and however it hangs up, the mock goes on.
    turns.set(
      socket,
      turn.catch(() => socket.destroy()),
    );
  }

  function open(server) {
    // Only the fixture closes connections.
    Object.assign(server, { keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0 });
    server.on('checkContinue', serve).on('connection', (socket) => {
      const ports = portsOf(socket);
      tcpSockets.set(ports, socket.setNoDelay());
      socket.once('close', () => tcpSockets.delete(ports));
    });
    return listen(server);
  }

  const pem = (name) => readFileSync(join(tlsFolder, `${name}.pem`));
  const [cert, key] = [pem('server'), pem('server-key')];
  const certificate = new X509Certificate(cert);
  function SNICallback(host, done) {
    // The client is about to reject our certificate, so this is all that we will see of its request.
    if (/^[\w.-]+$/.test(host) && !certificate.checkHost(host)) {
      const asked = { method: 'CONNECT', url: new URL(`https://${host.replace(/^[\d.]+$/, 'unknown')}`), headers: {} };
      journal.add(asked, { nearest_route: router.nearest({ ...asked, body: '' }) });
    }
    done(null);
  }

  const gate = createGate(connections);
  function admit(origin) {
    const url = new URL(origin);
    const rule = gate(url);
    traffic.moved();
    if (rule) journal.add({ method: 'CONNECT', url }, { source: rule.source.kind, fault: rule.fault });
    return rule?.fault ?? '';
  }

  const ports = {
    plain: await open(http.createServer(serve)),
    secure: await open(https.createServer({ cert, key, SNICallback }, serve)),
    gate: await listen(net.createServer((socket) => answerLine(socket, admit))),
  };
  for (const fault of new Set(connections.map((rule) => rule.fault).filter(isCertificateFault))) {
    ports[fault] = await open(https.createServer({ cert: pem(fault), key }, serve));
  }
  // These reach the program in a variable, which holds little. Any host but loopback is mocked without being named.
  const gated = [...new Set(connections.map(({ host }) => host.toLowerCase()))];
  const named = new Set([...routes.flatMap(({ match }) => match.host ?? []), ...gated]);
  const hosts = [...named].filter((host) => LOOPBACK.test(host));
  return { ports, hosts, gated, journal: journal.entries, traffic, gaveUp: journal.gaveUp };
}

function noRoute(url) {
  return { steps: [{ respond: { status: 501, json: { error: `faultcase: no route for ${url.href}` } } }] };
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server.address().port;
}

function answerLine(socket, reply) {
  createInterface({ input: socket.on('error', () => {}) })
    .on('error', () => {})
    .once('line', (line) => {
      try {
        socket.write(`${reply(line)}\n`);
      } catch {
        socket.destroy();
      }
    });
}

async function readBody(request, traffic) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    if (size < BODY_BYTES_KEPT) chunks.push(chunk);
    size += chunk.length;
    traffic.moved();
  }
  return Buffer.concat(chunks).subarray(0, BODY_BYTES_KEPT).toString();
}
