const HEAD = 3;

/** Finds any number of given values in one pass over a text, each where it stands as a word of its own. */
export class ValueIndex {
  /** By the first characters of the values, longest first. */
  readonly #lengths = new Map<number, number[]>();
  readonly #has: (value: string) => boolean;

  /** The caller keeps the values, so that they are in memory only once. */
  constructor(has: (value: string) => boolean) {
    this.#has = has;
  }

  add(value: string): void {
    if (value.length < HEAD) return;
    const lengths = this.#lengths.get(headAt(value, 0)) ?? [];
    if (lengths.includes(value.length)) return;
    this.#lengths.set(
      headAt(value, 0),
      [...lengths, value.length].sort((a, b) => b - a),
    );
  }

  *find(text: string): Iterable<{ at: number; value: string }> {
    if (this.#lengths.size === 0) return;
    for (let at = 0; at + HEAD <= text.length; at++) {
      const lengths = isInWord(text, at - 1) ? undefined : this.#lengths.get(headAt(text, at));
      if (!lengths) continue;
      for (const length of lengths) {
        if (at + length > text.length || isInWord(text, at + length)) continue;
        const value = text.slice(at, at + length);
        if (!this.#has(value)) continue;
        yield { at, value };
        at += length - 1;
        break;
      }
    }
  }
}

function headAt(text: string, at: number): number {
  return ((text.charCodeAt(at) & 255) << 16) | ((text.charCodeAt(at + 1) & 255) << 8) | (text.charCodeAt(at + 2) & 255);
}

function isInWord(text: string, at: number): boolean {
  if (at < 0 || at >= text.length) return false;
  const code = text.charCodeAt(at);
  return (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122);
}
