import { codeOf } from '../../ticket/draft/app.ts';
import type { Draft } from '../../ticket/draft/draft.ts';
import type { Sufficient } from '../../ticket/gate/gate.ts';
import { type Symptoms, symptomsOf } from '../../ticket/gate/symptoms.ts';
import type { Heard } from '../../ticket/traffic/recorded.ts';

const LINES_BEFORE = 2000;
const LINES_NEAR = 12;
const LINES_AFTER = 120;
const LONGEST_LINE = 2000;
const FRAME = /^\s+(at |File ")/;

/** What the inputs say about a fault, short of stating it. */
export interface Clues {
  type: string;
  message: string;
  /** The error's type, code and message, and those of its causes. */
  error: string;
  /** The log around the error, less its frames: properties, and the warnings that led up to it. */
  near: string;
  /** What the program printed before it failed. */
  before: string[];
  prose: string;
  code: string;
  symptoms: Symptoms;
  /** Responses that an input quotes without their requests. */
  quoted: Heard[];
}

export function cluesIn({ evidence, app }: Draft): Clues {
  const { failure, prose, unaddressed } = evidence;
  const { before, after } = logAround(evidence);
  const errors = [
    { exception_type: failure.type, message: failure.message },
    ...failure.causes,
    ...(failure.member ? [failure.member] : []),
  ];
  return {
    type: failure.type,
    message: failure.message.slice(0, 10 * LONGEST_LINE),
    error: [
      failure.code ?? '',
      ...errors.map(({ exception_type, message }) => `${exception_type}: ${message.slice(0, LONGEST_LINE)}`),
    ].join('\n'),
    near: [...before.slice(-LINES_NEAR), ...after.slice(1)]
      .filter((line, i, all) => !FRAME.test(line) && !/^\s+File "/.test(all[i - 1] ?? ''))
      .join('\n'),
    before,
    prose,
    code: codeOf(app),
    symptoms: symptomsOf(failure),
    quoted: unaddressed.slice(0, 5),
  };
}

/** How strongly the inputs point to a fault with these signs. The error itself counts for more than all the rest. */
export function weigh({ error, near, prose }: Clues, signs: RegExp | undefined): number {
  return signs ? (signs.test(error) ? 4 : 0) + (signs.test(near) ? 2 : 0) + (signs.test(prose) ? 1 : 0) : 0;
}

/** The last time that the log shows up to the failure. */
export function timeOfFailure(evidence: Sufficient): string | undefined {
  const { before, after } = logAround(evidence);
  const stamps = [...before.slice(-LINES_NEAR), after[0]].join('\n').match(/\b20\d\d-\d\d-\d\d[T ]\d\d:\d\d:\d\d/g);
  const time = `${stamps?.at(-1)?.replace(' ', 'T')}Z`;
  return stamps && !Number.isNaN(Date.parse(time)) ? time : undefined;
}

function logAround({ failure, output }: Sufficient): { before: string[]; after: string[] } {
  const lines = output.find(({ file }) => file === failure.file)?.text.split('\n') ?? [];
  const at = failure.line - 1;
  const part = (from: number, to: number): string[] =>
    lines.slice(Math.max(0, from), to).map((line) => line.slice(0, LONGEST_LINE));
  return { before: part(at - LINES_BEFORE, at), after: part(at, at + LINES_AFTER) };
}
