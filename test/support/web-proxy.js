import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { issueCertificates } from '../../src/bundle/certificates.ts';
import { readText } from '../../src/bundle/tree.ts';
import { file } from './files.js';

/**
 * A server for `host`, a name that resolves nowhere, and a proxy with a password that leads there. `env` makes a process
 * use the one and trust the other.
 */
export async function behindProxy(host, serve) {
  const tls = await issueCertificates([host]);
  const [ca, cert, key] = await Promise.all(['ca', 'server', 'server-key'].map((name) => readText(tls, `${name}.pem`)));
  const server = createTlsServer({ cert, key }, serve);
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url, headers }, socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('user:fake@password')}`)
      return socket.end('HTTP/1.1 407 No\r\n\r\n');
    tunnels.push(url);
    const onward = connect(server.address().port, '127.0.0.1');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    for (const each of [socket, onward]) each.on('error', () => {});
    socket.pipe(onward).pipe(socket);
  });
  for (const each of [server, proxy]) {
    await once(each.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => each.close());
  }
  const HTTPS_PROXY = `user:fake%40password@127.0.0.1:${proxy.address().port}`;
  const unset = { https_proxy: undefined, no_proxy: undefined, NO_PROXY: undefined };
  return {
    tunnels,
    port: server.address().port,
    env: { ...unset, HTTPS_PROXY, NODE_EXTRA_CA_CERTS: file('ca.pem', ca) },
  };
}
