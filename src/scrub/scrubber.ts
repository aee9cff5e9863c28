import { createHmac } from 'node:crypto';
import type { Scrubbed } from '../bundle/evidence.ts';
import type { ScrubSettings } from '../core/options.ts';
import { CREDENTIAL_RULES } from './credentials.ts';
import { type Body, bodyOf } from './encoded.ts';
import { KEY_RULES, providerKeys } from './keys.ts';
import { Known } from './known.ts';
import { decoded, writtenLike } from './layers.ts';
import { HOME_RULES, PERSONAL_RULES } from './personal.ts';
import { type Found, matching, type Rule, type SecretKind } from './rule.ts';
import { type Hit, type Rules, search } from './search.ts';
import { joinLiterals } from './split.ts';
import { identityOf, isMarked, laidOutLike, standInFor, textLike } from './stand-ins.ts';

/** Bounds the list in the evidence, and not what is replaced. Those in code are all listed, for a later patch. */
const MOST_REPORTED = 2000;
/** Bounds the search for the key that signed a token. */
const MOST_SIGNATURES = 200_000;
const MOST_TRIES = 10;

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
  /** Says which findings are no secrets after all. */
  spares: (found: Found, text: string, isCode: boolean) => boolean = () => false;
  readonly #known: Known;
  readonly #keep: Set<string>;
  readonly #all: Rules;
  /** In bytes that are not text, the other rules would find what is not there. */
  readonly #sure: Rules;
  readonly #signingKeys = new Set<string>();
  #signatures = 0;

  /** `earlier` are the stand-ins of a bundle that was scrubbed before. `more` are rules beside the usual ones. */
  constructor({ patterns = [], keep = [] }: ScrubSettings = {}, earlier: string[] = [], more: Rule[] = []) {
    const custom = patterns.map((pattern) =>
      matching(new RegExp(pattern.includes('(?<secret>') ? pattern : `(?<secret>${pattern})`), 'custom'),
    );
    this.#known = new Known(earlier.map(decoded));
    const known: Rule = (text) => this.#known.findIn(text);
    const holdsSecrets = (body: Body): boolean => this.#firstIn(body.text, false, this.#rulesFor(body)) !== undefined;
    this.#all = {
      byShape: [...KEY_RULES, ...PERSONAL_RULES, known],
      byPlace: [...custom, ...CREDENTIAL_RULES, ...HOME_RULES, ...more],
      holdsSecrets,
    };
    this.#sure = { byShape: [providerKeys, known], byPlace: [], holdsSecrets: () => false };
    this.#keep = new Set(keep.map(decoded));
  }

  /** Notes the secrets of a text, so that they are also found where nothing around them gives them away. */
  learn(text: string, isCode = false, isWanted = (_: SecretKind) => true): void {
    if (isCode) this.#learnPieces(text);
    // A token is signed again with its secret's stand-in, so it waits until all secrets are known.
    for (const found of this.find(text, isCode)) if (found.kind !== 'jwt' && isWanted(found.kind)) this.#standIn(found);
  }

  /** Says that a secret already has this stand-in. */
  adopt(secret: string, standIn: string, kind: SecretKind = 'secret', everywhere = false): void {
    this.#known.set(decoded(secret), { kind, standIn: decoded(standIn), everywhere });
  }

  /** Says that a value is no secret. */
  keep(value: string): void {
    this.#keep.add(value);
  }

  /** What `scrub` would replace, decoded. One inside an encoded body has the place of that body. */
  *find(text: string, isCode = false, isText = true): Iterable<Found> {
    for (const hit of this.#hits(text, isCode, isText ? this.#all : this.#sure)) {
      if (!hit.body) yield hit;
      else for (const found of this.find(hit.body.text, false, hit.body.isText)) yield { ...found, at: hit.at };
    }
  }

  scrub(text: string, where: Where): string {
    // Another file may have given a secret away since this one was learned.
    if (where.isCode) this.#learnPieces(text);
    return this.#rewrite(text, where, this.#all);
  }

  /** Scrubs without reporting: a name, or a part of something that is itself reported. */
  conceal(text: string): string {
    return this.#rewrite(text, undefined, this.#all);
  }

  /** The first secret that is still in a text which should hold none: one that was seen before, or a provider's key. */
  leakIn(text: string): Found | undefined {
    return this.#firstIn(text, true, this.#sure);
  }

  /** Gives each piece of a secret that is split over literals its own part of the stand-in. */
  #learnPieces(code: string): void {
    const { joined, runs } = joinLiterals(code);
    for (const found of runs.length > 0 ? this.find(joined, true) : []) {
      const pieces = runs.find((run) => run.join('').includes(found.value)) ?? [];
      const standIn = pieces.join('').replace(found.value, () => this.#standIn(found));
      let at = 0;
      for (const piece of pieces) {
        const part = standIn.slice(at, piece === pieces.at(-1) ? undefined : at + piece.length);
        if (part !== piece) this.adopt(piece, part, found.kind, true);
        at += piece.length;
      }
    }
  }

  #rewrite(text: string, where: Where | undefined, rules: Rules): string {
    const parts: string[] = [];
    let [end, line] = [0, where?.line ?? 1];
    const add = (part: string): void => {
      parts.push(part);
      for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) line++;
    };
    for (const hit of this.#hits(text, where?.isCode ?? false, rules)) {
      add(text.slice(end, hit.at));
      const { body, kind } = hit;
      const plain = body
        ? body.encode(this.#rewrite(body.text, where && { file: where.file, line }, this.#rulesFor(body)))
        : this.#standIn(hit);
      const standIn = writtenLike(plain, text.slice(hit.at, hit.end));
      if (where && !body && (++this.count <= MOST_REPORTED || where.isCode))
        this.report.push({ kind, file: where.file, line, stand_in: kind === 'private_key' ? undefined : standIn });
      add(standIn);
      end = hit.end;
    }
    return end === 0 ? text : [...parts, text.slice(end)].join('');
  }

  *#hits(text: string, isCode: boolean, rules: Rules): Iterable<Hit> {
    for (const hit of search(text, isCode, rules)) {
      const identity = identityOf(hit);
      hit.isKnown = this.#known.has(identity);
      const isStandIn = this.#known.isStandIn(identity) || this.#known.isStandIn(hit.value) || isMarked(hit);
      if (hit.body || !(isStandIn || this.#keep.has(hit.value) || this.spares(hit, text, isCode))) yield hit;
    }
  }

  #firstIn(text: string, isCode: boolean, rules: Rules): Found | undefined {
    const [first] = this.#hits(text, isCode, rules);
    return first;
  }

  #rulesFor({ isText }: Body): Rules {
    return isText ? this.#all : this.#sure;
  }

  #standIn(found: Found): string {
    const { kind } = found;
    const value = identityOf(found);
    let standIn = this.#known.standInOf(value);
    // A very short secret has few stand-ins to choose from, so the last try is taken.
    for (let tries = 1; standIn === undefined; tries++) {
      const number = this.#known.nextNumber();
      const made = this.#madeUp({ ...found, value }, number);
      if (tries < MOST_TRIES && (made === value || this.#known.isStandIn(made))) continue;
      standIn = made;
      this.#known.set(value, { kind, standIn }, number);
    }
    return laidOutLike(standIn, found);
  }

  #madeUp(found: Found, number: number): string {
    if (found.kind === 'jwt') return this.#tokenLike(found.value, number);
    return found.kind === 'basic_credentials' ? this.#basicLike(found.value) : standInFor(found, number);
  }

  /** Its claims stay, less their own secrets, since code may read them. If we know the key, it still verifies. */
  #tokenLike(token: string, number: number): string {
    const [header = '', claims = '', signature = ''] = token.split('.');
    const body = bodyOf(claims, 'base64url');
    const concealed = this.conceal(body.text);
    const unsigned = `${header}.${concealed === body.text ? claims : body.encode(concealed)}`;
    const hash = /"HS(256|384|512)"/.exec(Buffer.from(header, 'base64url').toString())?.[1];
    const sign = (text: string, key: string): string => createHmac(`sha${hash}`, key).update(text).digest('base64url');
    for (const key of hash ? this.#keysToTry() : []) {
      if (sign(`${header}.${claims}`, key) !== signature) continue;
      this.#signingKeys.add(key);
      return `${unsigned}.${sign(unsigned, this.#known.standInOf(key) as string)}`;
    }
    return `${unsigned}.${textLike(signature.replaceAll('-', 'x'), number)}`;
  }

  *#keysToTry(): Iterable<string> {
    yield* this.#signingKeys;
    for (const key of this.#known.secrets()) {
      if (++this.#signatures > MOST_SIGNATURES) return;
      if (this.#known.kindOf(key) !== 'jwt') yield key;
    }
  }

  #basicLike(encoded: string): string {
    const [user = '', ...rest] = Buffer.from(encoded, 'base64').toString().split(':');
    const password = rest.join(':');
    let name = this.conceal(user);
    // With no password, the user name is the key.
    if (password === '' && name === user) name = this.#standIn({ kind: 'api_key', at: 0, value: user });
    const standIn = password && this.#standIn({ kind: 'password', at: 0, value: password });
    return Buffer.from(`${name}:${standIn}`).toString('base64');
  }
}
