import { z } from 'zod';
import { tryParseJson } from '../../core/json.ts';
import { sha256 } from '../tree.ts';

const DEEPEST = 4;
const MOST_BRANCHES = 8;

const hash = z
  .string()
  .regex(/^sha256:[0-9a-f]{64}$/)
  .transform((digest) => digest.slice('sha256:'.length));
const platformSchema = z.object({ os: z.string(), architecture: z.string() });
const configSchema = platformSchema.extend({ rootfs: z.object({ diff_ids: z.array(hash) }) });
const manifestSchema = z.object({
  config: z.object({ digest: hash }).optional(),
  manifests: z.array(z.object({ digest: hash, platform: platformSchema.optional() })).default([]),
});

export interface ImageConfig {
  sha256: string;
  platform: string;
  /** The hashes of the uncompressed layers. */
  layers: string[];
}

/** Finds a manifest by its hash. What it gives is checked, so it need not be trusted. */
export type ManifestSource = (hash: string) => Promise<Buffer | undefined>;

export function parseConfig(bytes: Buffer): ImageConfig | undefined {
  const config = tryParseJson(bytes.toString(), configSchema);
  return config && { sha256: sha256(bytes), platform: platformName(config), layers: config.rootfs.diff_ids };
}

/**
 * The manifests that lead from a pinned digest to an image's config, each named by its hash in the one before.
 * The config names the layers in the same way, so these prove the whole image. Undefined where there is no such chain.
 */
export function findChain(reference: string, config: ImageConfig, find: ManifestSource): Promise<Buffer[] | undefined> {
  const descend = async (wanted: string, depth: number): Promise<Buffer[] | undefined> => {
    const bytes = depth < DEEPEST ? await find(wanted) : undefined;
    const manifest = bytes && sha256(bytes) === wanted && tryParseJson(bytes.toString(), manifestSchema);
    if (!manifest) return undefined;
    if (manifest.config?.digest === config.sha256) return [bytes];
    const fitting = manifest.manifests.filter(
      ({ platform }) => !platform || platformName(platform) === config.platform,
    );
    for (const { digest } of fitting.slice(0, MOST_BRANCHES)) {
      const rest = await descend(digest, depth + 1);
      if (rest) return [bytes, ...rest];
    }
    return undefined;
  };
  return descend(reference.slice(reference.lastIndexOf(':') + 1), 0);
}

export function platformName({ os, architecture }: z.infer<typeof platformSchema>): string {
  return `${os}/${architecture}`;
}
