import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { posix } from 'node:path';
import type { Recording } from '../../bundle/recording.ts';
import { fileOf } from '../../bundle/tree.ts';
import { readZip } from '../../bundle/zip.ts';
import { usageError } from '../../core/errors.ts';
import { tooLarge } from '../../core/given-file.ts';
import { LIMITS, MB } from '../../core/limits.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { stem } from '../../core/text.ts';
import { type InputFile, isSkipped, listInputs, MOST_FILES, requireSize } from './files.ts';
import type { Format } from './formats/format.ts';
import { html } from './formats/html.ts';
import { mail } from './formats/mail.ts';
import { sentry } from './formats/sentry.ts';
import { trackers } from './formats/trackers.ts';
import { looksLikeHar } from './har.ts';
import { looksLikeRecording, parseRecording, partsOf } from './recording/parts.ts';
import { isCaseName, isSourceName } from './sources.ts';
import { tarFiles } from './tar.ts';
import { openText, STDIN, standardInput, textOf } from './text-stream.ts';

const FORMATS: Format[] = [mail, html, sentry, trackers];
const DEEPEST = 4;
const LARGEST_CONVERTED = 64 * MB;

/** A text file that arrived, on disk or inside something else. */
export interface Arrival extends InputFile {
  bytes?: Buffer;
  isHar: boolean;
}

/** Opens archives, mails and exports until only plain text files are left. What is not text is left out. */
export async function unpackInputs(
  inputs: string[],
  out: string | undefined,
  options: ExecutionOptions,
): Promise<Arrival[]> {
  const piped = await Promise.all(
    inputs.map(
      async (input) =>
        input === STDIN ||
        (await stat(input).then(
          (stats) => stats.isFIFO(),
          () => false,
        )),
    ),
  );
  const { files, skipped } = await listInputs(
    inputs.filter((_, i) => !piped[i]),
    out,
    options.maxInputBytes,
  );
  for (const name of skipped) notice(options, `Left out ${name}, which is a link or a special file.`);
  const maxBytes = options.maxInputBytes ?? LIMITS.inputBytes;
  const arrivals: Arrival[] = [];
  const recordings: [name: string, recording: Recording][] = [];
  let unpackedBytes = 0;

  const take = async (arrival: Pick<Arrival, 'name' | 'path' | 'bytes'>, depth: number): Promise<void> => {
    const { name, path, bytes } = arrival;
    const read = async (): Promise<Buffer> => bytes ?? readFile(path);
    const inner = async (part: string, content: Buffer | string, innerDepth = depth + 1): Promise<void> => {
      unpackedBytes += content.length;
      if (unpackedBytes > maxBytes) throw tooLarge(`What ${name} holds is`, maxBytes);
      await take(
        { name: posix.join(posix.dirname(name), safeName(part)), path: '', bytes: Buffer.from(content) },
        innerDepth,
      );
    };
    const size = bytes?.length ?? (await stat(path)).size;
    const stream = await openText(arrival, options.maxInputBytes ?? LIMITS.logBytes, options.signal);
    stream.close();
    const { encoding, head, isPacked } = stream;
    if (head.startsWith('PK\x03\x04') && depth < DEEPEST && !/\.([a-z]{3}x|od[tsp]|jar|whl)$/i.test(name)) {
      for (const [entry, content] of zipEntries(name, bytes ?? path, size, maxBytes)) await inner(entry, content);
      return;
    }
    const tar = depth < DEEPEST ? await tarFiles(bytes ?? path, maxBytes - unpackedBytes) : undefined;
    if (tar instanceof Map && arrivals.length + wantedIn(tar.keys()).length <= MOST_FILES) {
      for (const [entry, part] of wantedIn(tar.keys())) await inner(part, tar.get(entry) as Buffer);
      return;
    }
    // The rest of the ticket may be enough, and a tar of one huge log still reads as a stream of text.
    if (tar) notice(options, `${name} was not unpacked: it ${tar instanceof Map ? 'holds too many files' : tar}.`);
    if (!encoding) {
      notice(options, `Left out ${name}, which is not text and so cannot be scrubbed.`);
      return;
    }
    if (looksLikeRecording(name, head)) {
      recordings.push([name, parseRecording(name, await textOf(arrival, maxBytes))]);
      return;
    }
    const isHar = looksLikeHar(name.replace(/\.gz$/i, ''), head);
    // It is read whole later, after much other work.
    if (isSourceName(name)) requireSize({ name, size }, maxBytes);
    const formats =
      depth < DEEPEST && !isHar && size <= LARGEST_CONVERTED ? FORMATS.filter(({ mayBe }) => mayBe(head)) : [];
    for (const format of formats) {
      const parts = await format.read(await textOf(arrival, maxBytes), posix.basename(stem(name)), read);
      if (!parts) continue;
      // What a format wrote is final. An attachment may be in a format itself.
      for (const { name: part, content } of parts)
        await inner(part, content, typeof content === 'string' ? DEEPEST : depth + 1);
      return;
    }
    if (
      arrivals.push({
        ...arrival,
        name: isPacked ? name.replace(/\.gz$/i, '') : name,
        size,
        encoding,
        head,
        isPacked,
        isHar,
      }) > MOST_FILES
    ) {
      throw usageError(`The input holds more than ${MOST_FILES} files.`, "Give only the ticket's files.");
    }
  };
  for (const { name, path } of files) await take({ name, path }, 0);
  for (const input of inputs.filter((_, i) => piped[i]))
    await take({ name: 'stdin', path: '', bytes: await readPipe(input, maxBytes) }, 0);
  // A crash is often followed by the recordings of the workers that it stopped.
  const crashes = recordings.filter(([, { reason }]) => reason === 'crash');
  const newestFirst = (crashes.length > 0 ? crashes : recordings).toSorted(([, a], [, b]) => b.failed_at - a.failed_at);
  const [name, recording] = newestFirst[0] ?? [];
  if (!recording) return arrivals;

  if (recordings.length > 1)
    notice(options, `Took ${name}, one of ${recordings.length} recordings. To take another, give that alone.`);
  // The rest is from some other run.
  const others = arrivals.splice(0);
  arrivals.push(...others.filter((each) => isCaseName(each.name)));
  if (others.length > arrivals.length) notice(options, `${name} is a whole ticket, so the other files were not read.`);
  for (const [part, text] of Object.entries(partsOf(recording)))
    await take({ name: safeName(part), path: '', bytes: Buffer.from(text) }, DEEPEST);
  return arrivals;
}

