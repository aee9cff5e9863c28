import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { sha256 } from '../../src/bundle/tree.ts';

export function layerOf(files) {
  const tar = pack();
  const folders = Object.keys(files).flatMap((name) =>
    [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index)),
  );
  for (const name of new Set(folders)) tar.entry({ name, type: 'directory', mode: 0o1777 });
  for (const [name, content] of Object.entries(files)) tar.entry({ name, mode: 0o755 }, content);
  tar.finalize();
  return buffer(tar);
}

/** Gives an engine an image of these files, as an air-gapped site would. */
export async function loadImage(docker, tag, architecture, files) {
  const layer = await layerOf({ 'tmp/.keep': '', ...files });
  const config = {
    architecture,
    os: 'linux',
    config: {},
    history: [{ created: '2026-01-01T00:00:00Z' }],
    rootfs: { type: 'layers', diff_ids: [`sha256:${sha256(layer)}`] },
  };
  const archive = await layerOf({
    'layer.tar': layer,
    'config.json': JSON.stringify(config),
    'manifest.json': JSON.stringify([{ Config: 'config.json', RepoTags: tag && [tag], Layers: ['layer.tar'] }]),
  });
  await buffer(await docker.loadImage(archive));
}
