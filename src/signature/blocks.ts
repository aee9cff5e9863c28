/** Whole lines of a log, or a piece of one that is very long. */
export interface Block {
  text: string;
  /** The number of its first line. */
  line: number;
}

const BLOCK = 8 * 1024;
export const LONGEST_LINE = 256 * 1024;

/** Cuts a text that arrives in chunks of any size into blocks of about a hundred lines. */
export class BlockCutter {
  #rest = '';
  #line = 1;

  push(chunk: string): Block[] {
    const text = this.#rest + chunk;
    const blocks: Block[] = [];
    let at = 0;
    for (let end = endOfBlock(text, at); end > 0; end = endOfBlock(text, at)) {
      blocks.push(this.#take(text.slice(at, end)));
      at = end;
    }
    this.#rest = text.slice(at);
    return blocks;
  }

  end(): Block[] {
    return this.#rest === '' ? [] : [this.#take(this.#rest)];
  }

  #take(text: string): Block {
    const block = { text, line: this.#line };
    this.#line += countBreaks(text, 0, text.length);
    return block;
  }
}

export function countBreaks(text: string, from: number, to: number): number {
  let count = 0;
  for (let at = text.indexOf('\n', from); at >= 0 && at < to; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function linesOf({ text }: Block): string[] {
  return (text.endsWith('\n') ? text.slice(0, -1) : text).split('\n');
}

/** Zero where more text is needed. */
function endOfBlock(text: string, start: number): number {
  const limit = start + BLOCK + LONGEST_LINE;
  const end = text.slice(0, limit).indexOf('\n', start + BLOCK) + 1;
  if (end > 0 || text.length < limit) return end;
  // A line this long is a batch of records or a whole escaped log, and is best cut between two of them.
  const tail = text.slice(limit - 4 * BLOCK, limit);
  const record = tail.lastIndexOf('},{');
  const cut = record >= 0 ? record + 2 : tail.lastIndexOf('\\n') + 2;
  return cut < 2 ? limit : limit - tail.length + cut;
}
