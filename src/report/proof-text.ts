import { codeBlock } from '../core/text.ts';
import type { Proof, Tally } from '../investigate/prove/prove.ts';
import { type Paint, plain } from './terminal.ts';

const MOST_NAMES = 10;
export const LONGEST_TAIL = 4000;

export function renderProof(proof: Proof, paint: Paint): string {
  const { red } = proof;
  const lists: Record<string, string[]> = red
    ? {
        caught: red.caught,
        fixed: red.fixed,
        'already failing': red.already_failing,
        'newly failing': red.newly_failing,
        'unknown before': red.unknown_before,
      }
    : { failed: proof.failures };
  const rows = [
    ...(proof.tool === null ? [] : [['now', numbers(proof)]]),
    ...(red ? [['old code', `${numbers(red)}, at ${red.commit.slice(0, 12)}`]] : []),
    ...Object.entries({ ...lists, 'not loaded': proof.unloaded }).flatMap(([label, names]) =>
      [
        ...names.slice(0, MOST_NAMES),
        ...(names.length > MOST_NAMES ? [`and ${names.length - MOST_NAMES} more`] : []),
      ].map((name, i) => [i === 0 ? label : '', name]),
    ),
  ] as [string, string][];
  const width = Math.max(...rows.map(([label]) => label.length));
  return [
    `${proof.proven ? paint('green', 'PROVEN') : paint('red', 'NOT PROVEN')}  ${plain(proof.reason)}`,
    ...rows.map(([label, text]) => `  ${paint('dim', label.padEnd(width))}  ${plain(text)}`),
    ...(proof.hint ? [plain(proof.hint)] : []),
  ].join('\n');
}

/** For an agent, which has not seen the command's output. */
export function renderTail(tail: string): string[] {
  return tail ? ['The end of its output:', codeBlock(tail.slice(-LONGEST_TAIL))] : [];
}

function numbers({ tool, passed, failed, skipped }: Tally): string {
  return tool === null ? 'nothing to count' : `${passed} passed, ${failed} failed, ${skipped} skipped (${tool})`;
}
