import { IS_NUMBER, isPlain } from './plain-words.ts';
import { IS_DATE, keyOf, mapWords, unescaped } from './words.ts';

const DAY_MS = 86_400_000;
const FIRST_DAY = Date.UTC(2020, 0, 1);
/** A multiple of four, so that leap days stay valid. */
const YEARS_AHEAD = 72;
const MOST_TRIES = 50;
const ALPHABETS = { 0: '0123456789', e: 'eabcdf', x: 'xabcdefghijklmnopqrstuvwyz', é: 'éàâçèêëîïôùûü' };

/**
 * Puts a made-up word of the same shape in the place of each of the customer's, the same one wherever it appears.
 * It comes from the word's rank and never from its letters, so words of one shape keep their order and nothing else.
 */
export class Disguise {
  readonly #madeUp: ReadonlyMap<string, string>;

  private constructor(madeUp: ReadonlyMap<string, string>) {
    this.#madeUp = madeUp;
  }

  /** For those of the `words` that are neither plain nor `shown` elsewhere. Both are keys. */
  static of(words: Iterable<string>, shown: ReadonlySet<string>): Disguise {
    const own = new Set([...words].filter((word) => !isPlain(word) && !shown.has(word)));
    const [counts, madeUp] = [new Map<string, number>(), new Map<string, string>()];
    for (const word of [...own].sort()) {
      const shape = shapeOf(word);
      const next = (): string => {
        const count = (counts.get(shape) ?? 0) + 1;
        counts.set(shape, count);
        return shape === 'date' ? dateLike(word, count) : spell(shape, count);
      };
      const isTaken = (other: string): boolean => own.has(other) || shown.has(other) || isPlain(other);
      let other = next();
      for (let tries = 1; tries < MOST_TRIES && isTaken(other); tries++) other = next();
      madeUp.set(word, other);
    }
    return new Disguise(madeUp);
  }

  get words(): string[] {
    return [...this.#madeUp.keys()];
  }

  get madeUp(): string[] {
    return [...this.#madeUp.values()];
  }

  except(kept: Iterable<string>): Disguise {
    const madeUp = new Map(this.#madeUp);
    for (const word of kept) madeUp.delete(word);
    return new Disguise(madeUp);
  }

  has(key: string): boolean {
    return this.#madeUp.has(key);
  }

  readonly text = (text: string): string => substitute(text, this.#madeUp);

  /** Of a value that JSON can hold. */
  data<T>(value: T): T {
    return value === undefined ? value : JSON.parse(this.text(JSON.stringify(value)));
  }
}

export function substitute(text: string, others: ReadonlyMap<string, string>): string {
  return mapWords(text, (word) => {
    const other = others.get(keyOf(word));
    return other === undefined ? word : writtenLike(word, other);
  });
}

/** A word of the same shape from the other end of its range. Made-up numbers are low, and made-up dates are past. */
export function opposite(word: string): string {
  if (IS_DATE.test(word)) return word.replace(/^\d{4}/, (year) => String(Number(year) + YEARS_AHEAD));
  if (IS_NUMBER.test(word)) return word.replace(/(?<!^|,)\d/g, (digit) => String(9 - Number(digit))).replace(/^1/, '9');
  return word.replace(/[xq0-9]/g, (char) => ({ x: 'q', q: 'x' })[char] ?? String(9 - Number(char)));
}

export function shapeOf(word: string): string {
  if (IS_DATE.test(word)) return 'date';
  // In JSON, a number may not start with a zero.
  if (IS_NUMBER.test(word))
    return word
      .replace(/(?<!^|,)\d/g, '#')
      .replace(/^0/, '\0')
      .replace(/\d/g, '1')
      .replaceAll('#', '0');
  const letter = /^(?=.*\d)[\da-f]+$/.test(word) ? 'e' : 'x';
  return word
    .replace(/[a-z]/g, letter)
    .replace(/\d/g, '0')
    .replace(/[^ -~]/gu, 'é');
}

/** Counts from the right, each place in its own alphabet. */
function spell(shape: string, count: number): string {
  let rest = count;
  const places = [...shape].reverse().map((place) => {
    const alphabet = ALPHABETS[place as keyof typeof ALPHABETS] ?? (place === '\0' ? '0' : place);
    const char = alphabet[rest % alphabet.length];
    rest = Math.floor(rest / alphabet.length);
    return char;
  });
  return places.reverse().join('');
}

function dateLike(word: string, count: number): string {
  return new Date(FIRST_DAY + count * DAY_MS).toISOString().slice(0, 10) + word.slice(10).replace(/\d/g, '0');
}

/** With the capitals and the escapes of `word`. */
function writtenLike(word: string, other: string): string {
  const original = [...unescaped(word)];
  const cased = [...other].map((char, at) => (/\p{Lu}/u.test(original[at] ?? '') ? char.toUpperCase() : char)).join('');
  if (word.includes('%')) return encodeURIComponent(cased);
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return word.includes('\\') ? cased.replace(/[^ -~]/g, escaped) : cased;
}
