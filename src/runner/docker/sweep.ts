import { randomBytes } from 'node:crypto';
import { isAbandoned, ownerMark } from '../../core/owner.ts';
import { type Engine, statusOf } from './engine.ts';
import { inspectImage, isNameless } from './images.ts';

const OWNER = 'dev.faultcase.owner';
const EXPIRES = 'dev.faultcase.expires';
const TEMPORARY = 'faultcase-temporary';
// Wide enough for two machines on one engine to disagree about the time.
const GRACE_MS = 15 * 60_000;
const REMOVE_MS = 20_000;

export function labelsFor(timeoutMs: number): Record<string, string> {
  return { [OWNER]: ownerMark(), [EXPIRES]: String(Date.now() + timeoutMs + GRACE_MS) };
}

/** For an image that should not outlive this process. A label would spoil the layer cache, so the tag has the owner. */
export function temporaryTag(): string {
  return `${TEMPORARY}:${ownerMark()}-${randomBytes(8).toString('hex')}`;
}

/** Removes what a killed process left, and containers whose time is long past. Never anything that is in use. */
export async function sweep(engine: Engine, signal?: AbortSignal): Promise<void> {
  const list = async <T>(work: () => Promise<T[]>): Promise<T[]> => {
    const found = await engine.call('looking for leftovers', work, { signal }).catch(() => []);
    return Array.isArray(found) ? found : [];
  };
  const [containers, images] = await Promise.all([
    list(() => engine.docker.listContainers({ all: true, filters: { label: [OWNER] } })),
    list(() => engine.docker.listImages({ filters: { reference: [TEMPORARY] } })),
  ]);
  const stale = containers.filter(
    ({ Labels }) => isAbandoned(Labels[OWNER] ?? '') || Number(Labels[EXPIRES]) < Date.now(),
  );
  await Promise.all(stale.map(({ Id }) => removeContainer(engine, Id)));
  const tags = images.flatMap(({ RepoTags }) => RepoTags ?? []);
  const abandoned = tags.filter((tag) => isAbandoned(tag.split(`${TEMPORARY}:`)[1] ?? ''));
  await Promise.all(abandoned.map((tag) => removeImage(engine, tag)));
}

export function removeContainer(engine: Engine, name: string): Promise<void> {
  return removeOrLeave(engine, () => engine.docker.getContainer(name).remove({ force: true, v: true }));
}

/** With those of its layers that nothing else needs. */
export async function removeImage(engine: Engine, tag: string): Promise<void> {
  const remove = (name: string): Promise<void> => removeOrLeave(engine, () => engine.docker.getImage(name).remove());
  const [id, ...layers] = await layersToRemove(engine, tag).catch(() => []);
  await remove(tag);
  if (id === undefined || (await inspectImage(engine, id).catch(() => true))) return;
  for (const layer of layers) await remove(layer);
}

/**
 * The image, and those below it that have no name. The containerd store removes none of them if one is missing, as a
 * shared one is after the first image on it has gone.
 */
async function layersToRemove(engine: Engine, tag: string): Promise<string[]> {
  if (!(await engine.hasContainerdStore())) return [];
  const ids: string[] = [];
  let image = await inspectImage(engine, tag);
  while (image && (ids.length === 0 || isNameless(image))) {
    ids.push(image.Id);
    image = image.Parent ? await inspectImage(engine, image.Parent) : undefined;
  }
  return ids;
}

/** What cannot be removed in two tries is left for a later sweep. */
async function removeOrLeave(engine: Engine, remove: () => Promise<unknown>): Promise<void> {
  const attempt = () => engine.call('cleaning up', remove, { deadlineMs: REMOVE_MS });
  await attempt()
    .catch((error) => statusOf(error) === 404 || attempt())
    .catch(() => {});
}
