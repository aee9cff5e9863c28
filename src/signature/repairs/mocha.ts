import { LONGEST_MESSAGE_LINES } from '../lines.ts';
import type { Repair } from '../wrapper.ts';

const LEGEND = /^\s+\+ expected - actual$/;

/** Mocha puts a diff of its own between an error's message and its stack. */
export const mochaDiff: Repair = (lines) => {
  const dropped = new Set<number>();
  lines.forEach(({ text }, at) => {
    if (!text.endsWith('- actual') || !LEGEND.test(text)) return;
    const length = lines.slice(at, at + LONGEST_MESSAGE_LINES).findIndex((line) => /^\s+at /.test(line.text));
    for (let i = 0; i < length; i++) dropped.add(at + i);
  });
  return dropped.size > 0 ? lines.filter((_, at) => !dropped.has(at)) : lines;
};
