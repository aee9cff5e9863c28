import { detached } from '../core/text.ts';
import { type Found, isPersonal, KINDS, type SecretKind } from './rule.ts';
import { isMarked, textLike } from './stand-ins.ts';
import { ValueIndex } from './value-index.ts';

interface Entry {
  kind: SecretKind;
  standIn: string;
  /** It is sought everywhere, although its shape does not call for that. */
  everywhere?: boolean;
}

/** Every secret that has been met, with its stand-in. */
export class Known {
  /** A log may hold millions of tokens. Where the stand-in can be made again, only its number and kind are kept. */
  readonly #entries = new Map<string, Entry | number>();
  /** Those that do not show by themselves what they are. */
  readonly #standIns: Set<string>;
  readonly #index = new ValueIndex((value) => this.#isSought(value));
  #last: number;

  constructor(earlierStandIns: string[]) {
    this.#standIns = new Set(earlierStandIns);
    this.#last = this.#standIns.size;
  }

  nextNumber(): number {
    return ++this.#last;
  }

  /** `number` is the one that the stand-in was made from. */
  set(secret: string, { kind, standIn, everywhere }: Entry, number?: number): void {
    const isPlain = number && isMarked({ value: standIn }) && standIn === textLike(secret, number);
    const entry = isPlain
      ? number * KINDS.length + KINDS.indexOf(kind)
      : { kind, standIn: detached(standIn), everywhere };
    this.#entries.set(detached(secret), entry);
    if (typeof entry !== 'number') this.#standIns.add(entry.standIn);
    if (this.#isSought(secret)) this.#index.add(secret);
  }

  has(secret: string): boolean {
    return this.#entries.has(secret);
  }

  standInOf(secret: string): string | undefined {
    const entry = this.#entries.get(secret);
    return typeof entry === 'number' ? textLike(secret, Math.floor(entry / KINDS.length)) : entry?.standIn;
  }

  kindOf(secret: string): SecretKind | undefined {
    const entry = this.#entries.get(secret);
    return typeof entry === 'number' ? KINDS[entry % KINDS.length] : entry?.kind;
  }

  isStandIn(value: string): boolean {
    return this.#standIns.has(value);
  }

  secrets(): Iterable<string> {
    return this.#entries.keys();
  }

  /** Where they stand in a text, with or without anything to say what they are. */
  *findIn(text: string): Iterable<Found> {
    for (const { at, value } of this.#index.find(text)) yield { kind: this.kindOf(value) as SecretKind, at, value };
  }

  /** A plain word, a short number or a name in a path is not a secret wherever else it appears. */
  #isSought(value: string): boolean {
    const entry = this.#entries.get(value);
    if (entry === undefined) return false;
    const kind = this.kindOf(value) as SecretKind;
    // Such a quote could be taken for the one that closes a string.
    if (kind === 'private_key' || /^["\\]|["\\]$|"[,:\]}]/.test(value)) return false;
    if (typeof entry !== 'number' && entry.everywhere) return true;
    if (kind === 'phone' || kind === 'bank_account') return value.length >= 8;
    const isDistinct = value.length >= 16 || (value.length >= 6 && /[^A-Za-z_-]/.test(value) && /\D/.test(value));
    return isDistinct && !isPersonal(kind);
  }
}
