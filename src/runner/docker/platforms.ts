import type Docker from 'dockerode';
import { z } from 'zod';
import { isPinned, parseImage } from '../../bundle/dockerfile.ts';
import { infrastructureError, isInfrastructure } from '../../core/errors.ts';
import { listOf, recordOf, tryParseJson } from '../../core/json.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { cachedAnswer } from '../../ecosystem/registry-cache.ts';
import { samePlatform } from '../platform.ts';
import { type Engine, PODMANS_API } from './engine.ts';
import { inspectImage, platformOf, pullImage, WITHOUT_A_PULL } from './images.ts';
import { loginFor } from './login.ts';
import { registryManifests } from './registry.ts';
import { repositoryOf } from './repository.ts';

// An index has one name for all platforms. The classic store and Podman keep one image under a name, and the containerd
// store builds only on the engine's own variant. So any other platform's image goes by its own manifest's digest.

const LISTING_MS = 15_000;
/** The first API that lists what an index holds. */
const MANIFESTS_SINCE = 48;
const NO_SETTINGS = { variables: /^$/, files: [], noCache: /(?!)/ };

const platformSchema = z.object({ os: z.string(), architecture: z.string() });
const variantSchema = z.object({ digest: z.string().regex(/^sha256:\w{64}$/), platform: platformSchema.optional() });
/** A single image's manifest lists none. */
const indexSchema = z.object({ manifests: z.array(variantSchema).nullish() });
type Index = z.infer<typeof indexSchema>;

export interface Present {
  image: Docker.ImageInspectInfo;
  /** What the engine knows this very image by. */
  name: string;
}

/** The image for the platform that was asked for; else for the engine's, if there is one. */
export async function ensureImage(engine: Engine, reference: string, options: ExecutionOptions): Promise<Present> {
  const { platform = engine.platform, signal } = options;
  const fits = (image: Docker.ImageInspectInfo): boolean => samePlatform(platform, platformOf(image));
  const isNative = samePlatform(platform, engine.platform);
  const named = await inspectImage(engine, reference, signal);
  if (isNative && !named) return checked(await pullImage(engine, reference, options), reference, options);
  if (named && fits(named) && (isNative || !(await engine.hasContainerdStore(signal))))
    return { image: named, name: reference };

  const variants = (await indexOf(engine, reference, named !== undefined, options))?.manifests ?? [];
  const own = variants.find((each) => each.platform && samePlatform(platform, nameOf(each.platform)));
  if (own) {
    const name = `${parseImage(reference).name}@${own.digest}`;
    const image =
      (await inspectImage(engine, name, signal)) ?? (await pullImage(engine, name, { ...options, platform }));
    return checked(image, name, { platform });
  }
  // An image for one processor alone may run on an emulator.
  if (named?.Architecture && (fits(named) || !options.platform)) return { image: named, name: reference };
  return checked(await pullImage(engine, reference, { ...options, platform }), reference, { platform });
}

function checked(image: Docker.ImageInspectInfo, name: string, { platform }: ExecutionOptions): Present {
  if (!platform || samePlatform(platform, platformOf(image))) return { image, name };
  throw infrastructureError(`${name} is for ${platformOf(image)}, not ${platform}.`, WITHOUT_A_PULL);
}

/** What an image's index lists. Undefined where that cannot be had. */
async function indexOf(
  engine: Engine,
  reference: string,
  isPresent: boolean,
  options: ExecutionOptions,
): Promise<Index | undefined> {
  const { signal, offline } = options;
  if (engine.newestApi >= MANIFESTS_SINCE && (await engine.hasContainerdStore(signal))) {
    if (!isPresent) await pullImage(engine, reference, options);
    const inspect = () => engine.dial({ path: `/images/${reference}/json?`, options: { manifests: true } });
    const { Manifests } = recordOf(await engine.call(`looking for ${reference}`, inspect, { signal }));
    return indexSchema.safeParse({ manifests: listOf(Manifests).map((each) => recordOf(each).Descriptor) }).data;
  }
  // A tag may be the user's own, and mean something else in a registry.
  if (!isPinned(reference)) return undefined;
  const digest = parseImage(reference).digest as string;
  const cached = await cachedAnswer(['index', digest], NO_SETTINGS);
  const known = await cached.read(indexSchema, Number.POSITIVE_INFINITY);
  if (known || offline) return known;
  const fromEngine = engine.isPodman ? await indexFromPodman(engine, reference, options) : undefined;
  const index = fromEngine ?? (await indexFromRegistry(engine, reference, options));
  if (index) await cached.write(index).catch(() => {});
  return index;
}

async function indexFromRegistry(
  engine: Engine,
  pinned: string,
  options: ExecutionOptions,
): Promise<Index | undefined> {
  const find = registryManifests(pinned, await loginFor(engine, pinned, options), options.signal);
  return tryParseJson((await find(pinned.slice(pinned.lastIndexOf(':') + 1)))?.toString(), indexSchema);
}

/** Podman asks the registry, by way of its own mirrors, but with no login of ours. */
async function indexFromPodman(engine: Engine, pinned: string, options: ExecutionOptions): Promise<Index | undefined> {
  const repository = repositoryOf(pinned);
  // Outside Docker's API, Podman assumes no registry, and takes a tag or a digest but not both.
  const path = `${PODMANS_API}/manifests/${repository.host}/${repository.path}@${parseImage(pinned).digest}/json`;
  const list = (abortSignal: AbortSignal) => engine.dial({ path, abortSignal });
  try {
    const settings = { signal: options.signal, deadlineMs: LISTING_MS };
    return indexSchema.safeParse(await engine.call('asking the registry', list, settings)).data;
  } catch (error) {
    if (!isInfrastructure(error)) throw error;
    return undefined;
  }
}

function nameOf({ os, architecture }: z.infer<typeof platformSchema>): string {
  return `${os}/${architecture}`;
}
