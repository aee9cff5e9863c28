import { createWriteStream } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type Docker from 'dockerode';
import { z } from 'zod';
import { type CarriedImage, MOST_JSON_BYTES } from '../../bundle/archive/images.ts';
import { findChain, type ImageConfig, type ManifestSource, parseConfig } from '../../bundle/archive/proof.ts';
import { headOf, isGzip, readTar } from '../../bundle/archive/read.ts';
import { fileAt, fileOf, readBytes, readText, streamOf, type Tree, type TreeFile } from '../../bundle/tree.ts';
import { ContentError, infrastructureError } from '../../core/errors.ts';
import { tryParseJson } from '../../core/json.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { connectEngine, type Engine } from './engine.ts';
import { TRANSFER_MS } from './images.ts';
import { loginFor } from './login.ts';
import { ensureImage } from './platforms.ts';
import { registryManifests } from './registry.ts';

const savedSchema = z.array(z.object({ Config: z.string(), Layers: z.array(z.string()) }));

/** Takes a pinned image out of the engine, in a form that is the same whichever engine it was. `scratch` holds it. */
export async function saveImage(reference: string, scratch: string, options: ExecutionOptions): Promise<CarriedImage> {
  const engine = await connectEngine(options.signal);
  try {
    const { image } = await ensureImage(engine, reference, options);
    step(options, `Saving ${reference.split('@')[0]}`);
    const folder = await mkdtemp(join(scratch, 'image-'));
    const save = async (signal: AbortSignal): Promise<Tree> =>
      readTar(await engine.docker.getImage(image.Id).get(), folder, { skipLinks: true, signal });
    const saved = await engine.call(`saving ${reference}`, save, { signal: options.signal, deadlineMs: TRANSFER_MS });
    const { config, bytes, files } = await readSaved(saved, image, options.signal);
    const manifests = ((await prove(engine, reference, config, saved, options)) ?? []).map((each) => fileOf(each));
    return {
      entry: {
        reference,
        config: config.sha256,
        layers: config.layers,
        manifests: manifests.map((each) => each.sha256),
      },
      config: bytes,
      platform: config.platform,
      proven: manifests.length > 0,
      files: async () => new Map([...files, ...manifests].map((file) => [file.sha256, file])),
    };
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw infrastructureError(`What Docker saved of ${reference} cannot be used: ${error.message}.`);
  } finally {
    engine.close();
  }
}

/** The config and the uncompressed layers, out of any of the layouts that `docker save` has had. */
export async function readSaved(
  saved: Tree,
  image: Pick<Docker.ImageInspectInfo, 'RootFS'>,
  signal?: AbortSignal,
): Promise<{ config: ImageConfig; bytes: Buffer; files: TreeFile[] }> {
  const wanted = (image.RootFS.Layers ?? []).map((digest) => digest.replace('sha256:', ''));
  // The containerd store saves every platform that it has.
  for (const { Config, Layers } of tryParseJson(await readText(saved, 'manifest.json'), savedSchema) ?? []) {
    const bytes = await readBytes(saved, Config);
    const config = parseConfig(bytes);
    if (!config || config.layers.join() !== wanted.join()) continue;
    const files = [saved.get(Config) as TreeFile];
    for (const [at, hash] of wanted.entries()) {
      const layer =
        [...files, ...saved.values()].find((file) => file.sha256 === hash) ??
        (await gunzipped(saved.get(Layers[at] ?? ''), signal));
      if (layer?.sha256 !== hash) throw new ContentError(`layer ${hash} is missing, or is neither plain nor gzipped`);
      files.push(layer);
    }
    return { config, bytes, files };
  }
  throw new ContentError('it does not hold the image');
}

async function gunzipped(file: TreeFile | undefined, signal?: AbortSignal): Promise<TreeFile | undefined> {
  if (typeof file?.content !== 'string' || !isGzip(await headOf(file.content))) return undefined;
  const path = `${file.content}.tar`;
  await pipeline(streamOf(file), createGunzip(), createWriteStream(path), { signal });
  return fileAt(path);
}

/** The containerd store keeps an image's manifests. The classic one does not, so then only the registry has them. */
async function prove(
  engine: Engine,
  reference: string,
  config: ImageConfig,
  saved: Tree,
  options: ExecutionOptions,
): Promise<Buffer[] | undefined> {
  let registry: ManifestSource | undefined;
  return findChain(reference, config, async (hash) => {
    const path = [...saved].find(([, file]) => file.sha256 === hash && file.size <= MOST_JSON_BYTES)?.[0];
    if (path !== undefined) return readBytes(saved, path);
    if (options.offline) return undefined;
    registry ??= registryManifests(reference, await loginFor(engine, reference, options), options.signal);
    return registry(hash);
  });
}
