import type { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { platformName } from '../../bundle/archive/proof.ts';
import { isPinned, parseImage } from '../../bundle/dockerfile.ts';
import { infrastructureError } from '../../core/errors.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { samePlatform } from '../platform.ts';
import type { Engine } from './engine.ts';
import { inspectImage, isImageId, platformOf, pullImage, TRANSFER_MS, WITHOUT_A_PULL } from './images.ts';
import { indexOf, type Variant } from './indexes.ts';
import { keepImage } from './kept-images.ts';
import { readProgress } from './progress.ts';

// An index has one name for all platforms. The classic store and Podman keep one image under a name, and the containerd
// store builds only on the engine's own variant. So any other platform's image goes by its own manifest's digest.

export interface Present {
  image: Docker.ImageInspectInfo;
  /** What the engine knows this very image by. */
  name: string;
}

/** The image for the platform that was asked for; else for the engine's, if there is one. */
export async function ensureImage(engine: Engine, reference: string, options: ExecutionOptions): Promise<Present> {
  const { platform = engine.platform, signal } = options;
  const isNative = samePlatform(platform, engine.platform);
  const named = await inspectImage(engine, reference, signal);
  if (isNative && !named) return checked(await pullImage(engine, reference, options), reference, options);
  const fits = named !== undefined && samePlatform(platform, platformOf(named));
  if (fits && (isNative || !(await engine.hasContainerdStore(signal)))) return { image: named, name: reference };

  const variants = (await indexOf(engine, reference, named !== undefined, options))?.manifests ?? [];
  const own = variants.find((each) => each.platform && samePlatform(platform, platformName(each.platform)));
  // Where no platform was asked for, the user's own image is run as it is, on an emulator.
  const isAsItIs = !options.platform && !(own && isPinned(reference));
  const held = isAsItIs ? variants.find((each) => each.isHeld && each.platform?.os === 'linux') : undefined;
  const variant = own?.isHeld ? own : (held ?? (isAsItIs ? undefined : own));
  if (variant) return obtainVariant(engine, reference, variant, options);
  // A pull for another platform would take the name from the image that has it.
  return checked(named ?? (await pullImage(engine, reference, options)), reference, options);
}

async function obtainVariant(
  engine: Engine,
  reference: string,
  variant: Variant,
  given: ExecutionOptions,
): Promise<Present> {
  const options = { ...given, platform: variant.platform && platformName(variant.platform) };
  if (variant.isHeld) return checked(await separate(engine, reference, variant, options), variant.digest, options);
  if (isImageId(reference))
    throw infrastructureError(`The engine has ${reference}, but not for ${options.platform}.`, WITHOUT_A_PULL);
  const name = `${parseImage(reference).name}@${variant.digest}`;
  const image = (await inspectImage(engine, name, options.signal)) ?? (await pullImage(engine, name, options));
  return checked(image, name, options);
}

/** On the containerd store, one platform of an index becomes an image of its own when it is saved and loaded. */
async function separate(
  engine: Engine,
  reference: string,
  { digest, platform }: Variant,
  { signal }: ExecutionOptions,
): Promise<Docker.ImageInspectInfo> {
  const earlier = await inspectImage(engine, digest, signal);
  if (earlier?.Id === digest) return earlier;
  const copy = async (abortSignal: AbortSignal): Promise<void> => {
    // By its id, so that the load moves no name.
    const { Id } = await engine.docker.getImage(reference).inspect();
    const options = { platform: JSON.stringify(platform) };
    const saved = await engine.dial({ path: `/images/${Id}/get?`, options, isStream: true, abortSignal });
    const { error } = await readProgress(await engine.docker.loadImage(saved as Readable, { abortSignal }));
    if (error) throw new Error(error);
  };
  await engine.call(`taking one platform of ${reference}`, copy, { signal, deadlineMs: TRANSFER_MS });
  await keepImage(engine, digest, digest.replace('sha256:', ''));
  const image = await inspectImage(engine, digest, signal);
  if (!image) throw infrastructureError(`Docker loaded one platform of ${reference} and then did not have it.`);
  return image;
}

function checked(image: Docker.ImageInspectInfo, name: string, { platform }: ExecutionOptions): Present {
  if (!platform || samePlatform(platform, platformOf(image))) return { image, name };
  throw infrastructureError(`${name} is for ${platformOf(image)}, not ${platform}.`, WITHOUT_A_PULL);
}
