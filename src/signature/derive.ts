import { escapeRegex } from '../core/text.ts';
import { isAssertion } from './assertion.ts';
import type { Frame, Signature } from './failure.ts';
import { plainMessage } from './plain-message.ts';
import type { Trace } from './trace.ts';
import { splitVolatile } from './volatile.ts';

const LONGEST_MESSAGE = 1000;
export const MOST_FRAMES = 10;

/** The signature of a customer's trace. `frames` are those of its frames that the bundle can show. */
export function deriveSignature(
  caseId: string,
  trace: Omit<Trace, 'frames' | 'crashed' | 'line'>,
  frames: Frame[],
): Signature {
  return {
    comparator_version: 3,
    case_id: caseId,
    exception_type: trace.type,
    message_regex: messageRegex(trace.message, isAssertion(trace.type, trace.message)),
    top_frames: frames.slice(-MOST_FRAMES),
    ...(trace.hasShortTypes && { short_types: true }),
    ...(trace.code !== undefined && { code: trace.code }),
    ...(trace.status !== undefined && { status: trace.status }),
    ...(trace.test !== undefined && { test: trace.test }),
    ...(trace.causes.length > 0 && { cause_types: trace.causes.map((cause) => cause.exception_type) }),
  };
}

export function messageRegex(message: string, keepsValues = false): string {
  const text = ownText(plainMessage(message));
  const kept = text.length > LONGEST_MESSAGE ? text.slice(0, LONGEST_MESSAGE).replace(/\s\S*$/, '') : text;
  const body = splitVolatile(kept, keepsValues)
    // Mail and editors re-wrap lines and change line endings, so a break matches any white space.
    .map((piece) =>
      'pattern' in piece ? piece.pattern : escapeRegex(piece.literal).replace(/[^\S\ufeff]{2,}|[^\S \ufeff]/g, '\\s+'),
    )
    .join('');
  // Anchored, or "invalid token" would be found in "invalid token format". A logger may drop later lines.
  return `^\\s*${body}${kept === text ? '\\s*(?:\\n|$)' : ''}`;
}

/** A message with a mark in place of each thing that varies, however its lines were wrapped. */
export function stableText(message: string, keepsValues = false): string {
  const pieces = splitVolatile(
    ownText(message).normalize().replace(/\s+/g, ' ').slice(0, LONGEST_MESSAGE),
    keepsValues,
  );
  // One id may look like several things in a row, and the next like one.
  return pieces
    .map((piece) => ('pattern' in piece ? '\0' : piece.literal))
    .join('')
    .replace(/(?:\b[a-z]{2,8}_)?\0+/g, '\0');
}

/** The list of requiring files is a stack in all but name. */
function ownText(message: string): string {
  return (message.split('\nRequire stack:')[0] as string).trim();
}
