import { createHmac } from 'node:crypto';
import type { Scrubbed } from '../bundle/evidence.ts';
import type { ScrubSettings } from '../core/options.ts';
import { escapeRegex } from '../core/text.ts';
import { CREDENTIAL_RULES } from './credentials.ts';
import { type Rewrite, rewriteBodies, rewriteEncoded } from './encoded.ts';
import { KEY_RULES } from './keys.ts';
import { PERSONAL_RULES } from './personal.ts';
import { type Found, matching, type Rule, type SecretKind, WORD_START } from './rule.ts';
import { standInFor, textLike } from './stand-ins.ts';

const MOST_REPORTED = 2000;
const MOST_SOUGHT = 2000;

export interface Where {
  file: string;
  /** Of the text's first line. */
  line?: number;
  isCode?: boolean;
}

/** Replaces secrets with stand-ins, the same one for a secret wherever it appears. */
export class Scrubber {
  readonly report: Scrubbed[] = [];
  count = 0;
  #known = new Map<string, { kind: SecretKind; standIn: string }>();
  #standIns = new Set<string>();
  #sought: string[] = [];
  #seek: RegExp | undefined;
  #rules: Rule[];
  #keep: Set<string>;
  /** Says which findings are no secrets after all. */
  spares: (found: Found, text: string, isCode: boolean) => boolean = () => false;

  /** `earlier` are the stand-ins of a bundle that was scrubbed before. */
  constructor({ patterns = [], keep = [] }: ScrubSettings = {}, earlier: string[] = []) {
    const custom = patterns.map((pattern) =>
      matching(new RegExp(pattern.includes('(?<secret>') ? pattern : `(?<secret>${pattern})`), 'custom'),
    );
    this.#rules = [...KEY_RULES, ...custom, ...CREDENTIAL_RULES, ...PERSONAL_RULES];
    this.#keep = new Set(keep);
    for (const standIn of earlier) this.#standIns.add(standIn);
  }

