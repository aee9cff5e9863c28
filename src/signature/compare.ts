import { messageOf } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { stableText } from './derive.ts';
import type { Failure, Frame, Signature } from './failure.ts';
import { findsMessage, literalText } from './message.ts';

export interface FieldComparison {
  field:
    | 'exception_type'
    | 'message'
    | 'frames'
    | 'code'
    | 'status'
    | 'test'
    | 'causes'
    | 'cause_messages'
    | 'expression'
    | 'position'
    | 'url';
  matches: boolean;
  expected: string;
  observed: string;
}

export interface Comparison {
  matches: boolean;
  fields: FieldComparison[];
}

/** Where Node printed `Class [Name]`, the type is the class. A run reports only the name. */
export type LoggedFailure = Failure & { error_name?: string };

// Messages that no real signature is about. One that finds itself in either says nothing about the message.
const UNRELATED = ['zq', `Qx wvk: jj_ (kq) ${'z'.repeat(80)}`];

/** Applies a signature to an observed failure, field by field, by the comparator that the signature names. */
export function compareFailure(signature: Signature, failure: LoggedFailure): Comparison {
  const found = findsMessage(signature, failure.message);
  const causes = (failure.causes ?? []).map((cause) => asStatedBy(signature, cause.exception_type));
  return summarise([
    {
      ...equality('exception_type', signature.exception_type, asStatedBy(signature, failure.exception_type)),
      matches: isSameType(signature, failure),
    },
    {
      field: 'message',
      matches: found === true,
      expected: `/${signature.message_regex}/${found === undefined ? ', which took too long to match' : ''}`,
      observed: excerpt(failure.message.replace(/\s+/g, ' '), 300),
    },
    frames(signature.top_frames, failure.frames, isSubsequence(signature, failure.frames)),
    ...details(signature, { ...failure, cause_types: causes }),
  ]);
}

/** Classes are compared where both sides know one, and otherwise names. */
export function isSameType(
  signature: Signature,
  failure: Pick<LoggedFailure, 'exception_type' | 'error_name'>,
): boolean {
  const [type, name] = [asStatedBy(signature, failure.exception_type), failure.error_name];
  const statedName = errorNameIn(signature);
  if (name === undefined) return (statedName ?? signature.exception_type) === type;
  if (statedName === undefined) return [type, name].includes(signature.exception_type);
  return signature.exception_type === type && statedName === name;
}

function errorNameIn(signature: Signature): string | undefined {
  return signature.comparator_version === 4 ? signature.error_name : undefined;
}

/** A type's name, as the log that the signature came from would print it. */
function asStatedBy(signature: Signature, type: string): string {
  const isShort = signature.comparator_version >= 3 && signature.short_types === true;
  return isShort && !type.startsWith('faultcase.') ? type.slice(type.lastIndexOf('.') + 1) : type;
}

/** The same for a failure from someone's log, whose project's root was guessed and whose message mail may have wrapped. */
export function compareLogged(signature: Signature, failure: LoggedFailure): Comparison {
  const aligned = { ...failure, frames: alignFrames(signature, failure.frames) };
  const asLogged = compareFailure(signature, aligned);
  const message = failure.message.replace(/\s+/g, ' ');
  const unwrapped =
    asLogged.matches || message === failure.message ? asLogged : compareFailure(signature, { ...aligned, message });
  return unwrapped.matches ? unwrapped : asLogged;
}

/** With no observed failure on either side, all that can be compared is what the two signatures state. */
export function compareSignatures(a: Signature, b: Signature): Comparison {
  const [left, right] = [a, b].map(({ message_regex }) => literalText(message_regex).join(' ... ')) as [string, string];
  const [x, y] = [left, right].map((text) => ` ${text.match(/[\p{L}\p{N}]+/gu)?.join(' ') ?? ''} `) as [string, string];
  // An unanchored pattern may state only a part of the message.
  const isPartOf = (part: string, whole: string, { message_regex }: Signature): boolean =>
    part === whole || (!message_regex.startsWith('^') && whole.includes(part));
  const either = isSubsequence(a, alignFrames(a, b.top_frames)) || isSubsequence(b, alignFrames(b, a.top_frames));
  const isOneType = isSameType(a, { exception_type: b.exception_type, error_name: errorNameIn(b) });
  const stated =
    b.comparator_version === 3 || b.comparator_version === 4
      ? details(a, b).filter(({ observed }) => observed !== 'none')
      : [];
  return summarise([
    { ...equality('exception_type', a.exception_type, b.exception_type), matches: isOneType },
    { field: 'message', matches: isPartOf(x, y, a) || isPartOf(y, x, b), expected: left, observed: right },
    frames(a.top_frames, b.top_frames, either),
    ...stated,
  ]);
}

