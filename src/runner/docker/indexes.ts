import { z } from 'zod';
import { parseImage } from '../../bundle/dockerfile.ts';
import { unlessInfrastructure } from '../../core/errors.ts';
import { listOf, recordOf, tryParseJson } from '../../core/json.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { cachedAnswer } from '../../ecosystem/registry-cache.ts';
import { type Engine, PODMANS_API } from './engine.ts';
import { isImageId, pullImage } from './images.ts';
import { loginFor } from './login.ts';
import { DigestLookUp } from './look-up.ts';
import { registryManifests } from './registry.ts';
import { repositoryOf } from './repository.ts';

const LISTING_MS = 15_000;
/** The first API that lists what an index holds. */
const MANIFESTS_SINCE = 48;
const NO_SETTINGS = { variables: /^$/, files: [], noCache: /(?!)/ };

const platformSchema = z.object({ os: z.string(), architecture: z.string(), variant: z.string().optional() });
const variantSchema = z.object({
  digest: z.string().regex(/^sha256:\w{64}$/),
  platform: platformSchema.optional(),
  /** The containerd store has all of it. */
  isHeld: z.boolean().optional(),
});
/** A single image's manifest lists none. */
const indexSchema = z.object({ manifests: z.array(variantSchema).nullish() });
export type Variant = z.infer<typeof variantSchema>;
type Index = z.infer<typeof indexSchema>;

/** What an image's index lists. Undefined where that cannot be had. */
export async function indexOf(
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
    const manifests = listOf(Manifests)
      .map(recordOf)
      .map(({ Descriptor, Available }) => ({ ...recordOf(Descriptor), isHeld: Available }));
    return indexSchema.safeParse({ manifests }).data;
  }
  // A tag that the engine has may mean something else in the registry by now, or never have come from there.
  const digests = new DigestLookUp(engine, { ...options, offline: offline || isPresent });
  const digest = parseImage(reference).digest ?? (isImageId(reference) ? undefined : await digests.find(reference));
  if (!digest) return undefined;
  const cached = await cachedAnswer(['index', digest], NO_SETTINGS);
  const known = await cached.read(indexSchema, Number.POSITIVE_INFINITY);
  if (known || offline) return known;
  const pinned = `${parseImage(reference).name}@${digest}`;
  const fromEngine = engine.isPodman ? await indexFromPodman(engine, pinned, options) : undefined;
  const index = fromEngine ?? (await indexFromRegistry(engine, pinned, options));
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
  const settings = { signal: options.signal, deadlineMs: LISTING_MS };
  return indexSchema.safeParse(await engine.call('asking the registry', list, settings).catch(unlessInfrastructure))
    .data;
}
