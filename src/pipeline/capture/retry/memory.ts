import { notice } from '../../../core/options.ts';
import type { Remedy } from './retry.ts';

/** The most that a bundle may ask for. */
const MEMORY_MB = 4096;

/** The user's own run had no such limit, and a type checker or a pool of workers needs more than a scenario does. */
export const withMoreMemory: Remedy = async ({ capture, verdict }, options) => {
  const isStarved = [...verdict.pre, ...verdict.post].some(({ reason }) => reason?.endsWith('(--max-memory)'));
  if (!isStarved || options.maxMemoryBytes) return undefined;
  notice(options, `The command ran out of memory, so the bundle asks for ${MEMORY_MB} MB.`);
  return { limits: { ...capture.limits, memory_mb: MEMORY_MB } };
};
