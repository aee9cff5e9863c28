import { once } from 'node:events';
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { createServer } from 'node:tls';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { issueCertificates } from '../../src/bundle/certificates.ts';
import { readText, sha256 } from '../../src/bundle/tree.ts';
import { findEndpoints } from '../../src/runner/docker/endpoint.ts';
import { connectEngine } from '../../src/runner/docker/engine.ts';
import { NO_ENGINE, verify } from '../support/cli.js';
import { at, startProxy, withProxy } from '../support/engine-proxy.js';
import { folder, read } from '../support/files.js';
import { verifyUnprivileged } from '../support/processes.js';
import { needing } from '../support/runners.js';
import { ABSENT_BASE, nodeBundle, ONE_RUN, shellBundle } from '../support/tiny-bundles.js';

const UNSET = Object.fromEntries(
  ['HOST', 'CONTEXT', 'TLS', 'TLS_VERIFY', 'CERT_PATH'].map((name) => [`DOCKER_${name}`, '']),
);

/** The docker CLI's folder, with one context. */
function configWith(name, Host, files = {}) {
  return folder({
    'config.json': { currentContext: name },
    [`contexts/meta/${sha256(name)}/meta.json`]: { Name: name, Endpoints: { docker: { Host } } },
    ...Object.fromEntries(
      Object.entries(files).map(([file, text]) => [`contexts/tls/${sha256(name)}/docker/${file}`, text]),
    ),
  });
}

describe('where the engine is looked for', () => {
  const urls = (env, platform = 'linux') => findEndpoints({ HOME: folder(), ...env }, platform).map(({ url }) => url);

  it('is DOCKER_HOST, else DOCKER_CONTEXT, else the current context, and then nowhere else', () => {
    const DOCKER_CONFIG = configWith('work', 'ssh://builder.invalid');
    expect(urls({ DOCKER_CONFIG, DOCKER_HOST: 'engine.invalid:2375' })).toEqual(['tcp://engine.invalid:2375']);
    expect(urls({ DOCKER_CONFIG })).toEqual(['ssh://builder.invalid']);
    expect(urls({ DOCKER_CONFIG, DOCKER_CONTEXT: 'default' })[0]).toBe('unix:///var/run/docker.sock');
    expect(() => urls({ DOCKER_CONFIG, DOCKER_CONTEXT: 'gone' })).toThrow('The Docker context "gone" does not exist.');
    expect(() => urls({ DOCKER_CONFIG: folder({ 'config.json': '{' }) })).toThrow(/config.json cannot be read/);
    expect(urls({}, 'win32')[0]).toBe('npipe:////./pipe/docker_engine');
  });

  it('is named when nothing is there, and the verifier does not fall back', async () => {
    const { exit, json } = await verify([await nodeBundle('host')], { env: NO_ENGINE });
    expect([exit, json.result, json.reason]).toEqual([
      2,
      'INFRA_ERROR',
      'No Docker engine answered: no socket at /nonexistent/docker.sock.',
    ]);
  });
});

