import { usageError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { plural } from '../../core/text.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';
import { AUTHORINGS } from '../../ecosystem/authorings.ts';
import { type Block, BlockCutter, linesOf } from '../../signature/blocks.ts';
import { rankFailures } from '../../signature/choose.ts';
import { LogReader } from '../../signature/log-reader.ts';
import { type Candidate, Tally } from '../../signature/tally.ts';
import type { Trace } from '../../signature/trace.ts';
import { authoringOf, UNREAD_LANGUAGES } from './languages.ts';
import type { Place } from './place.ts';
import { proseOf } from './prose.ts';
import { openText } from './text-stream.ts';
import { restateVersions } from './versions/sentences.ts';
import { joinVersions, type Line } from './versions.ts';

/** Of each end of a file, for the versions that it may state. */
const CHARACTERS_KEPT = 1024 * 1024;
const LONGEST_VERSION_LINE = 2000;

export interface ScanOptions extends ExecutionOptions {
  /** Which of several failures to take, from 1, in the order in which they are listed. */
  pick?: number;
  /** Or the place in the bundle of the one that was taken before. */
  at?: Place;
  /** Is given all that is taken from a file. */
  conceal?(text: string, file: string): string;
}

export interface Scanned {
  name: string;
  path: string;
  /** In place of a file, for what was inside another. */
  bytes?: Buffer;
  /** A person wrote it. */
  isTicket?: boolean;
}

export interface Scan {
  /** Every distinct failure, the one that the inputs are most likely about first. */
  ranked: Candidate[];
  chosen: Candidate | undefined;
  /** The likeliest failure in each language that bundles can be made for; or only the one that was picked. */
  failures: Map<Authoring, Trace & Place>;
  /** Lines that may state a version: those near either end of a file that hold a number. */
  versionLines: Line[];
  /** The languages of the traces that no bundle can be made from. */
  otherTraces: Set<string>;
}

/** One pass over each file, which may be a log of any size, or a pipe. `files` come most trusted first. */
export async function scanText(files: Scanned[], options: ScanOptions): Promise<Scan> {
  const { conceal = (text) => text } = options;
  const tally = new Tally();
  const otherTraces = new Set<string>();
  let versionLines: Line[] = [];
  let prose = '';
  for (const file of files) {
    const ends = (await scanFile(file, tally, options)).map((block) => ({
      ...block,
      text: conceal(block.text, file.name),
    }));
    const text = ends.map((block) => block.text).join('');
    versionLines = versionLines.concat(numberedLines(ends, file));
    for (const { language, trace } of UNREAD_LANGUAGES) if (trace.test(text)) otherTraces.add(language);
    if (file.isTicket) prose += `${proseOf(text)}\n`;
  }
  const names = (list: Scanned[]): string[] => list.map(({ name }) => name);
  const concealed = tally.candidates.map((each) => ({
    ...each,
    trace: JSON.parse(JSON.stringify(each.trace), (_, value) =>
      typeof value === 'string' ? conceal(value, each.file) : value,
    ),
  }));
  const ranked = rankFailures(concealed, {
    files: names(files),
    tickets: names(files.filter(({ isTicket }) => isTicket)),
    prose,
  });
  const { at } = options;
  const earlier = ranked.findIndex(({ file, trace }) => trace.line === at?.line && at.file.endsWith(`/${file}`));
  const pick = options.pick ?? (earlier > 0 ? earlier + 1 : undefined);
  const chosen = ranked[(pick ?? 1) - 1];
  if (!chosen && ranked.length > 0)
    throw usageError(
      `--pick is ${pick}, and the input holds ${plural(ranked.length, 'failure')}.`,
      'List them with `faultcase signature`.',
    );
  const failures: Scan['failures'] = new Map();
  for (const { language, trace, file } of pick && chosen ? [chosen] : ranked) {
    for (const authoring of trace.frames.length > 0 || trace.crashed
      ? [authoringOf(language)]
      : stacklessIn(language)) {
      if (!authoring) otherTraces.add(language.name);
      else if (!failures.has(authoring)) failures.set(authoring, { ...trace, file });
    }
  }
  return { ranked, chosen, failures, versionLines, otherTraces };
}

/** `TypeError: x` with no stack may be from any runtime that prints errors so. The code that was sent decides. */
function stacklessIn(language: Candidate['language']): (Authoring | undefined)[] {
  return language.id === 'node' ? AUTHORINGS : [authoringOf(language)];
}

/** Resolves to the blocks at the file's two ends. */
async function scanFile(file: Scanned, tally: Tally, options: ScanOptions): Promise<Block[]> {
  const stream = await openText(file, options.maxInputBytes ?? LIMITS.logBytes, options.signal);
  const reader = new LogReader((sighting) => tally.add(sighting, file.name));
  const cutter = new BlockCutter();
  const [head, tail]: [Block[], Block[]] = [[], []];
  let [seen, inTail] = [0, 0];
  const take = (block: Block): void => {
    reader.push(block);
    (seen < CHARACTERS_KEPT ? head : tail).push(block);
    if (seen >= CHARACTERS_KEPT) inTail += block.text.length;
    seen += block.text.length;
    while (inTail > CHARACTERS_KEPT) inTail -= (tail.shift() as Block).text.length;
  };
  try {
    if (!stream.encoding) throw usageError(`${file.name} is not text.`, 'Unpack it first, if it is an archive.');
    for await (const chunk of stream.chunks()) cutter.push(chunk).forEach(take);
  } finally {
    stream.close();
  }
  cutter.end().forEach(take);
  reader.end();
  return [...head, ...tail];
}

function numberedLines(blocks: Block[], { name: file, isTicket }: Scanned): Line[] {
  const restated = isTicket || /version/i.test(file) ? restateVersions(file) : (text: string) => [text];
  const withName = joinVersions();
  return blocks.flatMap((block) =>
    linesOf(block).flatMap((raw, i) => {
      const text = withName(raw.slice(0, LONGEST_VERSION_LINE).replace(/\r+$/, ''));
      return restated(text).flatMap((each) => (/\d/.test(each) ? { text: each, file, line: block.line + i } : []));
    }),
  );
}
