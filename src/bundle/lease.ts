import { AsyncLocalStorage } from 'node:async_hooks';
import { mkdir, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, infrastructureError } from '../core/errors.ts';
import { type ExecutionOptions, notice } from '../core/options.ts';
import { realPlace } from '../core/paths.ts';
import { suiteAround } from './suite.ts';
import { sha256 } from './tree.ts';

const EXPIRES_MS = 15_000;
const RENEW_MS = 2000;
const RETRY_MS = 100;
const READ_ONLY = ['EACCES', 'EPERM', 'EROFS'];

const held = new AsyncLocalStorage<string[]>();

/**
 * Runs `work` as the only writer of a bundle or a suite, after any other has ended or died. A case counts as its
 * suite. The signal that `work` gets also stops it if the lease is lost, as when the process was suspended.
 */
export async function withLease<Options extends ExecutionOptions, T>(
  folder: string,
  options: Options,
  work: (options: Options) => Promise<T>,
): Promise<T> {
  const real = await realPlace(folder);
  const root = suiteAround(real) ?? real;
  const mine = held.getStore() ?? [];
  if (mine.includes(root)) return work(options);
  const lost = new AbortController();
  const onLost = (): void =>
    lost.abort(infrastructureError(`Another process took over ${folder}.`, 'Try again once it has ended.'));
  const release = await acquire(root, onLost, options);
  const signal = options.signal ? AbortSignal.any([options.signal, lost.signal]) : lost.signal;
  try {
    return await held.run([...mine, root], () => work({ ...options, signal }));
  } catch (error) {
    throw lost.signal.reason ?? error;
  } finally {
    await release().catch(() => {});
  }
}

async function acquire(
  root: string,
  onCompromised: () => void,
  options: ExecutionOptions,
): Promise<() => Promise<void>> {
  // On demand, since it listens for the signals of whichever program loads it.
  const { lock } = (await import('proper-lockfile')).default;
  // Beside the folder, which may not exist yet and may be replaced whole.
  const parent = dirname(root);
  const lockfilePath = join(parent, `.faultcase-lease-${sha256(basename(root)).slice(0, 12)}`);
  for (let isFirst = true; ; isFirst = false) {
    try {
      const isParentNew = (await mkdir(parent, { recursive: true })) !== undefined;
      const unlock = await lock(root, {
        lockfilePath,
        realpath: false,
        stale: EXPIRES_MS,
        update: RENEW_MS,
        onCompromised,
      });
      return () => unlock().then(() => (isParentNew ? rmdir(parent) : undefined));
    } catch (error) {
      // Whether the work itself can write is for the work to find.
      if (READ_ONLY.includes(codeOf(error) ?? '')) return async () => {};
      if (codeOf(error) !== 'ELOCKED') throw error;
    }
    if (isFirst) notice(options, `Another faultcase is writing to ${basename(root)}. Waiting for it to end.`);
    await sleep(RETRY_MS);
    options.signal?.throwIfAborted();
  }
}
