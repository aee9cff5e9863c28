import { statfs } from 'node:fs/promises';
import type { Tree } from '../../bundle/tree.ts';
import { infrastructureError } from '../../core/errors.ts';
import { formatBytes, MB } from '../../core/limits.ts';

/** After a failed install, the disk is asked whether it was at fault; what the installer printed is not. */
export async function requireRoom(folder: string, archives: Tree): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  const needed = 16 * MB + 8 * [...archives.values()].reduce((sum, file) => sum + file.size, 0);
  if (bavail * bsize >= needed) return;
  const message = `The dependencies did not install, and their disk has only ${formatBytes(bavail * bsize)} free.`;
  throw infrastructureError(message, 'Free some space, or point FAULTCASE_CACHE_DIR at another disk.');
}
