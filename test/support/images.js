import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { sha256 } from '../../src/bundle/tree.ts';

function tarOf(files) {
  const tar = pack();
  for (const [name, content] of Object.entries(files)) {
    if (name.endsWith('/')) tar.entry({ name, type: 'directory', mode: 0o1777 });
    else tar.entry({ name, mode: 0o755 }, content);
  }
  tar.finalize();
  return buffer(tar);
}

/** Gives an engine an image of these files, as an air-gapped site would. */
export async function loadImage(docker, tag, architecture, files) {
  const layer = await tarOf({ 'tmp/': '', ...files });
  const config = {
    architecture,
    os: 'linux',
    config: {},
    rootfs: { type: 'layers', diff_ids: [`sha256:${sha256(layer)}`] },
  };
  const archive = await tarOf({
    'layer.tar': layer,
    'config.json': JSON.stringify(config),
    'manifest.json': JSON.stringify([{ Config: 'config.json', RepoTags: [tag], Layers: ['layer.tar'] }]),
  });
  await buffer(await docker.loadImage(archive));
}
