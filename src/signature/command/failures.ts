import { stripVTControlCharacters } from 'node:util';
import { BlockCutter } from '../blocks.ts';
import { rankFailures } from '../choose.ts';
import type { Failure, Frame, Site } from '../failure.ts';
import { identifyingFrames, moduleName } from '../identity.ts';
import type { Language } from '../language.ts';
import { LogReader } from '../log-reader.ts';
import { siteOf } from '../site.ts';
import { type Candidate, Tally } from '../tally.ts';
import { EXIT, type TraceFrame } from '../trace.ts';
import type { CommandOutput } from './criteria.ts';

/** Stands for the project's folder, wherever a command ran. */
export const APP_ROOT = '/repro/app';

const LONGEST_LINE = 300;
const COMPLAINT = /error|\bfail|fatal|panic|cannot|can't|could not|expected|not found|no such|invalid|denied|^not ok/i;
/** What a launcher says about any program that it started. */
export const LAUNCHER =
  /^(?:npm (?:error|ERR!|warn|notice)|> |\$ |ELIFECYCLE|error Command failed|info Visit|yarn run |make(?:\[\d+\])?: \*\*\*|exit status \d|Exit code:? \d|\[faultcase\])/;
// Such a line stands above any failure.
const HEADING = /^[=_*-]{3,} .* [=_*-]{3,}$|^\W*(?:fail(?:ed|ures?)?|errors?|expected)\W*$/i;
const DURATION = /\b\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds)\b/g;

/** One failure that an output shows. */
export interface Shown {
  failure: Failure;
  /** Those of its frames that tell it from another. */
  identifying: Frame[];
  site?: Site;
  /** It ended a program or failed a test, and was not merely logged. */
  crashed?: boolean;
  isTest?: boolean;
}

export function textOf({ stdout, stderr }: CommandOutput): string {
  return stdout === '' || stdout.endsWith('\n') ? stdout + stderr : `${stdout}\n${stderr}`;
}

/** The traces in an output. A failed test comes before what other tests logged. */
export function tracesIn(output: CommandOutput): Shown[] {
  const tally = new Tally();
  const [cutter, reader] = [new BlockCutter(), new LogReader((sighting) => tally.add(sighting, ''))];
  for (const block of [...cutter.push(textOf(output)), ...cutter.end()]) reader.push(block);
  reader.end();
  const isFailedTest = ({ isTest, trace }: Candidate): number => Number(isTest && trace.frames.length > 0);
  return rankFailures(tally.candidates, { files: [''], tickets: [], prose: '' })
    .sort((a, b) => isFailedTest(b) - isFailedTest(a))
    .map(({ language, trace, isTest }) => {
      const { type, message, frames, code, status, test, causes, crashed } = trace;
      const name = (frame: TraceFrame): Frame[] => nameFrame(language, frame);
      return {
        failure: {
          exception_type: type,
          message,
          frames: frames.flatMap(name),
          ...(code !== undefined && { code }),
          ...(status !== undefined && { status }),
          ...(test !== undefined && { test }),
          ...(causes.length > 0 && { causes }),
        },
        identifying: identifyingFrames(language, trace).flatMap(name),
        // It goes into a bundle, and a request's path may hold the customer's values.
        site: siteOf(language, { ...trace, url: undefined }),
        crashed,
        isTest,
      };
    });
}

/** Where there is no trace, a failure is an exit code and a line. Every line is one, the most telling first. */
export function linesIn({ stdout, stderr, exit }: CommandOutput, failedTest?: string): Failure[] {
  const [out, err] = [stdout, stderr].map((text) =>
    stripVTControlCharacters(text)
      .split(/[\r\n]/)
      .map((line) => line.trim().slice(0, LONGEST_LINE).replace(DURATION, '...'))
      .filter((line) => /\p{L}/u.test(line) && !LAUNCHER.test(line)),
  ) as [string[], string[]];
  const complaints = [...err, ...out].filter((line) => COMPLAINT.test(line) && !HEADING.test(line));
  const named = failedTest ? complaints.filter((line) => line.includes(failedTest)) : [];
  const lines = [...new Set([...named, ...complaints, ...err.toReversed(), ...out.toReversed()])];
  return (lines.length > 0 ? lines : ['the command failed, and printed nothing']).map((message) => ({
    exception_type: EXIT,
    message,
    frames: [],
    ...(exit !== undefined && { code: `exit ${exit}` }),
  }));
}

function nameFrame({ ownerOf }: Language, frame: TraceFrame): Frame[] {
  const { path, name, scope } = frame;
  const owner = ownerOf(frame);
  if (owner.kind !== 'app') return owner.kind === 'library' ? [[owner.module, name]] : [];
  // Outside the project, only a file's name is the same on every machine.
  const inApp = path.startsWith(`${APP_ROOT}/`)
    ? path.slice(APP_ROOT.length + 1)
    : path.replace(/^(?:\/|\w+:).*\/|^\//, '');
  return [[`app/${scope ?? moduleName(inApp.replace(/^(?:\.\.?\/)+/, ''))}`, name]];
}
