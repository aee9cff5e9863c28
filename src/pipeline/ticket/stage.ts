import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { foldPath } from '../../bundle/patch.ts';
import { fileAt, sha256 } from '../../bundle/tree.ts';
import { LIMITS, MB } from '../../core/limits.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { stem } from '../../core/text.ts';
import { isPersonal } from '../../scrub/rule.ts';
import type { Scrubber } from '../../scrub/scrubber.ts';
import { learnYaml } from '../../scrub/yaml.ts';
import { HarCutter } from './har-cutter.ts';
import { isCaseName, isSourceName } from './sources.ts';
import { openText } from './text-stream.ts';
import { isOnlyScanned } from './texts.ts';
import type { Arrival } from './unpack.ts';

const PIECE = MB;

export interface Staged {
  /** The SHA-256 of each file as it arrived, by its new name. */
  hashes: Record<string, string>;
  /** For whatever is taken from a file: scrubs it, unless that file is scrubbed already. */
  conceal(text: string, file: string): string;
}

/**
 * Writes what arrived to `folder` as scrubbed UTF-8 with line feeds, which is all that later stages read. Unless the
 * files are `shared`, a large log is written as it is: only a trace is taken from it, and it may name millions of people.
 */
export async function stageInputs(
  arrivals: Arrival[],
  folder: string,
  scrubber: Scrubber,
  options: ExecutionOptions,
  { shared = true } = {},
): Promise<Staged> {
  const large = new Set<Arrival>();
  for (const arrival of arrivals) {
    const { name, head } = arrival;
    const isLarge = (size: number): boolean =>
      !shared && !isSourceName(name) && !isCaseName(name) && isOnlyScanned({ name, size, head });
    let size = 0;
    for await (const piece of piecesOf(arrival, options)) {
      const skipsPeople = isLarge(Math.max(size, arrival.size));
      scrubber.learn(piece, isSourceName(name), (kind) => !skipsPeople || !isPersonal(kind));
      if (isCaseName(name)) learnYaml(scrubber, piece);
      size += piece.length;
    }
    if (isLarge(size)) large.add(arrival);
  }
  const taken = new Set<string>();
  const hashes = new Map<string, string>();
  const unscrubbed = new Set<string>();
  for (const arrival of arrivals) {
    const file = unique(scrubber.conceal(arrival.name), taken);
    await mkdir(dirname(join(folder, file)), { recursive: true });
    const scrubbed = async function* (): AsyncGenerator<string> {
      let line = 1;
      for await (const piece of piecesOf(arrival, options)) {
        const text = scrubber.scrub(piece, { file, line, isCode: isSourceName(file) });
        for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) line++;
        yield text;
      }
    };
    if (large.has(arrival)) unscrubbed.add(file);
    const pieces = large.has(arrival) ? piecesOf(arrival, options) : scrubbed();
    await pipeline(pieces, createWriteStream(join(folder, file)), { signal: options.signal });
    hashes.set(file, arrival.bytes ? sha256(arrival.bytes) : (await fileAt(arrival.path)).sha256);
  }
  return {
    hashes: Object.fromEntries(hashes),
    conceal: (text, file) => (unscrubbed.has(file) ? scrubber.conceal(text) : text),
  };
}

async function* piecesOf(arrival: Arrival, { maxInputBytes, signal }: ExecutionOptions): AsyncGenerator<string> {
  const stream = await openText(arrival, maxInputBytes ?? LIMITS.logBytes, signal);
  const cutter = arrival.isHar ? new HarCutter() : undefined;
  let pending = '';
  // A carriage return alone redraws a progress bar, and is no new line of the log.
  const normal = (text: string): string => (text.includes('\r') ? text.replace(/\r{1,2}\n/g, '\n') : text);
  try {
    for await (const chunk of stream.chunks()) {
      pending += cutter ? cutter.push(chunk).reduce((all, { text }) => all + text, '') : chunk;
      if (pending.length < PIECE) continue;
      const cut = cutter ? pending.length : safeCut(pending);
      yield normal(pending.slice(0, cut));
      pending = pending.slice(cut);
    }
    yield normal(pending + (cutter?.end().text ?? ''));
  } finally {
    stream.close();
  }
}

/** A place near the end that no secret lies across: not in a key's block, and between records where there are any. */
function safeCut(text: string): number {
  const from = text.length - PIECE / 8;
  const key = text.lastIndexOf('-----BEGIN ');
  if (key > from) return key;
  const tail = text.slice(from);
  for (const boundary of [/^[\s\S]*\n(?=\S)/, /^[\s\S]*\},?\r?\n/, /^[\s\S]*\n/, /^[\s\S]*\},/, /^[\s\S]*[,;] /]) {
    const before = boundary.exec(tail)?.[0];
    if (before) return from + before.length;
  }
  return text.length;
}

function unique(name: string, taken: Set<string>): string {
  const clashes = (path: string): boolean => [...taken].some((other) => `${other}/`.startsWith(`${foldPath(path)}/`));
  // A file cannot also be a folder.
  const flat = [...taken].some((other) => foldPath(name).startsWith(`${other}/`)) ? name.replaceAll('/', '-') : name;
  let free = flat;
  for (let n = 2; clashes(free); n++) free = `${stem(flat)}-${n}${posix.extname(flat)}`;
  taken.add(foldPath(free));
  return free;
}
