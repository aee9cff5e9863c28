import type Docker from 'dockerode';
import { loadManifest, localTag } from '../../bundle/archive/format.ts';
import { type CarriedImage, carriedImage } from '../../bundle/archive/images.ts';
import { tarOf } from '../../bundle/archive/write.ts';
import { fileOf, type TreeFile } from '../../bundle/tree.ts';
import { infrastructureError, isInfrastructure, unlessInfrastructure } from '../../core/errors.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { samePlatform } from '../platform.ts';
import type { Engine } from './engine.ts';
import { inspectImage, TRANSFER_MS } from './images.ts';
import { ensureImage, type Present } from './platforms.ts';
import { readProgress } from './progress.ts';

export interface Obtained extends Present {
  /** Where it came out of an archive. The engine then does not know it by its pinned name. */
  carried?: CarriedImage;
}

/** The ids of what this process has loaded. A tag is never believed, since anyone can put it on any image. */
const loaded = new Map<string, Promise<string>>();

/** The engine's own copy of a pinned image; else the one that came with the bundle; else a pull. */
export async function obtainImage(engine: Engine, reference: string, options: ExecutionOptions): Promise<Obtained> {
  const { platform, unpacked } = options;
  const own =
    unpacked && (await ensureImage(engine, reference, { ...options, offline: true }).catch(unlessInfrastructure));
  if (own) return own;
  const carried = await carriedImage(unpacked?.root, reference);
  if (!carried || !samePlatform(carried.platform, platform ?? engine.platform)) {
    try {
      return await ensureImage(engine, reference, options);
    } catch (error) {
      // With no registry, an emulator may still run an image for another processor.
      if (!carried || platform || !isInfrastructure(error)) throw error;
    }
  }
  const image = await loadOnce(engine, carried, options);
  return { image, name: image.Id, carried };
}

async function loadOnce(
  engine: Engine,
  carried: CarriedImage,
  options: ExecutionOptions,
): Promise<Docker.ImageInspectInfo> {
  const config = fileOf(withoutBuildRecord(carried.config));
  const key = `${engine.description} ${config.sha256}`;
  const earlier = loaded.get(key)?.catch(() => undefined);
  const find = async (): Promise<string> => {
    // On the classic store, an image's id is the hash of its config.
    const id = (await earlier) ?? `sha256:${config.sha256}`;
    return (await inspectImage(engine, id, options.signal))?.Id ?? load(engine, carried, config, options);
  };
  const id = find();
  loaded.set(key, id);
  return requireImage(engine, await id, options);
}

async function load(
  engine: Engine,
  { entry, files }: CarriedImage,
  config: TreeFile,
  options: ExecutionOptions,
): Promise<string> {
  const name = entry.reference.split('@')[0];
  step(options, `Loading ${name} from the archive`);
  const archive = new Map(await files()).set(entry.config, config).set('manifest.json', fileOf(loadManifest([entry])));
  const send = async (abortSignal: AbortSignal): Promise<void> => {
    const { error } = await readProgress(await engine.docker.loadImage(tarOf(archive), { quiet: true, abortSignal }));
    if (error) throw new Error(error);
  };
  await engine.call(`loading ${name}`, send, { signal: options.signal, deadlineMs: TRANSFER_MS });
  return (await requireImage(engine, localTag(entry), options)).Id;
}

/** An older engine takes any image that says it is the result of a build step as the cache for that step. */
function withoutBuildRecord(config: Buffer): Buffer | string {
  const fields = Object.entries(JSON.parse(config.toString()));
  // Go reads keys whatever their case.
  const kept = fields.filter(([key]) => !/^container_config$/iu.test(key));
  return kept.length === fields.length ? config : JSON.stringify(Object.fromEntries(kept));
}

async function requireImage(engine: Engine, name: string, options: ExecutionOptions): Promise<Docker.ImageInspectInfo> {
  const image = await inspectImage(engine, name, options.signal);
  if (!image) throw infrastructureError(`Docker loaded ${name} and then did not have it.`, 'Try again.');
  return image;
}
