// Applies the rules to a text of any size, in bounded memory, and settles where their findings overlap.
import { MB } from '../core/limits.ts';
import { type Body, bodiesIn } from './encoded.ts';
import { decoded, type Layer, layersOf } from './layers.ts';
import { type Found, matchAt, type Rule } from './rule.ts';

const WINDOW = MB / 4;
/** More than any rule reads on either side of a secret. */
const MARGIN = 20_000;
/** A window does not end inside an encoded body. */
const ENCODED = /[\w+/=\\\s",-]*/y;

export interface Rules {
  /** These know a secret by its own characters, so they read only the text with every escape undone. */
  byShape: Rule[];
  /** These need the quotes and separators around it, which undoing an escape can blur, so they read every layer. */
  byPlace: Rule[];
  holdsSecrets(body: Body): boolean;
}

/** `at` and `end` are places in the text as it is written. `value` is decoded. */
export interface Hit extends Found {
  end: number;
  /** Where the secrets are inside an encoded body. */
  body?: Body;
}

/** In order, and apart. */
export function* search(text: string, isCode: boolean, rules: Rules): Iterable<Hit> {
  let done = 0;
  for (let start = 0; start < text.length; ) {
    const end = start + WINDOW + (matchAt(ENCODED, text, start + WINDOW)?.[0].length ?? 0);
    const from = Math.max(0, start - MARGIN);
    for (const hit of hitsIn(text.slice(from, end + MARGIN), isCode, rules)) {
      hit.at += from;
      hit.end += from;
      if (hit.at < Math.max(start, done) || hit.at >= end) continue;
      done = hit.end;
      yield hit;
    }
    start = end;
  }
}

function hitsIn(text: string, isCode: boolean, { byShape, byPlace, holdsSecrets }: Rules): Hit[] {
  const layers = layersOf(text);
  const plain = layers.at(-1) as Layer;
  const hits: Hit[] = [];
  const apply = (rule: Rule, layer: Layer): void => {
    for (const { kind, at, value, prefix } of rule(layer.text, isCode)) {
      const [start, end] = layer.source(at, at + value.length);
      if (value !== '') hits.push({ kind, at: start, end, prefix, value: layer === plain ? value : decoded(value) });
    }
  };
  for (const rule of byShape) apply(rule, plain);
  for (const rule of byPlace) for (const layer of layers) apply(rule, layer);
  for (const body of bodiesIn(plain.text)) {
    const [at, end] = plain.source(body.at, body.at + body.length);
    if (holdsSecrets(body)) hits.push({ kind: 'secret', at, end, value: '', body });
  }
  return withoutOverlaps(hits, text.length);
}

/** The longest wins, so that no part of a secret is left; of two alike, the one that the earlier rule found. */
function withoutOverlaps(hits: Hit[], length: number): Hit[] {
  if (hits.length < 2) return hits;
  const taken = new Uint8Array(length);
  return hits
    .sort((a, b) => b.end - b.at - (a.end - a.at))
    .filter(({ at, end }) => !taken[at] && !taken[end - 1] && taken.fill(1, at, end))
    .sort((a, b) => a.at - b.at);
}
