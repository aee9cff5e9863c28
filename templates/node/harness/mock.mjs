// The mock server: HTTP and HTTPS on loopback, scripted by the fixture, with a journal of every request.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { renderResponse } from './response.mjs';
import { createRouter, nearestRoute } from './routes.mjs';

const REQUEST_BUDGET = 2000;
const UNSCRIPTED_REPEATS = 5;
const BODY_BYTES_KEPT = 64 * 1024;

/** Resolves to `{ ports, hosts, journal, gaveUp }`. `gaveUp` resolves, with a reason, if the client will not stop. */
export async function startMock(routes, tlsFolder) {
  const journal = [];
  const route = createRouter(routes);
  const connections = new Map();
  let giveUp;
  const gaveUp = new Promise((resolve) => {
    giveUp = resolve;
  });

  function record(request, chosen) {
    const reply = chosen && routes[chosen.route].script[chosen.reply];
    const entry = {
      ...request,
      url: request.url.href,
      ...(chosen ?? { route: null, reply: null, source: 'unscripted', nearest_route: nearestRoute(routes, request) }),
      status: reply?.steps.find((step) => step.respond)?.respond.status ?? null,
      fault: reply?.fault ?? null,
    };
    if (journal.length >= REQUEST_BUDGET) giveUp(`the program made more than ${REQUEST_BUDGET} requests`);
    else journal.push(entry);
    if (
      !reply &&
      journal.filter(({ url, route }) => url === entry.url && route === null).length >= UNSCRIPTED_REPEATS
    ) {
      giveUp(`the program keeps asking for ${entry.method} ${entry.url}, which no route matches`);
    }
    return reply?.steps ?? [{ respond: { status: 501, json: { error: `faultcase: no route for ${entry.url}` } } }];
  }

  async function answer(request) {
    const { method, headers, socket } = request;
    const origin = `${socket.encrypted ? 'https' : 'http'}://${headers.host ?? 'unknown'}`;
    const url = new URL(request.url.startsWith('/') ? origin + request.url : request.url);
    const write = (bytes) => new Promise((done) => socket.write(bytes, done));
    if (/^100-continue$/i.test(headers.expect)) await write('HTTP/1.1 100 Continue\r\n\r\n');
    const asked = { method, url, headers, body: await readBody(request) };
    for (const step of record(asked, route(asked))) {
      if (step.respond) {
        const { bytes, staysOpen } = renderResponse(step.respond, request);
        await write(bytes);
        if (!staysOpen) socket.end();
      } else if (step.bytes !== undefined) await write(Buffer.from(step.bytes, 'base64'));
      else if (step.wait !== undefined) await sleep(step.wait);
      else if (step.close) socket.end();
      else if (step.reset) reset(connections.get(`${socket.localPort} ${socket.remotePort}`));
    }
  }

  // Whatever a client sends, and however it hangs up, the mock goes on.
  const turns = new WeakMap();
  const serve = (request) => {
    const { socket } = request;
    // Requests that were sent without waiting are answered in order.
    const turn = Promise.resolve(turns.get(socket)).then(() => answer(request));
    turns.set(
      socket,
      turn.catch(() => socket.destroy()),
    );
  };
  const [cert, key] = ['server.pem', 'server-key.pem'].map((name) => readFileSync(join(tlsFolder, name)));
  const certificate = new X509Certificate(cert);
  const SNICallback = (host, done) => {
    // The client is about to reject our certificate, so this is all that we will see of its request.
    if (/^[\w.-]+$/.test(host) && !certificate.checkHost(host)) {
      record({
        method: 'CONNECT',
        url: new URL(`https://${host.replace(/^[\d.]+$/, 'unknown')}`),
        headers: {},
        body: '',
      });
    }
    done(null);
  };
  const servers = [http.createServer(serve), https.createServer({ cert, key, SNICallback }, serve)];
  for (const server of servers) {
    // Only the fixture closes connections.
    Object.assign(server, { keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0 });
    server.on('checkContinue', serve).on('connection', (socket) => {
      const ports = `${socket.localPort} ${socket.remotePort}`;
      connections.set(
        ports,
        socket.once('close', () => connections.delete(ports)),
      );
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  }
  const [plain, secure] = servers.map((server) => server.address().port);
  return { ports: { plain, secure }, hosts: routes.flatMap(({ match }) => match.host ?? []), journal, gaveUp };
}

async function readBody(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    if (size < BODY_BYTES_KEPT) chunks.push(chunk);
    size += chunk.length;
  }
  return Buffer.concat(chunks).subarray(0, BODY_BYTES_KEPT).toString();
}

/** Takes the TCP socket, because a TLS socket cannot send a reset. */
function reset(socket) {
  if (socket?.resetAndDestroy) socket.resetAndDestroy();
  else socket?.destroy();
}
