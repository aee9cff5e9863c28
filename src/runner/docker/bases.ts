import { externalImages } from '../../bundle/dockerfile.ts';
import { ContentError, infrastructureError } from '../../core/errors.ts';
import { DEFAULT_RUN_LIMITS } from '../../core/limits.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { escapeRegex } from '../../core/text.ts';
import { samePlatform } from '../platform.ts';
import { withRetry } from '../retry.ts';
import { runContainer } from './container.ts';
import type { Engine } from './engine.ts';
import { ensureImage, platformOf } from './images.ts';

export interface Base {
  reference: string;
  id: string;
}

/** The images that a Dockerfile builds on, each present and able to run. */
export async function ensureBases(engine: Engine, dockerfile: string, options: ExecutionOptions): Promise<Base[]> {
  const bases: Base[] = [];
  for (const reference of externalImages(dockerfile)) {
    const from = new RegExp(`^\\s*FROM\\s+--platform=(linux/[\\w/]+)\\s+${escapeRegex(reference)}`, 'im');
    const platform = from.exec(dockerfile)?.[1] ?? options.platform;
    const image = await ensureImage(engine, reference, { ...options, platform });
    if (!samePlatform(platformOf(image), engine.platform) && !(await executes(engine, image.Id, options.signal))) {
      throw infrastructureError(
        `${reference} is for ${platformOf(image)}, and this engine, on ${engine.platform}, cannot execute it.`,
        `Use --platform ${engine.platform}, name another image with --base-image, or give the engine an emulator.`,
      );
    }
    bases.push({ reference, id: image.Id });
  }
  return bases;
}

/** With no emulator, a foreign container starts and exits 1, just as a failing scenario does. */
async function executes(engine: Engine, id: string, signal?: AbortSignal): Promise<boolean> {
  const image = { id, user: '', command: ['/bin/sh', '-c', 'exit 0'] };
  try {
    return (await withRetry(() => runContainer(engine, image, { limits: DEFAULT_RUN_LIMITS, signal }))).exit === 0;
  } catch (error) {
    if (error instanceof ContentError) return false;
    throw error;
  }
}