  /** Notes the secrets of a text, so that they are also found where nothing around them gives them away. */
  learn(text: string, isCode = false): void {
    // A token is signed again with its secret's stand-in, so it waits until all secrets are known.
    for (const found of this.#find(text, isCode)) if (found.kind !== 'jwt') this.#standIn(found);
  }

  /** Says that a secret already has this stand-in. */
  adopt(secret: string, standIn: string, kind: SecretKind = 'secret', everywhere = false): void {
    this.#known.set(secret, { kind, standIn });
    this.#standIns.add(standIn);
    // A plain word, or a name in a path, is not a secret wherever else it appears.
    const isDistinct =
      everywhere || secret.length >= 16 || (secret.length >= 6 && /[^A-Za-z_-]/.test(secret) && /\D/.test(secret));
    if (
      !isDistinct ||
      ['home_folder', 'email', 'card_number', 'private_key'].includes(kind) ||
      this.#sought.length >= MOST_SOUGHT
    )
      return;
    for (const [form, written] of [
      [secret, standIn],
      [encodeURIComponent(Buffer.from(secret).toString()), encodeURIComponent(standIn)],
    ] as const) {
      this.#known.set(form, { kind, standIn: written });
      this.#standIns.add(written);
      if (!this.#sought.includes(form)) this.#sought.push(form);
    }
    this.#seek = undefined;
  }

  scrub(text: string, where: Where): string {
    const { file, isCode = false } = where;
    let [result, end, line] = ['', 0, where.line ?? 1];
    const copy = (to: number): void => {
      const part = rewriteBodies(text.slice(end, to), this.#inBody({ file, line }));
      result += part;
      for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) line++;
    };
    for (const found of this.#find(text, isCode)) {
      copy(found.at);
      const standIn = this.#standIn(found);
      if (++this.count <= MOST_REPORTED)
        this.report.push({
          kind: found.kind,
          file,
          line,
          stand_in: found.kind === 'private_key' ? undefined : standIn,
        });
      result += standIn;
      line += standIn.split('\n').length - 1;
      end = found.at + found.value.length;
    }
    copy(text.length);
    return result;
  }

  /** The first secret that is still in a text which should hold none: one that was seen before, or a provider's key. */
  leakIn(text: string): Found | undefined {
    return this.#find(text, true, KEY_RULES.slice(-1))[0];
  }

  /** In order, and apart. Where two overlap, the earlier rule wins. */
  #find(text: string, isCode: boolean, rules = this.#rules): Found[] {
    const taken = new Uint8Array(text.length);
    const found: Found[] = [];
    for (const rule of [...rules, (each: string) => this.#seekKnown(each)]) {
      for (const each of rule(text, isCode)) {
        const span = taken.subarray(each.at, each.at + each.value.length);
        if (each.value === '' || span.includes(1)) continue;
        span.fill(1);
        if (!this.#standIns.has(each.value) && !this.#keep.has(each.value) && !this.spares(each, text, isCode))
          found.push(each);
      }
    }
    return found.sort((a, b) => a.at - b.at);
  }

  *#seekKnown(text: string): Iterable<Found> {
    if (this.#sought.length === 0) return;
    const longestFirst = this.#seek ? [] : this.#sought.toSorted((a, b) => b.length - a.length).map(escapeRegex);
    this.#seek ??= new RegExp(`${WORD_START}(?:${longestFirst.join('|')})(?![A-Za-z\\d])`, 'g');
    for (const { index, 0: value } of text.matchAll(this.#seek))
      yield { kind: this.#known.get(value)?.kind ?? 'secret', at: index, value };
  }

  #standIn(found: Found): string {
    const { kind, value } = found;
    const known = this.#known.get(kind === 'email' ? value.replace('%40', '@').replace(/%2B/gi, '+') : value)?.standIn;
    if (known) return kind === 'email' && !value.includes('@') ? known.replace('@', '%40') : known;
    let standIn: string;
    let number = this.#standIns.size;
    do {
      number++;
      standIn =
        kind === 'jwt'
          ? this.#tokenLike(value, number)
          : kind === 'basic_credentials'
            ? this.#basicLike(value)
            : standInFor(found, number);
    } while ((standIn === value || this.#standIns.has(standIn)) && number < this.#standIns.size + 10);
    if (kind === 'email')
      this.adopt(value.replace('%40', '@').replace(/%2B/gi, '+'), standIn.replace('%40', '@'), kind);
    this.adopt(value, standIn, kind);
    return standIn;
  }

  /** Its claims stay, less their own secrets, since code may read them. If we know the key, it still verifies. */
  #tokenLike(token: string, number: number): string {
    const [header = '', claims = '', signature = ''] = token.split('.');
    const unsigned = `${header}.${rewriteEncoded(claims, 'base64url', this.#inBody()) ?? claims}`;
    const hash = /"HS(256|384|512)"/.exec(Buffer.from(header, 'base64url').toString())?.[1];
    const sign = (text: string, key: string): string => createHmac(`sha${hash}`, key).update(text).digest('base64url');
    const key =
      hash &&
      [...this.#known].slice(0, MOST_SOUGHT).find(([secret]) => sign(`${header}.${claims}`, secret) === signature);
    return `${unsigned}.${key ? sign(unsigned, key[1].standIn) : textLike(signature.replaceAll('-', 'x'), number)}`;
  }

  #basicLike(encoded: string): string {
    const [user = '', ...rest] = Buffer.from(encoded, 'base64').toString().split(':');
    const password = rest.join(':');
    // With no password, the user name is the key.
    const name =
      password === ''
        ? this.#find(user, false)[0]
          ? this.conceal(user)
          : this.#standIn({ kind: 'api_key', at: 0, value: user })
        : this.conceal(user);
    return Buffer.from(`${name}:${password && this.#standIn({ kind: 'password', at: 0, value: password })}`).toString(
      'base64',
    );
  }

  /** In bytes that are not text, the looser rules would find what is not there. */
  #inBody(where?: Where): Rewrite {
    return (text, isText) =>
      !isText && !this.leakIn(text) ? text : where ? this.scrub(text, where) : this.conceal(text);
  }

  /** Scrubs without reporting: a name, or a part of something that is itself reported. */
  conceal(text: string): string {
    const [count, length] = [this.count, this.report.length];
    const scrubbed = this.scrub(text, { file: '' });
    [this.count, this.report.length] = [count, length];
    return scrubbed;
  }
}
