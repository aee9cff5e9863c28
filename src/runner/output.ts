/** Keeps a run's output up to a limit, and says when the limit is passed. */
export class OutputBuffer {
  #chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  #room: number;
  #onOverflow: () => void;

  constructor(limit: number, onOverflow: () => void) {
    this.#room = limit;
    this.#onOverflow = onOverflow;
  }

  add(stream: 'stdout' | 'stderr', chunk: Buffer): void {
    if (this.#room < 0) return;
    this.#chunks[stream].push(chunk.subarray(0, this.#room));
    this.#room -= chunk.length;
    if (this.#room < 0) this.#onOverflow();
  }

  get overflowed(): boolean {
    return this.#room < 0;
  }

  /** Decoded at the end, because a chunk may stop inside a character. */
  text(): { stdout: string; stderr: string } {
    return {
      stdout: Buffer.concat(this.#chunks.stdout).toString(),
      stderr: Buffer.concat(this.#chunks.stderr).toString(),
    };
  }
}

/** The whole stream, or undefined if it is longer than `limit`. */
export async function readUpTo(stream: AsyncIterable<unknown>, limit: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
