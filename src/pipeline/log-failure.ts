import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { usageError } from '../core/errors.ts';
import { LIMITS, MB } from '../core/limits.ts';
import { excerpt } from '../core/text.ts';
import { Scrubber } from '../scrub/scrubber.ts';
import type { LoggedFailure } from '../signature/compare.ts';
import { deriveSignature } from '../signature/derive.ts';
import type { Frame, Signature } from '../signature/failure.ts';
import { identifyingFrames, moduleName } from '../signature/identity.ts';
import { siteOf, withSite } from '../signature/site.ts';
import type { Candidate } from '../signature/tally.ts';
import type { Trace, TraceFrame } from '../signature/trace.ts';
import { projectRoot } from './ticket/draft/project-root.ts';
import { authoringOf } from './ticket/languages.ts';
import { filesToScan } from './ticket/roles.ts';
import { type Scanned, type ScanOptions, scanText } from './ticket/scan.ts';
import { isSourceName } from './ticket/sources.ts';
import { STDIN, textOf } from './ticket/text-stream.ts';
import { unpackInputs } from './ticket/unpack.ts';

export interface LogFailure {
  language: string;
  /** The language's name, where no bundle can be made for it yet. */
  unsupported?: string;
  failure: LoggedFailure;
  /** The same for the same bug on any machine. */
  fingerprint: string;
  signature: Signature;
  file: string;
  line: number;
  count: number;
  others: OtherFailure[];
}

export interface OtherFailure {
  /** What to give `--pick`. */
  pick: number;
  language: string;
  exception_type: string;
  /** Its first line. */
  message: string;
  fingerprint: string;
  file: string;
  line: number;
  count: number;
}

/** The failure in a log, a pipe, standard input (`-`) or a folder of a ticket's files. Undefined where there is none. */
export async function readLogFailure(path: string, options: ScanOptions): Promise<LogFailure | undefined> {
  const scrubber = new Scrubber(options.scrub);
  const { ranked, chosen } = await scanText(await textsIn(path, scrubber, options), options);
  if (!chosen) return undefined;
  const shown = scrubbed(chosen, scrubber);
  const { language, trace, fingerprint, file, count } = shown;
  const { message, code, status, test, causes, line } = trace;
  const name = frameNamer(chosen);
  return {
    language: language.id,
    unsupported: authoringOf(language) ? undefined : language.name,
    failure: { ...typeOf(trace), message, frames: trace.frames.flatMap(name), code, status, test, causes },
    fingerprint,
    signature: signatureOf(shown),
    file,
    line,
    count,
    others: ranked.flatMap((each, at) => (each === chosen ? [] : summarise(scrubbed(each, scrubber), at + 1))),
  };
}

export function signatureOf(candidate: Candidate): Signature {
  const { language, trace, fingerprint } = candidate;
  const frames = identifyingFrames(language, trace).flatMap(frameNamer(candidate));
  return withSite({ ...deriveSignature(fingerprint, trace, frames), ...typeOf(trace) }, siteOf(language, trace));
}

function typeOf({ type, className }: Trace): Pick<LoggedFailure, 'exception_type' | 'error_name'> {
  return className ? { exception_type: className, error_name: type } : { exception_type: type };
}

async function textsIn(path: string, scrubber: Scrubber, options: ScanOptions): Promise<Scanned[]> {
  if (path === STDIN) return [{ name: 'stdin', path }];
  const stats = await stat(path).catch(() => undefined);
  if (stats && !stats.isFile() && !stats.isDirectory()) return [{ name: path, path }];
  const files = await unpackInputs([path], undefined, { ...options, onProgress: undefined });
  if (files.length === 0 && stats?.isFile())
    throw usageError(`${basename(path)} is not text.`, 'Unpack it first, if it is an archive.');
  for (const file of files.filter(({ size, isPacked }) => size <= MB && !isPacked)) {
    scrubber.learn(await textOf(file, LIMITS.inputBytes), isSourceName(file.name));
  }
  // Those that `run` reads, so that both number the failures alike.
  const likely = filesToScan(files);
  return likely.length > 0 ? likely : files;
}

/** Only what is reported is scrubbed, so that a large log is still read at full speed. */
function scrubbed(candidate: Candidate, scrubber: Scrubber): Candidate {
  const { trace, file } = candidate;
  const causes = trace.causes.map((cause) => ({ ...cause, message: scrubber.conceal(cause.message) }));
  return {
    ...candidate,
    file: scrubber.conceal(file),
    trace: {
      ...trace,
      message: scrubber.conceal(trace.message),
      test: trace.test && scrubber.conceal(trace.test),
      url: trace.url && scrubber.conceal(trace.url),
      member: trace.member && { ...trace.member, message: scrubber.conceal(trace.member.message) },
      causes,
    },
  };
}

/** Names a frame by its package, or by its path from the project's root. The runtime's frames are left out. */
function frameNamer({ language: { ownerOf }, trace }: Candidate): (frame: TraceFrame) => Frame[] {
  const root = projectRoot(
    trace.frames.filter((frame) => ownerOf(frame).kind === 'app'),
    trace.frames,
  );
  return (frame) => {
    const { path, name, scope } = frame;
    const owner = ownerOf(frame);
    if (owner.kind === 'runtime') return [];
    if (owner.kind === 'library') return [[owner.module, name]];
    // A test runner prints paths from the project's root already.
    const isRelative = !/^(?:\/|\.\.\/|\w+:)/.test(path);
    const inApp = isRelative
      ? path.replace(/^\.\//, '')
      : path.startsWith(root)
        ? path.slice(root.length)
        : path.replace(/.*\//, '');
    return [[`app/${scope ?? moduleName(inApp)}`, name]];
  };
}

function summarise({ language, trace, fingerprint, file, count }: Candidate, pick: number): OtherFailure {
  const { type, className = type, message, line } = trace;
  return {
    pick,
    language: language.id,
    exception_type: className,
    message: excerpt(message),
    fingerprint,
    file,
    line,
    count,
  };
}
