import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { findChain, parseConfig } from '../../src/bundle/archive/proof.ts';
import { readTar } from '../../src/bundle/archive/read.ts';
import { sha256 } from '../../src/bundle/tree.ts';
import { registryManifests, repositoryUrl } from '../../src/runner/docker/registry.ts';
import { HUB } from '../../src/runner/docker/repository.ts';
import { readSaved } from '../../src/runner/docker/save.ts';
import { folder } from '../support/files.js';
import { imageOf, tarOf } from './support.js';

const image = imageOf('layer');

it.each([
  ['node:20', `https://${HUB}/v2/library/node`],
  ['docker.io/node:20', `https://${HUB}/v2/library/node`],
  ['team/node', `https://${HUB}/v2/team/node`],
  ['images.example:8443/a/b:1', 'https://images.example:8443/v2/a/b'],
  ['localhost:5000/a', 'http://localhost:5000/v2/a'],
])('%s is at %s', (name, url) => {
  expect(repositoryUrl(`${name}@sha256:${'0'.repeat(64)}`)).toBe(url);
});

it.each([
  ['a token for guests', (manifest) => manifest, true],
  ['other bytes than the digest names', (manifest) => `${manifest}\n`, false],
  ['an error', () => undefined, false],
])('a registry that answers with %s', async (_, answer, proves) => {
  const server = createServer(({ url, headers }, response) => {
    if (url === '/token?service=s&scope=repository%3Abase%3Apull') return response.end('{"token": "fake"}');
    const challenge = `Bearer realm="http://${headers.host}/token",service="s",scope="repository:base:pull"`;
    if (headers.authorization !== 'Bearer fake')
      return response.writeHead(401, { 'www-authenticate': challenge }).end();
    const body = answer(image.manifests.find((each) => url === `/v2/base/manifests/sha256:${sha256(each)}`));
    response.writeHead(body ? 200 : 500).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const reference = `127.0.0.1:${server.address().port}/${image.entry.reference}`;
  const chain = await findChain(reference, parseConfig(Buffer.from(image.config)), registryManifests(reference));
  expect(chain?.map(String)).toEqual(proves ? image.manifests : undefined);
});

it('takes the same files out of each layout that an engine saves', async () => {
  const digests = [`sha256:${sha256('layer')}`, `sha256:${sha256('layer')}`];
  const { config } = imageOf('layer', 'amd64', { rootfs: { type: 'layers', diff_ids: digests } });
  const listing = (...images) => [
    'manifest.json',
    JSON.stringify(images.map(([Config, ...Layers]) => ({ Config, Layers }))),
  ];
  const classic = [
    ['1/layer.tar', 'layer'],
    ['2/layer.tar', undefined, { type: 'symlink', linkname: '../1/layer.tar' }],
    ['c.json', config],
    listing(['c.json', '1/layer.tar', '2/layer.tar']),
  ];
  const containerd = [
    ['blobs/arm', imageOf('other', 'arm64').config],
    ['blobs/config', config],
    ['blobs/layer', gzipSync('layer')],
    listing(['blobs/arm', 'blobs/absent'], ['blobs/config', 'blobs/layer', 'blobs/layer']),
  ];
  for (const layout of [classic, containerd]) {
    const saved = await readTar(Readable.from([await tarOf(layout)]), folder(), { skipLinks: true });
    const { files } = await readSaved(saved, { RootFS: { Layers: digests } });
    expect(files.map((file) => file.sha256)).toEqual([config, 'layer', 'layer'].map(sha256));
  }
});
