import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { findEndpoints } from '../../src/runner/docker/endpoint.ts';
import { connectEngine } from '../../src/runner/docker/engine.ts';
import { agentFor } from '../../src/runner/docker/transport.ts';
import { folder } from './files.js';

const KINDS = {
  version: /^GET \/version/,
  info: /^GET \/info/,
  'look up': /^GET \/distribution/,
  ping: /^GET \/_ping/,
  'list containers': /^GET \/containers\/json/,
  'list images': /^GET \/images\/json/,
  'inspect image': /^GET \/images\/.*\/json/,
  pull: /^POST \/images\/create/,
  build: /^POST \/build/,
  tag: /^POST \/images\/.*\/tag/,
  'remove image': /^DELETE \/images/,
  create: /^POST \/containers\/create/,
  events: /^GET \/events/,
  attach: /^POST .*\/attach/,
  start: /^POST .*\/start/,
  wait: /^POST .*\/wait/,
  kill: /^POST .*\/kill/,
  inspect: /^GET \/containers\/.*\/json/,
  read: /^GET .*\/archive/,
  write: /^PUT .*\/archive/,
  remove: /^DELETE \/containers/,
};

let found;

/** The tests' real engine: its address, and a client of the test's own. */
export function realEngine() {
  found ??= connectEngine().then((engine) => {
    const endpoint = findEndpoints(process.env).find(({ url }) => engine.description.endsWith(url));
    return { endpoint, docker: engine.docker };
  });
  return found;
}

/**
 * A proxy in front of an engine. `intercept` sees each call, `{ kind, nth, url, response, forward, answer }`, and
 * must forward it, answer it or leave it hanging.
 */
export async function startProxy(intercept = (call) => call.forward(), endpoint = undefined) {
  const agent = agentFor(endpoint ?? (await realEngine()).endpoint);
  const calls = [];
  const server = createServer((request, response) => {
    const { method, url, headers } = request;
    const line = `${method} ${url.replace(/^\/v[\d.]+/, '')}`;
    const kind = Object.keys(KINDS).find((each) => KINDS[each].test(line)) ?? line;
    const relay = (reply) => {
      // As the engine sends a container's output: it ends when the connection does.
      response.useChunkedEncodingByDefault = kind !== 'attach';
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on('error', () => response.destroy()).pipe(response);
    };
    const call = {
      kind,
      url,
      response,
      nth: calls.filter((each) => each.kind === kind).length + 1,
      forward(onReply = relay, path = url) {
        const upstream = send({ agent, method, path, headers }, (reply) => onReply(reply, relay));
        upstream.on('error', () => response.destroy());
        // The engine may answer and hang up between a body's last byte and a separate end, which breaks the pipe.
        if (headers['content-length'])
          buffer(request).then(
            (body) => upstream.end(body),
            () => upstream.destroy(),
          );
        else request.pipe(upstream);
        response.on('close', () => upstream.destroy());
      },
      answer(status, body = '') {
        const text = typeof body === 'string' ? body : JSON.stringify(body);
        // An answer in the middle of an upload could be lost to a broken pipe.
        request.resume().on('end', () => response.writeHead(status).end(text));
      },
    };
    calls.push(call);
    intercept(call);
  });
  const socket = join(folder(), 'engine.sock');
  await once(server.listen(socket), 'listening');
  const names = () => calls.flatMap(({ url }) => /\/create\?name=([\w-]+)/.exec(url)?.[1] ?? []);
  return {
    socket,
    calls,
    env: { DOCKER_HOST: `unix://${socket}` },
    count: (kind) => calls.filter((call) => call.kind === kind).length,
    /** The containers that were made through it. */
    names,
    /** Those of them that the real engine still has. */
    async leftovers() {
      const all = await (await realEngine()).docker.listContainers({ all: true });
      return all.filter(({ Names }) => names().includes(Names[0]?.slice(1)));
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Lends `work` a proxy, and afterwards removes any container that was left behind it. */
export async function withProxy(intercept, work) {
  const proxy = await startProxy(intercept);
  try {
    return await work(proxy);
  } finally {
    proxy.close();
    const { docker } = await realEngine();
    await Promise.allSettled(proxy.names().map((name) => docker.getContainer(name).remove({ force: true })));
  }
}

/** Gives `fault` the calls of one kind, or only the first of them, and forwards the rest. */
export function at(kind, fault, { once = false } = {}) {
  return (call) => (call.kind === kind && (!once || call.nth === 1) ? fault(call) : call.forward());
}

/** Forwards a call, and holds the engine's reply back until `act` has finished. */
export function afterwards(act) {
  return (call) => call.forward((reply, relay) => Promise.resolve(act(call)).then(() => relay(reply)));
}
