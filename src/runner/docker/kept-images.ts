import type Docker from 'dockerode';
import { LOADED_IMAGES } from '../../bundle/archive/format.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import type { Engine } from './engine.ts';
import { inspectImage, isNameless } from './images.ts';
import { removeImage } from './sweep.ts';

// The engine notes when an image was last tagged, so that serves as when it was last used, by anyone on any machine.
// The containerd store notes only the first time, so there the oldest goes first.

export const KEPT = 'faultcase';
const HELD = 'faultcase-given';
const MOST_IMAGES = 50;
const MARK_EVERY_MS = 60_000;
/** What was used this lately may be needed again by the same command. */
const SPARED_MS = 10 * 60_000;

type Inspected = Docker.ImageInspectInfo & { Metadata?: { LastTagTime?: string } };

export async function markImageUsed(engine: Engine, image: Inspected, tag: string): Promise<void> {
  if (Date.now() - usedAt(image) > MARK_EVERY_MS) await keepImage(engine, image.Id, tag);
}

/** Layers that a build left with no name would stay for ever. Named, they age like any other image of ours. */
export async function adoptLayers(engine: Engine, ids: string[]): Promise<void> {
  for (const id of ids) {
    const image = await inspectImage(engine, id).catch(() => undefined);
    if (image && isNameless(image)) await keepImage(engine, image.Id, `layer-${id}`);
  }
}

/**
 * A base that the user gave by its id cannot be pulled again, and would go with a prune, or with the last image that we
 * built on it. So it gets a name that we never remove.
 */
export async function holdImage(engine: Engine, image: Docker.ImageInspectInfo): Promise<void> {
  if (image.RepoTags?.length) return;
  const name = { repo: HELD, tag: image.Id.replace('sha256:', '').slice(0, 12) };
  await engine.call('tagging an image', () => engine.docker.getImage(image.Id).tag(name));
}

/** The tags of what we built, and of what we loaded from archives. Never a pulled image: that is the user's. */
export async function listKept(engine: Engine, signal?: AbortSignal): Promise<string[]> {
  const reference = [KEPT, LOADED_IMAGES];
  const list = async () => (await engine.docker.listImages({ filters: { reference } })).map(({ RepoTags }) => RepoTags);
  const tags = (await engine.call('listing images', list, { signal })).flatMap((each) => each ?? []);
  // Podman puts a registry in front. A tag such as `faultcase:latest` is somebody's own.
  const ours = new RegExp(
    `^(?:localhost/|docker\\.io/library/)?(?:${reference.join('|')}):(?:layer-[0-9a-f]{12}|[0-9a-f]{32,})$`,
  );
  return tags.filter((tag) => ours.test(tag));
}

/** Removes the images that were used longest ago, down to the limit. It never fails its caller. */
export async function trimImages(engine: Engine, { maxImages = MOST_IMAGES, signal }: ExecutionOptions): Promise<void> {
  try {
    const tags = await listKept(engine, signal);
    if (tags.length <= maxImages) return;
    const used: [tag: string, at: number][] = [];
    for (const tag of tags) used.push([tag, usedAt(await inspectImage(engine, tag, signal))]);
    for (const [tag, at] of used.sort(([, a], [, b]) => b - a).slice(maxImages)) {
      signal?.throwIfAborted();
      if (Date.now() - at > SPARED_MS) await removeImage(engine, tag);
    }
  } catch {
    // The next build tries again.
  }
}

function usedAt(image: Inspected | undefined): number {
  return Math.max(0, ...[image?.Metadata?.LastTagTime, image?.Created].map((time) => Date.parse(time ?? '') || 0));
}

export async function keepImage(engine: Engine, id: string, tag: string): Promise<void> {
  await engine.call('tagging an image', () => engine.docker.getImage(id).tag({ repo: KEPT, tag })).catch(() => {});
}
