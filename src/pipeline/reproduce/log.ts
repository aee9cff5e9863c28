import { stripVTControlCharacters } from 'node:util';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import type { App } from '../ticket/draft/app.ts';
import type { Clues } from './clues.ts';

/** More lines than this of one kind are "many", and a run need not print as many. */
const MANY = 12;
const LEAST_FIXED_TEXT = 5;
const PRINTS = /^(print|console\.\w+|process\.std(out|err)\.write)$/;
const STAMP = /\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*(?:Z|[+-]\d\d:?\d\d)?\]? ?/g;

/** How much of what the customer's program printed before it failed a run printed too. */
export interface Explained {
  /** The lines of the log that this code could have printed. */
  total: number;
  /** Those of them that the run did not print. */
  missing: string[];
  /** Those of them that no healthy run prints: not progress, but a sign of something that happened. */
  unexplained: string[];
  /** How many more lines of those kinds it printed. */
  extra: number;
  /** How many of them it printed in their order, with their numbers, from the first on. */
  inOrder: number;
  /** How many more lines like the last of those the log goes on with. */
  goesOn: number;
  /** How many lines of those kinds the run printed. */
  printed: number;
}

interface Line {
  text: string;
  /** The same for lines that one statement prints, whatever their data. */
  kind: string;
  isFromCode: boolean;
}

/** The customer's log as lines of kinds, since our data is never theirs. */
export class Log {
  #templates: string[][];
  #words: Set<string>;
  #lines: Line[];

  constructor({ files }: App, { before, code }: Clues) {
    this.#templates = files.flatMap(({ outline: { calls, strings } }) => {
      const printed = calls.filter(({ callee }) => PRINTS.test(callee)).map(({ text }) => text);
      return strings
        .map((parts) =>
          parts
            .flatMap((part) => part.split(/%[sdjof]|\{\w*\}|\\[nt]/))
            .map((part) => part.trim())
            .filter(Boolean),
        )
        .filter((parts) => parts.join('').length >= LEAST_FIXED_TEXT && printed.some((call) => isInOrder(parts, call)));
    });
    this.#words = new Set(
      files.flatMap(
        ({ outline }) =>
          outline.strings
            .flat()
            .join(' ')
            .match(/\p{L}+/gu) ?? [],
      ),
    );
    // A trace quotes lines of code, and so does the head of a crash.
    this.#lines = this.#read(
      before.filter((line) => !/^\s/.test(line) && !(line.includes('(') && code.includes(line))).join('\n'),
    );
  }

  /** `healthy` is a run with no fault, whose kinds of line count too. */
  explainedBy(run: ScenarioRun, healthy: ScenarioRun = run): Explained {
    const [stdout, stderr] = [
      this.#read(run.report?.stdout ?? ''),
      this.#read(withoutTraces(run.output?.stderr ?? '')),
    ];
    const ours = [...stdout, ...stderr];
    const known = new Set([...ours, ...this.#read(healthy.report?.stdout ?? '')].map(({ kind }) => kind));
    const theirs = this.#lines.filter(({ kind, isFromCode }) => isFromCode || known.has(kind));
    const [missing, kinds] = [[] as Line[], new Set(theirs.map(({ kind }) => kind))];
    let extra = 0;
    for (const kind of kinds) {
      const wanted = theirs.filter((line) => line.kind === kind);
      const count = ours.filter((line) => line.kind === kind).length;
      missing.push(...wanted.slice(count, MANY));
      extra += Math.max(0, count - wanted.length);
    }
    const ordered = theirs.filter(({ kind }) => !stderr.some((line) => line.kind === kind));
    const printed = stdout.filter(({ kind }) => kinds.has(kind));
    const differs = ordered.findIndex((line, at) => !isAlike(line, printed[at]));
    const inOrder = differs < 0 ? ordered.length : differs;
    const rest = ordered.slice(inOrder);
    const goesOn = [...rest, undefined].findIndex((line) => line?.kind !== ordered[inOrder - 1]?.kind || !line);
    return {
      total: ordered.length,
      missing: missing.map(({ text }) => text),
      unexplained: missing.filter(({ kind }) => !known.has(kind)).map(({ text }) => text),
      extra,
      inOrder,
      goesOn: Math.min(goesOn, MANY),
      printed: printed.length,
    };
  }

  #read(output: string): Line[] {
    return stripVTControlCharacters(output)
      .split('\n')
      .slice(-2000)
      .flatMap((whole) => {
        const text = whole.slice(0, 500).replace(STAMP, '').trim();
        const template = this.#templates
          .filter((parts) => isInOrder(parts, text))
          .sort((a, b) => b.join('').length - a.join('').length)[0];
        const shape = text.replace(/[\p{L}\p{N}][\p{L}\p{N}_.@/-]*/gu, (word) => (this.#words.has(word) ? word : '*'));
        const kind = template?.join('*') ?? shape;
        // One word of data could be any line at all.
        return text === '' || kind === '*' || !/[*\p{L}]/u.test(kind)
          ? []
          : { text, kind, isFromCode: template !== undefined };
      });
  }
}

function isInOrder(parts: string[], text: string): boolean {
  let at = 0;
  return parts.every((part) => {
    const found = text.indexOf(part, at);
    at = found + part.length;
    return found >= 0;
  });
}

/** A small number beside the code's own words is a page or a count, and tells how far the program was. */
function isAlike(theirs: Line, ours: Line | undefined): boolean {
  const counts = ({ text }: Line): string => text.match(/(?<![\w.-])\d\b(?![.-]\d)/g)?.join() ?? '';
  return (
    theirs.kind === ours?.kind &&
    (!theirs.isFromCode || /sample-|\b42\b/.test(ours.text) || counts(theirs) === counts(ours))
  );
}

function withoutTraces(stderr: string): string {
  return stderr.replace(/^(\[faultcase\]|\s|Traceback |Node\.js v|\S+:\d+$).*/gm, '');
}
