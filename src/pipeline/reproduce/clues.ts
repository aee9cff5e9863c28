import { stripVTControlCharacters } from 'node:util';
import { plainMessage } from '../../signature/plain-message.ts';
import type { TraceFrame } from '../../signature/trace.ts';
import { codeOf } from '../ticket/draft/app.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import type { Sufficient } from '../ticket/gate/gate.ts';
import { type Symptoms, symptomsOf } from '../ticket/gate/symptoms.ts';
import type { Heard } from '../ticket/traffic/recorded.ts';

const LINES_BEFORE = 2000;
const LINES_NEAR = 12;
const LINES_AFTER = 200;
const LONGEST_LINE = 2000;
const SOURCE_FRAMES = 3;
const SOURCE_LINES = { before: 40, after: 10 };
const FRAME = /^\s+(at |File ")/;
const COMES_AND_GOES =
  /intermittent|sporadic|sometimes|occasion|random|flaky|now and (then|again)|from time to time|once in|\bre-?r[au]n|\bretr(y|ie[sd])|\blater\b|\bbusy|\bload\b|last night|this morning|\b(some|a few|one) of\b|\bfor (some|a few|certain)\b|\b(usually|mostly|normally)\b/i;
const ALWAYS = /\b(always|consistently|(every|each) (single )?(time|call|request|run))\b/i;

export interface SourceLine {
  path: string;
  line: number;
}

/** What the inputs say about the failure, short of stating its cause. */
export interface Clues {
  type: string;
  message: string;
  /** The error's type, code and message, and those of its causes. */
  error: string;
  /** The log around the error, less its frames: properties, and the warnings that led up to it. */
  near: string;
  /** What was printed before it. */
  before: string[];
  prose: string;
  /** The ticket's title, and the packages' functions in the trace. */
  subject: string;
  code: string;
  /** The packages' source around the innermost of their frames. */
  source: string;
  /** The customer's line that the log quotes as the one that failed. */
  failingLine?: SourceLine;
  /** Where no frame is the customer's: the lines of the call that the ticket's title blames for a server's error. */
  blamedLines: SourceLine[];
  /** The failing line, and the next few. */
  failingText: string;
  /** What the ticket says of how often it happens. */
  frequency?: 'always' | 'sometimes';
  symptoms: Symptoms;
  /** Responses that an input quotes without their requests. */
  quoted: Heard[];
}

export async function readClues(draft: Draft): Promise<Clues> {
  const { failure, prose, unaddressed, wrongOutput } = draft.evidence;
  const { before, after } = logAround(draft.evidence);
  const message = plainMessage(wrongOutput?.printed ?? failure.message);
  const errors = [
    { exception_type: failure.type, message },
    ...failure.causes,
    ...(failure.member ? [failure.member] : []),
  ];
  const headlines = errors.map((each) => `${each.exception_type}: ${each.message.slice(0, LONGEST_LINE)}`);
  const isFrame = (line: string, at: number, all: string[]): boolean =>
    FRAME.test(line) || /^\s+File "/.test(all[at - 1] ?? '');
  const failingLine = draft.evidence.carried?.failing_line ?? failingLineIn(draft, after);
  const failingFile = draft.app.files.find(({ path }) => `app/${path}` === failingLine?.path)?.text.split('\n') ?? [];
  const symptoms = symptomsOf({ ...failure, message });
  return {
    type: failure.type,
    message: message.slice(0, 10 * LONGEST_LINE),
    error: [failure.code ?? '', ...headlines].join('\n'),
    near: [...before.slice(-LINES_NEAR), ...after.slice(1)].filter((...args) => !isFrame(...args)).join('\n'),
    before,
    prose,
    subject: [
      draft.evidence.title,
      ...draft.app.frames.map(([module, name]) => (module.startsWith('app/') ? '' : name)),
    ].join(' '),
    code: codeOf(draft.app),
    source: await sourceAround(draft),
    failingLine,
    blamedLines: symptoms.status || /\b[45]\d\d\b/.test(message) ? blamedLinesIn(draft) : [],
    failingText: failingFile
      .slice((failingLine?.line ?? 1) - 1)
      .slice(0, 2)
      .join('\n'),
    frequency: COMES_AND_GOES.test(prose) ? 'sometimes' : ALWAYS.test(prose) ? 'always' : undefined,
    symptoms,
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
    lines.slice(Math.max(0, from), to).map((line) => stripVTControlCharacters(line.slice(0, LONGEST_LINE)));
  return { before: part(at - LINES_BEFORE, at), after: part(at, at + LINES_AFTER) };
}

/**
 * A Python traceback quotes each frame's line under it, which finds that line in an excerpt too. Node gives a column,
 * and the file is whole if a call starts just there.
 */
function failingLineIn({ app, evidence }: Draft, trace: string[]): Clues['failingLine'] {
  const { path, line = 0 } =
    evidence.failure.frames.findLast((frame) => evidence.authoring.ownerOf(frame).kind === 'app') ?? {};
  const at = trace.findLastIndex((each) => each.includes(`${path}", line ${line},`));
  const quoted = at < 0 ? '' : (trace[at + 1]?.trim() ?? '');
  const column = Number.parseInt(trace.join('\n').split(`${path}:${line}:`)[1] ?? '', 10);
  const isThere = (text: string, index: number): boolean =>
    quoted
      ? text.trim() === quoted
      : index + 1 === line && column > 1 && /^[ .(](await |new |\w+\()/.test(text.slice(column - 2));
  const places = app.files.flatMap((file) =>
    file.text
      .split('\n')
      .flatMap((text, index) => (isThere(text, index) ? { path: `app/${file.path}`, line: index + 1 } : [])),
  );
  return places.length === 1 ? places[0] : undefined;
}

function blamedLinesIn({ app, evidence: { title } }: Draft): SourceLine[] {
  if (app.frames.some(([module]) => module.startsWith('app/'))) return [];
  const named = title.match(/\w+(?:\.\w+)+/g) ?? [];
  return app.files.flatMap(({ path, text, outline }) => {
    const called = named.filter((name) => outline.calls.some(({ callee }) => callee === name));
    const isBlamed = (line: string): boolean => called.some((name) => line.includes(`${name}(`));
    return text.split('\n').flatMap((line, at) => (isBlamed(line) ? { path: `app/${path}`, line: at + 1 } : []));
  });
}

async function sourceAround({ evidence: { failure, authoring }, files }: Draft): Promise<string> {
  const owned = failure.frames.flatMap((frame) => {
    const owner = authoring.ownerOf(frame);
    return owner.kind === 'library' ? { frame, name: owner.name } : [];
  });
  const innermost = owned.slice(-SOURCE_FRAMES);
  const excerpts = new Map<TraceFrame, string>();
  for (const release of await authoring.lockedPackages(files)) {
    const wanted = innermost.filter(({ name }) => name === release.name).map(({ frame }) => frame);
    for await (const [path, bytes] of wanted.length > 0 ? authoring.filesOf(files, release) : []) {
      for (const frame of wanted.filter((each) => each.path.endsWith(`/${path}`))) {
        const lines = bytes
          .toString()
          .split('\n')
          .slice(Math.max(0, frame.line - SOURCE_LINES.before), frame.line + SOURCE_LINES.after);
        excerpts.set(frame, lines.map((line) => line.slice(0, LONGEST_LINE)).join('\n'));
      }
      if (wanted.every((frame) => excerpts.has(frame))) break;
    }
  }
  return innermost
    .map(({ frame }) => excerpts.get(frame) ?? '')
    .reverse()
    .join('\n');
}
