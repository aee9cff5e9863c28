import { readdirSync, readFileSync } from 'node:fs';
import { vi } from 'vitest';

/** The processes whose command line holds `mark`, each as `{ pid, parent }`. */
export function processesWith(mark) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      if (!readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(mark)) return [];
      return {
        pid: Number(pid),
        parent: Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]),
      };
    } catch {
      return [];
    }
  });
}

/** Waits until `check` stops throwing. The limit only catches a hang. */
export const eventually = (check) => vi.waitFor(check, { timeout: 120_000, interval: 50 });
