import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { sha256 } from '../../src/bundle/tree.ts';
import { folder, write } from './files.js';
import { layerOf } from './images.js';
import { programs } from './own-engine.js';

export const LOGIN = { username: 'support', password: 'fake-password' };
const HTPASSWD = 'support:$2b$04$fakefakefakefakefakefeWy833cpKzOU8vi8376c.T2N.bda3yIO\n';
const MEDIA = 'application/vnd.oci.image';

/** Debian's registry, on the loopback that `beside` leads to. A locked one serves only `LOGIN`. */
export async function startRegistry(beside, { locked = false } = {}) {
  const state = folder({ htpasswd: HTPASSWD });
  const settings = {
    version: 0.1,
    http: { addr: '127.0.0.1:0' },
    storage: { filesystem: { rootdirectory: state } },
    ...(locked && { auth: { htpasswd: { realm: 'tests', path: `${state}/htpasswd` } } }),
  };
  write(state, { 'settings.yml': JSON.stringify(settings) });
  const [program, ...args] = [...beside, 'docker-registry', 'serve', `${state}/settings.yml`];
  const child = execa(program, args, { reject: false });
  const host = await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      const address = /listening on ([\d.:]+)/.exec(text)?.[1];
      if (address) resolve(address);
    });
    child.then(({ stderr }) => reject(new Error(stderr)));
  });
  return {
    host,
    publish: (name, architectures) => publish(state, host, name, architectures),
    close: () => child.kill(),
  };
}

/**
 * A new image for each architecture, under one index and the tag 1. All hold this machine's shell, so that they run with
 * no emulator, and say in /architecture what they are labelled as.
 */
async function publish(state, host, name, architectures) {
  const store = (kind, content) => {
    const hash = sha256(content);
    const link = /manifest|index/.test(kind) ? '_manifests/revisions' : '_layers';
    write(`${state}/docker/registry/v2`, {
      [`blobs/sha256/${hash.slice(0, 2)}/${hash}/data`]: content,
      [`repositories/${name}/${link}/sha256/${hash}/link`]: `sha256:${hash}`,
    });
    return { mediaType: `${MEDIA}.${kind}`, digest: `sha256:${hash}`, size: Buffer.byteLength(content) };
  };
  const storeList = (kind, fields) =>
    store(kind, JSON.stringify({ schemaVersion: 2, mediaType: `${MEDIA}.${kind}`, ...fields }));
  const created = new Date().toISOString();
  const manifests = [];
  for (const architecture of architectures) {
    const files = {
      ...(await programs('sh', 'true', 'chown')),
      architecture: `${architecture}\n`,
      'tmp/new': randomUUID(),
    };
    const layer = await layerOf(files);
    const platform = { os: 'linux', architecture };
    const rootfs = { type: 'layers', diff_ids: [`sha256:${sha256(layer)}`] };
    const config = store(
      'config.v1+json',
      JSON.stringify({ ...platform, config: {}, rootfs, created, history: [{ created }] }),
    );
    const layers = [store('layer.v1.tar+gzip', gzipSync(layer, { level: 1 }))];
    manifests.push({ ...storeList('manifest.v1+json', { config, layers }), platform });
  }
  const { digest } = storeList('index.v1+json', { manifests });
  write(`${state}/docker/registry/v2/repositories/${name}/_manifests/tags/1`, { 'current/link': digest });
  return { tag: `${host}/${name}:1`, pinned: `${host}/${name}:1@${digest}`, digest, manifests };
}
