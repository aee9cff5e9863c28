import { statfs } from 'node:fs/promises';
import { infrastructureError } from '../../core/errors.ts';
import { formatBytes } from '../../core/limits.ts';

/** After a failure, the disk is asked whether it was at fault; what the program printed is not. */
export async function requireRoom(folder: string, bytes: number, variable: string): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bavail * bsize >= bytes) return;
  const message = `A run failed on a disk that has only ${formatBytes(bavail * bsize)} free.`;
  throw infrastructureError(message, `Free some space, or point ${variable} at another disk.`);
}
