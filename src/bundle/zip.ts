import { closeSync, openSync, readSync } from 'node:fs';
import { inflateRawSync } from 'node:zlib';
import { MB } from '../core/limits.ts';
import type { TreeFile } from './tree.ts';

const END_SIGNATURE = Buffer.from('PK\x05\x06', 'latin1');
const ENTRY_SIGNATURE = 0x02014b50;
const LONGEST_END = 22 + 0xffff;
const LARGEST_DIRECTORY = 64 * MB;
const LARGEST_ENTRY = 8 * MB;

/** A zip archive's files, each with a function that reads it. Undefined for what is not a whole zip archive. */
export function readZip(file: TreeFile, largest = LARGEST_ENTRY): Map<string, () => Buffer | undefined> | undefined {
  return unlessMalformed(() => {
    const tailStart = Math.max(0, file.size - LONGEST_END);
    const tail = readRange(file, tailStart, file.size - tailStart);
    const end = tail.lastIndexOf(END_SIGNATURE);
    if (end < 0 || tail.readUInt32LE(end + 12) > LARGEST_DIRECTORY) return undefined;
    const directory = readRange(file, tail.readUInt32LE(end + 16), tail.readUInt32LE(end + 12));
    const entries = new Map<string, () => Buffer | undefined>();
    for (let at = 0; at < directory.length; ) {
      const header = directory.subarray(at);
      if (header.readUInt32LE(0) !== ENTRY_SIGNATURE) return undefined;
      const nameEnd = 46 + header.readUInt16LE(28);
      entries.set(header.toString('utf8', 46, nameEnd), () => unlessMalformed(() => readEntry(file, header, largest)));
      at += nameEnd + header.readUInt16LE(30) + header.readUInt16LE(32);
    }
    return entries;
  });
}

function readEntry(file: TreeFile, header: Buffer, largest: number): Buffer | undefined {
  const [size, offset] = [header.readUInt32LE(20), header.readUInt32LE(42)];
  const isEncrypted = (header.readUInt16LE(8) & 1) === 1;
  if (size > largest || isEncrypted) return undefined;
  const local = readRange(file, offset, 30);
  const stored = readRange(file, offset + 30 + local.readUInt16LE(26) + local.readUInt16LE(28), size);
  return header.readUInt16LE(10) === 0 ? stored : inflateRawSync(stored, { maxOutputLength: largest });
}

/** An archive can be larger than memory, and only its directory is needed. */
function readRange({ content, size }: TreeFile, start: number, length: number): Buffer {
  if (start + length > size) throw new RangeError('past the end of the archive');
  if (typeof content !== 'string') return content.subarray(start, start + length);
  const descriptor = openSync(content, 'r');
  try {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** A failed system call is the machine's fault, and says nothing of the archive. */
function unlessMalformed<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) throw error;
    return undefined;
  }
}
