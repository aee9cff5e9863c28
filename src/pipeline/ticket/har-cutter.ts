/** As in {"log":{"entries":[{ */
const ENTRY_DEPTH = 4;

export interface HarPiece {
  text: string;
  /** It is one whole object of a list in `log`, such as an entry or a page. Other pieces are what lies between. */
  isItem: boolean;
}

/** Cuts a HAR's text, which comes in chunks, so that no more than one entry has to be held at a time. */
export class HarCutter {
  #pending = '';
  #open: string[] = [];
  #isInString = false;
  /** Where to go on in the next chunk, past a character that is escaped. */
  #skip = 0;

  push(chunk: string): HarPiece[] {
    const pieces: HarPiece[] = [];
    let start = 0;
    const cut = (end: number, isItem: boolean): void => {
      pieces.push({ text: this.#pending + chunk.slice(start, end), isItem });
      [this.#pending, start] = ['', end];
    };
    const mark = /["\\{}[\]]/g;
    mark.lastIndex = this.#skip;
    let next = this.#skip;
    while (mark.test(chunk)) {
      const char = chunk[mark.lastIndex - 1] as string;
      if (char === '\\') mark.lastIndex++;
      next = mark.lastIndex;
      if (char === '"') this.#isInString = !this.#isInString;
      else if (this.#isInString || char === '\\') continue;
      else if (char === '{' || char === '[') {
        this.#open.push(char);
        if (this.#isInItem) cut(next - 1, false);
      } else {
        if (this.#isInItem) cut(next, true);
        this.#open.pop();
      }
    }
    this.#skip = Math.max(0, next - chunk.length);
    this.#pending += chunk.slice(start);
    return pieces;
  }

  end(): HarPiece {
    return { text: this.#pending, isItem: false };
  }

  get #isInItem(): boolean {
    return this.#open.length === ENTRY_DEPTH && this.#open.join('') === '{{[{';
  }
}