/**
 * For a failure from another machine, where the project's root was only guessed: an app module takes the
 * signature's name for it when one path is the end of the other, or they differ only as source and build do.
 */
export function alignFrames({ top_frames }: Signature, observed: Frame[]): Frame[] {
  const tail = (module: string): string => module.replace(/^app(\/(src|dist|build|lib|out)(?=\/))?/, '');
  const modules = top_frames.map(([module]) => module).filter((module) => module.startsWith('app/'));
  return observed.map(([module, name]) => {
    const isSame = (each: string): boolean => tail(each).endsWith(tail(module)) || tail(module).endsWith(tail(each));
    return [(module.startsWith('app/') && !modules.includes(module) && modules.find(isSame)) || module, name];
  });
}

export function describeDifferences({ fields }: Comparison): string {
  const differing = fields.filter((field) => !field.matches);
  return differing.map(({ field, expected, observed }) => `${field}: expected ${expected}, got ${observed}`).join('; ');
}

/** Why this signature cannot tell one failure from another, as `field: reason`. */
export function signatureProblem(signature: Signature): string | undefined {
  let saysNothing: boolean;
  try {
    saysNothing = UNRELATED.some((message) => findsMessage(signature, message));
  } catch (error) {
    return `message_regex: not a valid pattern (${messageOf(error)})`;
  }
  const hasFrames = signature.top_frames.some(([module, name]) => module !== '*' || !name.startsWith('<'));
  if (hasFrames || (!saysNothing && literalText(signature.message_regex).length > 0)) return undefined;
  return 'message_regex: has no literal text and top_frames names no frame, so it would match unrelated failures';
}

/** The fields that came with comparator 3. A classic signature may hold the same keys, and they mean nothing there. */
function details(
  signature: Signature,
  other: { code?: string; status?: number; test?: string; cause_types?: string[] },
): FieldComparison[] {
  if (signature.comparator_version !== 3 && signature.comparator_version !== 4) return [];
  const { code, status, test, cause_types: causes } = signature;
  return [
    ...(code === undefined ? [] : [equality('code', code, other.code)]),
    ...(status === undefined ? [] : [equality('status', status, other.status)]),
    // A bare trace, or a run under our harness, names no test.
    ...(test && other.test
      ? [{ ...equality('test', test, other.test), matches: stableText(test) === stableText(other.test) }]
      : []),
    // A log prints only the outer causes of a long chain.
    ...(causes
      ? [equality('causes', causes.join(' > '), (other.cause_types ?? []).slice(0, causes.length).join(' > '))]
      : []),
  ];
}

function summarise(fields: FieldComparison[]): Comparison {
  return { matches: fields.every((field) => field.matches), fields };
}

function equality(
  field: FieldComparison['field'],
  expected: string | number,
  observed?: string | number,
): FieldComparison {
  return { field, matches: expected === observed, expected: String(expected), observed: String(observed || 'none') };
}

function frames(expected: Frame[], observed: Frame[], matches: boolean): FieldComparison {
  const format = (list: Frame[]): string =>
    list
      .slice(-12)
      .map((frame) => frame.join(':'))
      .join(' > ') || 'none';
  return { field: 'frames', matches, expected: format(expected), observed: format(observed) };
}

export function isSubsequence(
  { top_frames: wanted, comparator_version: version }: Signature,
  observed: Frame[],
): boolean {
  // Classic signatures write a module as Python does, with dots.
  const spelling = (module: string): string => (version >= 3 ? module : module.replaceAll('/', '.'));
  let found = 0;
  for (const [module, name] of observed) {
    const [wantedModule = '', wantedName] = wanted[found] ?? [];
    if (name === wantedName && ((version > 1 && wantedModule === '*') || spelling(wantedModule) === spelling(module)))
      found++;
  }
  return found === wanted.length;
}