function* zipEntries(
  name: string,
  content: Buffer | string,
  size: number,
  maxBytes: number,
): Iterable<[string, Buffer]> {
  const entries = readZip({ ...fileOf(''), content, size }, maxBytes);
  if (!entries) throw usageError(`${name} is a damaged zip archive.`, 'Ask for it again.');
  for (const [entry, part] of wantedIn(entries.keys())) {
    const bytes = entries.get(entry)?.();
    if (!bytes)
      throw usageError(
        `${entry} in ${name} is encrypted, damaged or over the limit of --max-input.`,
        'Unpack the archive yourself, and give its folder.',
      );
    yield [part, bytes];
  }
}

/** Each entry with its own path, less the one folder that most archives wrap their files in. */
function wantedIn(entries: Iterable<string>): [entry: string, path: string][] {
  const names = [...entries].filter((entry) => !/[\\/]$/.test(entry) && !safeName(entry).split('/').some(isSkipped));
  const top = `${safeName(names[0] ?? '').split('/')[0]}/`;
  const wrapped = names.every((entry) => safeName(entry).startsWith(top));
  return names.sort().map((entry) => [entry, safeName(entry).slice(wrapped ? top.length : 0)]);
}

/** A name that someone else chose, as a path that stays inside our folder. */
function safeName(name: string): string {
  const parts = name.split(/[\\/]/).filter((part) => !/^\.{0,2}$/.test(part));
  return (
    parts
      .slice(-12)
      .map((part) => part.replace(/[\p{Cc}:]/gu, '_').slice(-60))
      .join('/') || 'unnamed'
  );
}

async function readPipe(input: string, maxBytes: number): Promise<Buffer> {
  if (input === STDIN && process.stdin.isTTY)
    throw usageError('Standard input is a terminal.', 'Pipe the ticket in, or name its folder.');
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input === STDIN ? standardInput() : createReadStream(input)) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge('Standard input is', maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