needing('docker', 'an engine', () => {
  let proxy;
  let bundle;
  beforeAll(async () => {
    [proxy, bundle] = [await startProxy(), await shellBundle()];
    return () => proxy.close();
  });
  const verifyWith = (env) => verify([bundle, ...ONE_RUN], { env: { ...UNSET, ...env } });

  it.each([
    ['rootless Docker', 'run/docker.sock'],
    ['Colima', '.colima/default/docker.sock'],
    ['Docker Desktop', '.docker/run/docker.sock'],
    ['Podman', 'run/podman/podman.sock'],
  ])('is found where %s puts its socket', async (_, path) => {
    const HOME = folder();
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    symlinkSync(proxy.socket, join(HOME, path));
    // The machine's own sockets are left out.
    const places = findEndpoints({ HOME, XDG_RUNTIME_DIR: join(HOME, 'run') }, 'linux').filter(({ url }) =>
      url.includes(HOME),
    );
    const engine = await connectEngine(undefined, places);
    engine.close();
    expect(engine.description).toContain(join(HOME, path));
  });

  it('is found through a context, whatever stale variables say', async () => {
    const before = proxy.count('start');
    const { exit } = await verifyWith({
      DOCKER_CONFIG: configWith('colima', proxy.env.DOCKER_HOST),
      DOCKER_CERT_PATH: '/nonexistent',
    });
    expect([exit, proxy.count('start')]).toEqual([0, before + 1]);
  });

  it('is exit 2, with the way out, when its socket is closed to the user', () =>
    withProxy(undefined, async ({ socket, env }) => {
      chmodSync(socket, 0);
      const { exit, json } = await verifyUnprivileged([bundle], { env });
      expect([exit, json.reason, json.error.hint]).toEqual([
        2,
        expect.stringContaining('permission denied'),
        expect.stringContaining('docker group'),
      ]);
    }));

  it.each([
    [{ ApiVersion: '1.40', MinAPIVersion: '1.12' }, '/v1.40/'],
    [{ ApiVersion: '1.52', MinAPIVersion: '1.44' }, '/v1.44/'],
    [{ ApiVersion: '1.60', MinAPIVersion: '1.50' }, '/v1.50/'],
  ])('that speaks %o is asked in %s', async (range, prefix) => {
    const announce = (call) =>
      call.forward(async (reply) => call.response.end(JSON.stringify({ ...(await json(reply)), ...range })));
    await withProxy(at('version', announce), async ({ env, calls }) => {
      await verify([await shellBundle({ base: ABSENT_BASE }), '--offline'], { env });
      expect(new Set(calls.slice(1).map(({ url }) => url.slice(0, prefix.length)))).toEqual(new Set([prefix]));
    });
  });

  describe('over TLS', () => {
    const issue = async () => {
      const tree = await issueCertificates(['127.0.0.1']);
      const [ca, cert, key] = await Promise.all(
        ['ca.pem', 'server.pem', 'server-key.pem'].map((name) => readText(tree, name)),
      );
      return { ca, cert, key };
    };
    async function listen() {
      const [own, client] = [await issue(), await issue()];
      const presented = new Set();
      const server = createServer({ ...own, requestCert: true, rejectUnauthorized: false }, (socket) => {
        presented.add(socket.getPeerX509Certificate()?.toString());
        const engine = connect(proxy.socket).on('error', () => socket.destroy());
        socket
          .on('error', () => engine.destroy())
          .pipe(engine)
          .pipe(socket);
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => server.close());
      const files = { 'ca.pem': own.ca, 'cert.pem': client.cert, 'key.pem': client.key };
      return { url: `tcp://127.0.0.1:${server.address().port}`, files, presented, otherAuthority: client.ca };
    }
    const variables = (url, files) => ({ DOCKER_HOST: url, DOCKER_TLS_VERIFY: '1', DOCKER_CERT_PATH: folder(files) });

    it("is shown the user's certificate, from variables or from a context", async () => {
      const { url, files, presented } = await listen();
      expect(await verifyWith(variables(url, files))).toMatchObject({ exit: 0 });
      expect(await verifyWith({ DOCKER_CONFIG: configWith('remote', url, files) })).toMatchObject({ exit: 0 });
      expect([...presented]).toEqual([files['cert.pem']]);
    });

    it('needs only the authority, and is exit 2 with the wrong one', async () => {
      const { url, files, otherAuthority } = await listen();
      expect(await verifyWith(variables(url, { 'ca.pem': files['ca.pem'] }))).toMatchObject({ exit: 0 });
      const { exit, json } = await verifyWith(variables(url, { ...files, 'ca.pem': otherAuthority }));
      expect([exit, json.reason]).toEqual([2, expect.stringContaining('certificate')]);
    });
  });

  describe('over ssh', () => {
    function withSsh(script) {
      const bin = folder({ ssh: `#!/bin/sh\necho "$@" >>"$0.log"\n${script}\n` });
      chmodSync(join(bin, 'ssh'), 0o755);
      return { bin, env: { PATH: bin + delimiter + process.env.PATH, DOCKER_HOST: 'ssh://me@builder.invalid:2222' } };
    }

    it("is reached through the user's ssh", async () => {
      const dial = `process.stdin.pipe(require("net").connect("${proxy.socket}").on("close", () => process.stdin.destroy())).pipe(process.stdout)`;
      const { bin, env } = withSsh(`exec '${process.execPath}' -e '${dial}'`);
      expect(await verifyWith(env)).toMatchObject({ exit: 0 });
      expect(new Set(read(bin, 'ssh.log').trim().split('\n'))).toEqual(
        new Set(['-l me -p 2222 -T -- builder.invalid docker system dial-stdio']),
      );
    });

    it('is exit 2, with what ssh said, when ssh fails', async () => {
      const { exit, json } = await verifyWith(withSsh('echo "Permission denied (publickey)." >&2; exit 255').env);
      expect([exit, json.reason]).toEqual([2, expect.stringContaining('Permission denied (publickey)')]);
    });
  });
});
