import type { LogLine, Repair } from '../wrapper.ts';

/** The start of a frame that was broken, and what its rest looks like. */
const BREAKS: [start: RegExp, rest: RegExp][] = [
  [/^\s+(?:at|from|File)$/, /^\S/],
  [
    /^\s+at (?:[^():]|\[as \w+\]){1,300}$/,
    /^(?:[\w.$<>[\] ]{1,300} )?\(.*\)(?: \{)?$|^(?:file:|node:|\/)\S+:\d+(?: \{)?$/,
  ],
  [/^\s+at .*:\d+\)?$/, /^\{$/],
  [/^\s+File "[^"]+",(?: line(?: \d+,(?: in)?)?)?$/, /^(?:line\b|\d+,|in\b|[\w<>]+$)/],
  [/\.rb:\d+:in(?: [`'][^']*)?$/, /^[^\s:][^:]*'/],
  [/^Exception in thread "[^"]*"$/, /^[\w$.]+(?::|$)/],
  [/^Caused by:$/, /^[\w$]+\.[\w$.]+(?::|$)/],
  [/^#\d+(?: .*\):)?$/, /^\S.*\)$/],
  [/^\s*\d+:(?: +0x[\da-f]+ -)?$/, /^\S+::/],
  [/\bpanicked at$/, /^\S+\.rs:/],
  [/^\s+\S+\.go:\d+$/, /^\+0x[\da-f]+$/],
];
const ANY_START = new RegExp(BREAKS.map(([start]) => start.source).join('|'));
const LONGEST_BROKEN = 400;

/** Mail breaks a long line at a space, and starts the rest at the margin. */
export const rewrapped: Repair = (lines) => {
  const result: LogLine[] = [];
  for (const line of lines) {
    const last = result.at(-1);
    if (last && isRestOf(last.text, line.text))
      result[result.length - 1] = { ...last, text: `${last.text} ${line.text}` };
    else result.push(line);
  }
  return result;
};

function isRestOf(first: string, second: string): boolean {
  if (first.length + second.length > LONGEST_BROKEN || !/^\S/.test(second) || !ANY_START.test(first)) return false;
  return BREAKS.some(([start, rest]) => start.test(first) && rest.test(second));
}
