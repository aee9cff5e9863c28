import { diffArrays } from 'diff';
import { compareFailure } from '../../signature/compare.ts';
import type { Signature } from '../../signature/failure.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import type { Clues, SourceLine } from './clues.ts';
import type { Explained } from './log.ts';

/** How far a run is from the customer's log, in parts from 0 to 1. */
export interface Distance {
  /** The functions of the trace that never ran, and the line that failed. */
  reach: number;
  frames: number;
  type: number;
  message: number;
  /** The code, the status and the causes. */
  details: number;
  log: number;
}

const WEIGHTS: Distance = { reach: 2, frames: 3, type: 2, message: 2, details: 1, log: 4 };

export function distanceOf(run: ScenarioRun, signature: Signature, clues: Clues, explained: Explained): Distance {
  const { failure = { exception_type: '', message: '', frames: [] }, report } = run;
  const { fields } = compareFailure(signature, failure);
  const differs = (...names: string[]): boolean =>
    fields.some(({ field, matches }) => names.includes(field) && !matches);
  const entered = signature.top_frames.filter(([module, name]) =>
    report?.ran.some((each) => each[0] === module && [name, '*'].includes(each[1])),
  );
  const { total, missing, inOrder, extra } = explained;
  return {
    reach: (entered.length > 0 || signature.top_frames.length === 0 ? 0 : 0.5) + (ranFailingLine(run, clues) ? 0 : 0.5),
    frames: 1 - shared(signature.top_frames.map(String), failure.frames.map(String)),
    type: Number(differs('exception_type')),
    message: differs('message') ? 1 - 0.9 * likeness(clues.message, messageOf(run, clues)) : 0,
    details: Number(differs('code', 'status', 'causes')),
    log:
      total === 0
        ? Math.sign(missing.length)
        : (2 * (total - inOrder) + missing.length + Math.min(extra, total) / 4) / (3.25 * total),
  };
}

export function sum(distance: Distance): number {
  return Object.entries(WEIGHTS).reduce(
    (total, [part, weight]) => total + weight * distance[part as keyof Distance],
    0,
  );
}

export function ranFailingLine({ report }: ScenarioRun, { failingLine, blamedLines }: Clues): boolean {
  const hasRun = ({ path, line }: SourceLine): boolean =>
    (report?.executed[path] ?? []).some(([first, last]) => first <= line && line <= last);
  return failingLine ? hasRun(failingLine) : blamedLines.length === 0 || blamedLines.some(hasRun);
}

/** What a run says in the place of the customer's message: its error's, or else the likest line that it printed. */
export function messageOf({ failure, output }: ScenarioRun, { message }: Clues): string {
  if (failure && !failure.exception_type.startsWith('faultcase.')) return failure.message;
  const lines = `${output?.stdout ?? ''}\n${output?.stderr ?? ''}`
    .split('\n')
    .filter((line) => !line.startsWith('[faultcase]'));
  const score = (line: string): number => likeness(message, line) + (line.includes('sample-') ? 0.1 : 0);
  return lines.slice(-200).toSorted((a, b) => score(b) - score(a))[0] ?? '';
}

function likeness(wanted: string, given: string): number {
  const wordsOf = (text: string): string[] => text.slice(0, 2000).match(/[\p{L}\p{N}]+/gu) ?? [];
  const [a, b] = [wordsOf(wanted), wordsOf(given)];
  return (shared(a, b) + (b.length > 0 ? shared(b, a) : 0)) / 2;
}

/** The share of `wanted` that `given` has, in the same order. */
function shared(wanted: string[], given: string[]): number {
  if (wanted.length === 0) return 1;
  const common = diffArrays(wanted, given).filter(({ added, removed }) => !added && !removed);
  return common.reduce((count, { value }) => count + value.length, 0) / wanted.length;
}
