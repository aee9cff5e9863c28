import { readdirSync, readFileSync } from 'node:fs';

/** Memory and threads of a process and its descendants, on Linux. Elsewhere it finds none. */
export function usageOf(root: number): { memoryBytes: number; tasks: number } {
  const usage = { memoryBytes: 0, tasks: 0 };
  const pids = [String(root)];
  for (const pid of pids) {
    try {
      const status = readFileSync(`/proc/${pid}/status`, 'utf8');
      // Mapped files are left out, as a container's limit would reclaim them.
      for (const [, kilobytes] of status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm))
        usage.memoryBytes += Number(kilobytes) * 1024;
      for (const task of readdirSync(`/proc/${pid}/task`)) {
        usage.tasks++;
        pids.push(...readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean));
      }
    } catch {
      // It ended while we were looking.
    }
  }
  return usage;
}
