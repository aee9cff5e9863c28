import type { RunLimits } from '../../core/limits.ts';

export interface Mount {
  source: string;
  target: string;
  writable?: boolean;
}

/** A command to run with nothing of this machine in sight but its system folders and `mounts`. */
export interface Confined {
  command: string[];
  cwd: string;
  mounts: Mount[];
  limits: RunLimits;
  /** An empty folder that the isolation may use. */
  scratch: string;
  /** The user that the command sees itself as. */
  uid: number;
}

export interface Isolation {
  name: string;
  /** The command line that runs it. */
  wrap(confined: Confined): string[];
}

export const SANDBOX_UID = 1000;
export const DEVICES = ['null', 'zero', 'full', 'random', 'urandom'];

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/**
 * What root runs a scenario as. Real root stays dangerous with no capabilities, since it owns /proc/sys. The
 * id is from a range that no distribution assigns, and differs between runs so that none shares a process limit.
 */
export function dropFromRoot(uid: number): string[] {
  return [
    'setpriv',
    `--reuid=${uid}`,
    `--regid=${uid}`,
    '--clear-groups',
    '--inh-caps=-all',
    '--bounding-set=-all',
    '--no-new-privs',
  ];
}

const SPARE_UIDS = { first: 60_706, count: 478 };
let next = Math.floor(Math.random() * SPARE_UIDS.count);

export function nextSpareUid(): number {
  return SPARE_UIDS.first + (next++ % SPARE_UIDS.count);
}
