import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { codeOf, messageOf, usageError } from './errors.ts';
import { formatBytes, LIMITS } from './limits.ts';

export interface GivenFile {
  /** Without its folder, since it may end up in a verdict that is shared. */
  name: string;
  bytes: Buffer;
}

const REASONS: Record<string, string> = {
  ENOENT: 'does not exist',
  EISDIR: 'is a folder, not a file',
  EACCES: 'cannot be read',
};

/** Reads a file that the user named, which may be a pipe. `flag` is how they named it. */
export async function readGivenFile(flag: string, path: string): Promise<GivenFile> {
  let chunks: Buffer[];
  try {
    chunks = await createReadStream(path, { end: LIMITS.inputBytes }).toArray();
  } catch (error) {
    throw usageError(`${flag} ${path} ${REASONS[codeOf(error) ?? ''] ?? `cannot be read: ${messageOf(error)}`}.`);
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.length > LIMITS.inputBytes)
    throw usageError(`${flag} ${path} is over the limit of ${formatBytes(LIMITS.inputBytes)}.`);
  return { name: basename(path), bytes };
}
