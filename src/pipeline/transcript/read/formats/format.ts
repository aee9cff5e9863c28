import { recordOf } from '../../../../core/json.ts';
import type { Call } from '../call.ts';

/** No format is a contract, so every field of a record is checked where it is used. */
export type Fields = Record<string, unknown>;

/** What a transcript says of itself. Its reader fills this in as it goes. */
export interface About {
  /** Where the session began. */
  cwd?: string;
  commit?: string;
}

export interface TranscriptFormat {
  name: string;
  /** Whether no later format in the table has such a record. */
  recognises(record: Fields): boolean;
  reader(about: About): Reader;
}

export interface Reader {
  /** The calls that this record completes. */
  read(record: Fields, line: number): Call[];
  /** Those that never got a result. */
  end(): Call[];
}

/** The first that is a string. */
export function stringOf(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === 'string');
}

export function integerOf(...values: unknown[]): number | undefined {
  return values.find((value): value is number => Number.isSafeInteger(value));
}

/** An object, also one that is written as a string. */
export function parseFields(value: unknown): Fields {
  if (typeof value !== 'string') return recordOf(value);
  try {
    return /^\s*\{/.test(value) ? recordOf(JSON.parse(value)) : {};
  } catch {
    return {};
  }
}

/** Of a string, a block or a list of blocks. */
export function textIn(content: unknown): string {
  const texts = (Array.isArray(content) ? content : [content]).map((each) =>
    stringOf(each, recordOf(each).text, recordOf(each).content),
  );
  return texts.filter(Boolean).join('\n');
}

const MOST_WAITING = 500;

/** Calls that wait for their results, by id. A rewound session leaves some behind for good. */
export class Waiting<T> extends Map<unknown, T> {
  override set(id: unknown, call: T): this {
    if (this.size >= MOST_WAITING) this.delete(this.keys().next().value);
    return super.set(id, call);
  }

  take(id: unknown): T | undefined {
    const call = this.get(id);
    this.delete(id);
    return call;
  }
}

const MOST_RECENT = 25_000;

/** The ids of calls that are done. The oldest are forgotten, long after anything could repeat them. */
export class Done {
  #recent = new Set<unknown>();
  #older = new Set<unknown>();

  has(id: unknown): boolean {
    return this.#recent.has(id) || this.#older.has(id);
  }

  add(id: unknown): void {
    if (this.#recent.size >= MOST_RECENT) [this.#older, this.#recent] = [this.#recent, new Set()];
    if (id !== undefined) this.#recent.add(id);
  }
}
