import { RE2JS } from 're2js';
import { messageOf } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import type { Failure, Frame, Signature } from './failure.ts';

export interface FieldComparison {
  field: 'exception_type' | 'message' | 'frames' | 'code' | 'status' | 'causes';
  matches: boolean;
  expected: string;
  observed: string;
}

export interface Comparison {
  matches: boolean;
  fields: FieldComparison[];
}

const LONGEST_MESSAGE = 65_536;
// Messages that no real signature is about. One that finds itself in all of them has no literal text.
const UNRELATED = ['zq', 'Qx 7 wvk: jj_9 (kq) 0123456789 zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz'];

/** Applies a signature to an observed failure, field by field. */
export function compareFailure(signature: Signature, failure: Failure): Comparison {
  const { exception_type, message_regex, top_frames, code, status, cause_types } = signature;
  const causes = (failure.causes ?? []).map((cause) => cause.exception_type);
  const fields: FieldComparison[] = [
    equality('exception_type', exception_type, failure.exception_type),
    {
      field: 'message',
      matches: finds(signature, failure.message),
      expected: `/${message_regex}/`,
      observed: excerpt(failure.message, 300),
    },
    {
      field: 'frames',
      matches: isSubsequence(top_frames, failure.frames),
      expected: formatFrames(top_frames),
      observed: formatFrames(failure.frames),
    },
  ];
  if (code !== undefined) fields.push(equality('code', code, failure.code));
  if (status !== undefined) fields.push(equality('status', status, failure.status));
  // A log prints only the outer causes of a long chain.
  if (cause_types)
    fields.push(equality('causes', cause_types.join(' > '), causes.slice(0, cause_types.length).join(' > ')));
  return { matches: fields.every((field) => field.matches), fields };
}

export function describeDifferences({ fields }: Comparison): string {
  const differing = fields.filter((field) => !field.matches);
  return differing.map(({ field, expected, observed }) => `${field}: expected ${expected}, got ${observed}`).join('; ');
}

/** Why this signature cannot tell one failure from another, as `field: reason`. */
export function signatureProblem(signature: Signature): string | undefined {
  let matchesAnything: boolean;
  try {
    matchesAnything =
      UNRELATED.some((message) => finds(signature, message)) || !hasLiteralText(signature.message_regex);
  } catch (error) {
    return `message_regex: not a valid pattern (${messageOf(error)})`;
  }
  if (!matchesAnything || signature.top_frames.length > 0) return undefined;
  return 'message_regex: has no literal text and top_frames is empty, so it would match unrelated failures';
}

function hasLiteralText(pattern: string): boolean {
  return /[\p{L}\p{N}]/u.test(pattern.replace(/\\[pP]\{\w*\}|\\.|\[[^\]]*\]|\{[\d,]*\}|\(\?[a-zA-Z]*/g, ''));
}

function finds(signature: Signature, message: string): boolean {
  return RE2JS.compile(signature.message_regex).matcher(message.slice(0, LONGEST_MESSAGE)).find();
}

function equality(
  field: FieldComparison['field'],
  expected: string | number,
  observed?: string | number,
): FieldComparison {
  return { field, matches: expected === observed, expected: String(expected), observed: String(observed || 'none') };
}

function isSubsequence(wanted: Frame[], frames: Frame[]): boolean {
  let found = 0;
  for (const [module, name] of frames) {
    const next = wanted[found];
    if (next && (next[0] === '*' || next[0] === module) && next[1] === name) found++;
  }
  return found === wanted.length;
}

function formatFrames(frames: Frame[]): string {
  return (
    frames
      .slice(-12)
      .map(([module, name]) => `${module}:${name}`)
      .join(' > ') || 'none'
  );
}
