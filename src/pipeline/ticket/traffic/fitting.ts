import { usageError } from '../../../core/errors.ts';
import { formatBytes, MB } from '../../../core/limits.ts';
import { type ExecutionOptions, notice } from '../../../core/options.ts';
import type { Exchange } from '../har.ts';

/** A fixture takes several times the size of its bodies, and every run loads all of it. */
const BODIES = { roomy: 16 * MB, most: 96 * MB };

/** A browser's recording is mostly assets. Where it is large, the largest hosts that nothing mentions are left out. */
export function fitting(exchanges: Exchange[], mentioned: string[], options: ExecutionOptions): Exchange[] {
  const sizes = new Map<string, number>();
  for (const { url, body } of exchanges) sizes.set(url.hostname, (sizes.get(url.hostname) ?? 0) + (body?.length ?? 0));
  let total = [...sizes.values()].reduce((sum, size) => sum + size, 0);
  for (const [host, size] of [...sizes].sort((a, b) => b[1] - a[1])) {
    if (total <= BODIES.roomy || size < MB || sizes.size === 1) break;
    if (mentioned.includes(host)) continue;
    notice(
      options,
      `Left out ${formatBytes(size)} of responses from ${host}. If the code needs them, name https://${host} in the ticket.`,
    );
    sizes.delete(host);
    total -= size;
  }
  if (total <= BODIES.most) return exchanges.filter(({ url }) => sizes.has(url.hostname));
  throw usageError(
    `The recorded responses hold ${formatBytes(total)}, over the fixed limit of ${formatBytes(BODIES.most)} for a fixture.`,
    "Keep only the failing run's requests in the recording.",
  );
}
