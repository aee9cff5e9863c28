// HTTP/1: reads the requests on a connection, and plays the reply to each.
import { createRequire } from 'node:module';
import { playSteps, statusOf } from './steps.mjs';

const BODY_BYTES_KEPT = 64 * 1024;
const STAND_IN_METHODS = ['PUT', 'POST', 'PATCH', 'REPORT', 'OPTIONS', 'PROPFIND', 'PROPPATCH', 'MKCALENDAR'];
// `import` would load all of its parts, and with them a whole client.
const http = createRequire(import.meta.url)('node:http');

/** Returns a function that serves a connection. `upgrade` takes over one that asks for a WebSocket. */
export function createHttp({ ask, traffic }, upgrade) {
  const lines = new WeakMap();

  async function answer(request, line) {
    const { method, headers, socket } = request;
    const url = urlOfRequest(request, socket.encrypted ? 'https' : 'http');
    traffic.moved();
    if (/^100-continue$/i.test(headers.expect)) socket.write('HTTP/1.1 100 Continue\r\n\r\n');
    const asked = { method, url, headers, body: await readBody(request, traffic), reused: line.entry !== undefined };
    const { entry, reply } = ask(asked, line);
    if (reply) entry.status = statusOf(reply.steps);
    line.isReplying = true;
    const stayed = await playSteps(reply?.steps ?? noRoute(url), request, { tcp: line.tcp, traffic });
    line.isReplying = false;
    if (stayed && reply?.usable) entry.taken = true;
  }

  function serve(request) {
    const line = lines.get(request.socket);
    request.method = line.oddMethod ?? request.method;
    line.oddMethod = undefined;
    // Requests that were sent without waiting are answered in order.
    const turn = Promise.resolve(line.turn).then(() => answer(request, line));
    // Whatever a client sends, and however it hangs up, the mock goes on.
    line.turn = turn.catch(() => request.socket.destroy());
  }

  const server = http.createServer(serve).on('checkContinue', serve);
  // Only the fixture closes connections.
  Object.assign(server, { keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0 });
  if (upgrade) server.on('upgrade', (request, socket) => upgrade(request, socket, lines.get(socket)));
  return (socket, line) => {
    lines.set(socket, line);
    server.emit('connection', socket);
    socket.prependListener('data', (bytes) => hideOddMethod(bytes, line)).resume();
  };
}

/** Node's parser turns down a method that it does not know, such as Vault's LIST. It is shown one of the same length. */
function hideOddMethod(bytes, line) {
  const [, method] = /^([A-Z]+) \/\S* HTTP\/1\.[01]\r\n/.exec(bytes.toString('latin1', 0, 8192)) ?? [];
  const standIn =
    method && !http.METHODS.includes(method) && STAND_IN_METHODS.find(({ length }) => length === method.length);
  if (!standIn) return;
  bytes.write(standIn);
  line.oddMethod = method;
}

export function urlOfRequest({ url, headers }, scheme) {
  return new URL(url.startsWith('/') ? `${scheme}://${headers.host ?? 'unknown'}${url}` : url);
}

export function noRoute(url) {
  return [{ respond: { status: 501, json: { error: `faultcase: no route for ${url.href}` } } }];
}

export async function readBody(request, traffic) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    if (size < BODY_BYTES_KEPT) chunks.push(chunk);
    size += chunk.length;
    traffic.moved();
  }
  return Buffer.concat(chunks).subarray(0, BODY_BYTES_KEPT).toString();
}
