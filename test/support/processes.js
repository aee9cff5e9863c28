import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { PROJECT } from './files.js';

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

/** `faultcase-verify`, bound by file permissions even where the tests run as root. */
export async function verifyUnprivileged(args, options) {
  const bound = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-all'] : [];
  const [file, ...rest] = [...bound, process.execPath, join(PROJECT, 'bin/faultcase-verify.js'), ...args, '--json'];
  const { exitCode, stdout, stderr } = await execa(file, rest, { reject: false, ...options });
  return { exit: exitCode, json: JSON.parse(stdout), stderr };
}

/** Waits until `check` stops throwing. The limit only catches a hang. */
export const eventually = (check) => vi.waitFor(check, { timeout: 120_000, interval: 50 });
