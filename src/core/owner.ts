import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from './errors.ts';

/** Marks what this process makes, so that a later one can clear up after a `kill -9`. */
export function ownerMark(): string {
  return `${processSpace()}-${process.pid}`;
}

/** True only when the owner is known to be gone. A process id from another machine or container says nothing. */
export function isAbandoned(mark: string): boolean {
  const [space, pid] = mark.split('-');
  if (space !== processSpace() || !/^[1-9]\d*$/.test(pid ?? '')) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}

let space: string | undefined;

function processSpace(): string {
  space ??= createHash('sha256').update(hostname()).update(linuxIdentity()).digest('hex').slice(0, 8);
  return space;
}

function linuxIdentity(): string {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid');
  } catch {
    return '';
  }
}
