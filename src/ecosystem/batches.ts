// Starting a package manager is slow, so it is asked for many archives at once.
import pLimit from 'p-limit';

const BATCH = 20;
const BATCHES_AT_ONCE = 4;

/**
 * No batch mixes two `groups`. `ask` says whether it is settled. One archive that is lacking spoils its batch, so that is halved until the
 * archive is alone. An error is thrown once every batch has ended.
 */
export async function inBatches<T>(groups: T[][], ask: (batch: T[]) => Promise<boolean>): Promise<void> {
  const settle = async (batch: T[]): Promise<void> => {
    if ((await ask(batch)) || batch.length === 1) return;
    const half = Math.ceil(batch.length / 2);
    for (const part of [batch.slice(0, half), batch.slice(half)]) await settle(part);
  };
  const limit = pLimit(BATCHES_AT_ONCE);
  const pending = groups.flatMap(batchesOf).map((batch) => limit(settle, batch));
  await Promise.allSettled(pending);
  await Promise.all(pending);
}

function batchesOf<T>(group: T[]): T[][] {
  return Array.from({ length: Math.ceil(group.length / BATCH) }, (_, i) => group.slice(i * BATCH, (i + 1) * BATCH));
}
