import { closeSync, openSync, readSync, writeSync } from 'node:fs';

const HEADER = 4;

/** Values that are kept in a file, so that a session of any length costs little memory. */
export class Spool {
  #file: number;
  #size = 0;

  constructor(path: string) {
    this.#file = openSync(path, 'wx+', 0o600);
  }

  /** Returns the value's place. */
  put(value: unknown): number {
    const bytes = Buffer.from(' '.repeat(HEADER) + JSON.stringify(value));
    bytes.writeUInt32LE(bytes.length - HEADER);
    for (let done = 0; done < bytes.length; ) done += writeSync(this.#file, bytes, done, undefined, this.#size + done);
    this.#size += bytes.length;
    return this.#size - bytes.length;
  }

  get<T>(place: number): T {
    return JSON.parse(this.#read(place + HEADER, this.#read(place, HEADER).readUInt32LE()).toString());
  }

  close(): void {
    closeSync(this.#file);
  }

  #read(place: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    readSync(this.#file, bytes, 0, length, place);
    return bytes;
  }
}
