import { alignFrames, compareFailure } from '../signature/compare.ts';
import { type Failure, forRuns, type Signature } from '../signature/failure.ts';
import { literalText } from '../signature/message.ts';

export interface Difference {
  field: string;
  accepted: string;
  now: string;
}

const FIELDS = ['comparator_version', 'exception_type', 'message_regex', 'top_frames', 'code', 'status', 'cause_types'];

/** In all that decides whether a run matches. */
export function signatureDifferences(accepted: Signature, now: Signature): Difference[] {
  const shown = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? 'none'));
  // As in a match, a test's name counts only where both have one.
  return [...FIELDS, ...(accepted.test && now.test ? ['test'] : [])]
    .map((field) => ({ field, accepted: shown(forRuns(accepted)[field]), now: shown(forRuns(now)[field]) }))
    .filter((each) => each.accepted !== each.now);
}

/** `Type: message`, with `...` where the message varies. */
export function headlineOf({ exception_type, message_regex }: Signature): string {
  return [exception_type, literalText(message_regex).join(' ... ')].filter(Boolean).join(': ');
}

/** Whether today's code fails with this bug. It may have moved, so where the message says enough, frames do not count. */
export function isSameBug(signature: Signature, failure: Failure): boolean {
  const { fields } = compareFailure(signature, { ...failure, frames: alignFrames(signature, failure.frames) });
  const isTelling = literalText(signature.message_regex).length > 0;
  return fields.every(({ field, matches }) => matches || (field === 'frames' && isTelling));
}
