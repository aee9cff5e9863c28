import { BOUNDARY } from '../trace.ts';
import type { Repair } from '../wrapper.ts';
import { decode } from '../wrappers/escaped.ts';

const FIRST = /^\s+stack: ['"`](.*)\\n['"`] \+$/;
const NEXT = /^\s+['"`](.*?)(?:\\n)?['"`]( \+|,)?$/;

/** `console.log` prints a plain object's `stack` as strings joined by `+`. One in an error's properties is only data. */
export const inspected: Repair = (lines) => {
  let [inError, inStack] = [false, false];
  return lines.flatMap((line) => {
    const { text } = line;
    inError = inError ? !text.startsWith('}') : text.endsWith(' {') && /^\s+at /.test(text);
    const first = inError || !text.endsWith('+') ? undefined : FIRST.exec(text)?.[1];
    const piece = first ?? (inStack ? NEXT.exec(text)?.[1] : undefined);
    inStack = piece !== undefined && text.endsWith('+');
    if (piece === undefined) return line;
    return [...(first === undefined ? [] : [{ ...line, text: BOUNDARY }]), { ...line, text: decode(piece) }];
  });
};
