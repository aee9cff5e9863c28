import { STAND_IN } from '../../../ecosystem/program.ts';

/** A value of ours, which the customer's own would replace. */
export const SAMPLE = new RegExp(
  String.raw`https://\w+\.faultcase\.example(?:/resource|/sample)?|\w+[.@]faultcase\.example|${STAND_IN}(?:-\d+)?|\bsample-[a-z\d-]*[a-z\d]`,
  'g',
);
const CONTEXTS = [40, 12, 4, 1];

/**
 * Where our message shows one of our samples, the customer's has their value in the same place. This pairs the two.
 * `samples` finds ours.
 */
export function echoedValues(ours: string, theirs: string, samples = SAMPLE): Map<string, string> {
  const found = [...ours.matchAll(samples)];
  const values = new Map<string, string>();
  let at = 0;
  for (const [i, { 0: sample, index }] of found.entries()) {
    const previous = found[i - 1];
    const before = ours.slice(previous ? previous.index + previous[0].length : 0, index);
    const after = ours.slice(index + sample.length, found[i + 1]?.index);
    const start = before === '' ? at : endOfContext(theirs, before, at);
    const isLast = i === found.length - 1;
    const end =
      start === undefined
        ? undefined
        : isLast && after === ''
          ? theirs.length
          : startOfContext(theirs, after, start, isLast);
    if (start === undefined || end === undefined) continue;
    if (!values.has(sample) && theirs.slice(start, end) !== sample) values.set(sample, theirs.slice(start, end));
    at = end;
  }
  return values;
}

function endOfContext(text: string, before: string, from: number): number | undefined {
  const context = [before, ...CONTEXTS.map((length) => before.slice(-length))].find((each) =>
    text.includes(each, from),
  );
  return context === undefined ? undefined : text.indexOf(context, from) + context.length;
}

function startOfContext(text: string, after: string, from: number, isLast: boolean): number | undefined {
  if (isLast && text.endsWith(after) && text.length - after.length >= from) return text.length - after.length;
  const context = [after, ...CONTEXTS.map((length) => after.slice(0, length))].find(
    (each) => each && text.includes(each, from),
  );
  return context === undefined ? undefined : text.indexOf(context, from);
}
