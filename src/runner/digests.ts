import { isInfrastructure } from '../core/errors.ts';
import type { ExecutionOptions } from '../core/options.ts';

/** Lends `work` the engine's look-up of a tag's digest. With no engine, every look-up finds nothing. */
export async function withDigestLookUp<T>(
  options: ExecutionOptions,
  work: (lookUp: (tag: string) => Promise<string | undefined>) => Promise<T>,
): Promise<T> {
  const [{ connectEngine }, { lookUpDigest }] = await Promise.all([
    import('./docker/engine.ts'),
    import('./docker/images.ts'),
  ]);
  const engine = await connectEngine(options.signal).catch((error) => {
    if (!isInfrastructure(error)) throw error;
  });
  try {
    return await work(async (tag) => (engine ? lookUpDigest(engine, tag, options) : undefined));
  } finally {
    engine?.close();
  }
}
