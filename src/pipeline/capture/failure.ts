import { usageError } from '../../core/errors.ts';
import { excerpt, gist, plural } from '../../core/text.ts';
import { conditionsOf } from '../../signature/command/criteria.ts';
import { textOf } from '../../signature/command/failures.ts';
import { signaturesOf } from '../../signature/command/judge.ts';
import type { Signature } from '../../signature/failure.ts';
import { withCaseId } from '../ticket/draft/common.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import type { Capture } from './capture.ts';

export interface Chosen {
  signature: Signature;
  /** `Type: message`. */
  headline: string;
  /** Of the output. */
  line: number;
}

/** The failure of the user's own run. */
export function chooseFailure({ output, failsWhen, expect, fix, pick = 1 }: Capture): Chosen {
  const offered = signaturesOf(output, { fails_when: failsWhen, expect });
  const { signature, failure } = offered[pick - 1] ?? {};
  if (signature && failure) {
    const words = `${signature.top_frames.at(-1)?.[0].split('/').at(-1) ?? 'command'}-${failure.exception_type.split('.').at(-1)}`;
    const start = excerpt(failure.message, 40).replace(/\.{3}.*/, '');
    const lines = textOf(output).split('\n');
    return {
      signature: withCaseId(signature, words),
      headline: `${failure.exception_type}: ${gist(failure.message)}`,
      line: lines.findIndex((line) => line.includes(start)) + 1 || 1,
    };
  }
  if (offered.length > 0)
    throw usageError(`--pick is ${pick}, and the output shows ${plural(offered.length, 'failure')}.`);
  const untrue = failsWhen && conditionsOf(output, failsWhen).find(({ holds }) => !holds);
  const hasNewTests = fix && 'tests' in fix && fix.tests === 'scenario';
  const ending = `${output.exit === undefined ? 'ended' : `exited ${output.exit}`}${hasNewTests ? " with the fix's tests and without its code" : ''}`;
  throw new Refused({
    kind: 'error_traceback',
    why: untrue
      ? `The command ${ending}, and not with the stated failure: it is not true that ${untrue.says.replace(/^exited/, 'it exited')}.`
      : `The command ${ending}, and its output shows no failure${expect ? ' and meets every check' : ''}.`,
    how_to_collect:
      'Give a command that fails, with --flaky if it does so only sometimes. Where only its output is wrong, say how with --stdout-contains or an --expect flag.',
  });
}
