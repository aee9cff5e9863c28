/** Whole lines of a log, or a piece of one that is very long. */
export interface Block {
  text: string;
  /** The number of its first line. */
  line: number;
}

/** A block ends with the line that brings it to either size. */
const BLOCK_LINES = 64;
const BLOCK_CHARACTERS = 16 * 1024;
export const LONGEST_LINE = 256 * 1024;

/** Cuts a text that arrives in chunks of any size into blocks. */
export class BlockCutter {
  /** The start of the next block, in pieces, so that a huge line is not copied once for each chunk. */
  #pieces: string[] = [];
  #characters = 0;
  #breaks = 0;
  #line = 1;

  push(chunk: string): Block[] {
    const blocks: Block[] = [];
    let start = 0;
    for (let at = 0; at < chunk.length; ) {
      const limit = start + BLOCK_CHARACTERS + LONGEST_LINE - this.#characters;
      const end = chunk.indexOf('\n', at) + 1;
      if (end > 0 && end <= limit) {
        at = end;
        if (++this.#breaks < BLOCK_LINES && this.#characters + end - start < BLOCK_CHARACTERS) continue;
        blocks.push(this.#take(chunk.slice(start, end)));
      } else if (limit <= chunk.length) {
        at = limit;
        blocks.push(this.#cutLine(this.#take(chunk.slice(start, limit))));
      } else break;
      start = at;
    }
    this.#hold(chunk.slice(start));
    return blocks;
  }

  end(): Block[] {
    return this.#characters === 0 ? [] : [this.#take('')];
  }

  #hold(text: string): void {
    if (text !== '') this.#pieces.push(text);
    this.#characters += text.length;
  }

  #take(last: string): Block {
    const block = { text: this.#pieces.splice(0).join('') + last, line: this.#line };
    this.#line += this.#breaks;
    this.#characters = this.#breaks = 0;
    return block;
  }

  /** A line this long is a batch of records or a whole escaped log, and is best cut between two of them. */
  #cutLine({ text, line }: Block): Block {
    const tail = text.slice(-2 * BLOCK_CHARACTERS);
    const gap = tail.includes('},{') ? tail.lastIndexOf('},{') : tail.lastIndexOf('\\n');
    const end = gap < 0 ? text.length : text.length - tail.length + gap + 2;
    this.#hold(text.slice(end));
    return { text: text.slice(0, end), line };
  }
}

export function linesOf({ text }: Block): string[] {
  return (text.endsWith('\n') ? text.slice(0, -1) : text).split('\n');
}
