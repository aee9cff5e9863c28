import { isAbandoned, ownerMark } from '../../core/owner.ts';
import type { Engine } from './engine.ts';

const OWNER = 'dev.faultcase.owner';
const EXPIRES = 'dev.faultcase.expires';
// Wide enough for two machines on one engine to disagree about the time.
const GRACE_MS = 15 * 60_000;
const REMOVE_MS = 20_000;

export function labelsFor(timeoutMs: number): Record<string, string> {
  return { [OWNER]: ownerMark(), [EXPIRES]: String(Date.now() + timeoutMs + GRACE_MS) };
}

/** Removes containers whose owner was killed, or whose time is long past. Never one that is in use. */
export async function sweepContainers(engine: Engine): Promise<void> {
  const list = () => engine.docker.listContainers({ all: true, filters: { label: [OWNER] } });
  const containers = await engine.call('listing containers', list).catch(() => []);
  const stale = containers.filter(
    ({ Labels }) => isAbandoned(Labels[OWNER] ?? '') || Number(Labels[EXPIRES]) < Date.now(),
  );
  await Promise.all(stale.map(({ Id }) => removeContainer(engine, Id)));
}

/** One that cannot be removed now is left for a later sweep. */
export async function removeContainer(engine: Engine, name: string): Promise<void> {
  const remove = () => engine.docker.getContainer(name).remove({ force: true, v: true });
  await engine.call('removing a container', remove, { deadlineMs: REMOVE_MS }).catch(() => {});
}
