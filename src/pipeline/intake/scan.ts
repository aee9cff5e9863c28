import type { Authoring } from '../../ecosystem/authoring.ts';
import { AUTHORINGS } from '../../ecosystem/authorings.ts';
import type { Trace } from '../../signature/trace.ts';
import type { Place } from './evidence.ts';
import { eachLine, type InputFile } from './files.ts';
import { OTHER_LANGUAGES } from './languages.ts';
import { joinVersions, type Line } from './versions.ts';

const LINES_KEPT = 5000;
const LONGEST_VERSION_LINE = 2000;
const ANY_OTHER_TRACE = new RegExp(OTHER_LANGUAGES.map(({ trace }) => trace.source).join('|'));

export interface Scan {
  /** The failure that the inputs are most likely about, in each language that they hold one of. */
  failures: Map<Authoring, Trace & Place>;
  /** Lines that may state a version: the first and last of each file that hold a number. */
  versionLines: Line[];
  otherTraces: Set<string>;
}

/** One pass over each file, which may be a log of any size. `files` come most trusted first. */
export async function scanText(files: InputFile[], signal?: AbortSignal): Promise<Scan> {
  const scan: Scan = { failures: new Map(), versionLines: [], otherTraces: new Set() };
  for (const file of files) {
    const readers = AUTHORINGS.map((authoring) => ({ authoring, reader: authoring.traceReader() }));
    const kept: Line[] = [];
    const withName = joinVersions();
    const visit = (text: string, line: number): void => {
      for (const { reader } of readers) reader.push(text);
      if (ANY_OTHER_TRACE.test(text))
        scan.otherTraces.add(OTHER_LANGUAGES.find(({ trace }) => trace.test(text))?.language ?? '');
      const stated = withName(text);
      if (
        /\d/.test(text) &&
        kept.push({ text: stated.slice(0, LONGEST_VERSION_LINE), file: file.name, line }) > 3 * LINES_KEPT
      ) {
        kept.splice(LINES_KEPT, LINES_KEPT);
      }
    };
    await eachLine(file, visit, signal);
    scan.versionLines = scan.versionLines.concat(kept);
    for (const { authoring, reader } of readers) {
      const best = reader.end().reduce<Trace | undefined>((a, b) => (a && weight(a) > weight(b) ? a : b), undefined);
      const earlier = scan.failures.get(authoring);
      if (best && (!earlier || weight(best) > weight(earlier)))
        scan.failures.set(authoring, { ...best, file: file.name });
    }
  }
  return scan;
}

/** What ended the program matters more than what it logged and survived. Within a file, the last wins. */
function weight({ frames, crashed }: Trace): number {
  return (frames.length > 0 ? 2 : 0) + (crashed ? 1 : 0);
}
