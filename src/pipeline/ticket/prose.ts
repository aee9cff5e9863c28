import { toLf } from '../../core/text.ts';
import { findBlocks } from './blocks.ts';

const LONGEST_TICKET = 64 * 1024;
// What is pasted without a fence shows itself by a stamp, a margin, or a type at its start.
const PASTED =
  /^(?:[\s>]|\W{0,3}\d{2,4}[-:/]|[{[]|(?:Caused by: )?[\w.$]*(?:Error|Exception)\b[^:]{0,40}:|Exception in thread|panic: )/;

const LEVELLED = /^\W?(?:DEBUG|INFO|WARN|ERROR|FATAL)/;
const STACK = /^(?:\s+(?:at|from) |Traceback |[Ss]tack (?:back)?trace:|note: )/;

/** A ticket's own sentences, without the code and output that were pasted into it. */
export function proseOf(ticket: string): string {
  const text = toLf(ticket.slice(0, LONGEST_TICKET));
  const lines = text.split('\n');
  const isHeadline = lines.map((_, at) => STACK.test(lines[at + 1] ?? ''));
  for (const block of findBlocks(text)) lines.fill('', block.line - 1, block.line + block.text.split('\n').length - 2);
  return lines.filter((line, at) => !PASTED.test(line) && !LEVELLED.test(line) && !isHeadline[at]).join('\n');
}
