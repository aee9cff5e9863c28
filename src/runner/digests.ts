import { unlessInfrastructure } from '../core/errors.ts';
import type { ExecutionOptions } from '../core/options.ts';

export interface Digests {
  find(tag: string): Promise<string | undefined>;
  /** Why a tag that was not found may exist all the same. */
  readonly problem?: string | undefined;
}

/** Lends `work` the engine's look-up of a tag's digest. With no engine, every look-up finds nothing. */
export async function withDigestLookUp<T>(
  options: ExecutionOptions,
  work: (digests: Digests) => Promise<T>,
): Promise<T> {
  const [{ connectEngine }, { DigestLookUp }] = await Promise.all([
    import('./docker/engine.ts'),
    import('./docker/look-up.ts'),
  ]);
  const engine = await connectEngine(options.signal).catch(unlessInfrastructure);
  try {
    return await work(engine ? new DigestLookUp(engine, options) : { find: async () => undefined });
  } finally {
    engine?.close();
  }
}
