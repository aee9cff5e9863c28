import { createHash } from 'node:crypto';
import { stem } from '../core/text.ts';
import { isAssertion } from './assertion.ts';
import { stableText } from './derive.ts';
import type { Language } from './language.ts';
import type { Trace, TraceFrame } from './trace.ts';

const MOST_FRAMES = 10;
const OVERFLOW = /^(?:RecursionError|SystemStackError|java\.lang\.StackOverflowError)|call stack size|stack overflow/;
// A bundler's content hash, as in main.3f9a1c2e.js or index-BxK2a9Qe.js.
const BUILD_HASH = /[.-](?=[a-z]*[\dA-Z])(?:[\da-f]{6,32}|(?=\w*[A-Z])(?=\w*\d)\w{8})(?=(?:\.chunk|\.min)?$)/;

/** The frames that tell this bug from another: the app's last file, and what it called. Callers differ between uses. */
export function identifyingFrames({ ownerOf }: Language, trace: Trace): TraceFrame[] {
  const frames = trace.frames.filter((frame) => ownerOf(frame).kind !== 'runtime' && !frame.minified);
  if (isOverflow(trace)) {
    // Where in its cycle a recursion runs out of stack is chance.
    const names = frames.map(({ name }) => name);
    const [first] = names.filter((name, at) => names.indexOf(name) < at).sort();
    if (first) return [frames[names.lastIndexOf(first)] as TraceFrame];
  }
  const innermost = frames.findLastIndex((frame) => ownerOf(frame).kind === 'app');
  const isBeside = (frame?: TraceFrame): boolean => frame?.path === frames[innermost]?.path;
  let first = Math.max(0, innermost);
  while (first > 0 && isBeside(frames[first - 1])) first--;
  while (first < innermost && /^[<{]/.test(frames[first]?.name ?? '')) first++;
  // How deep a recursion went depends on the data.
  return frames
    .slice(first)
    .filter((frame, at, kept) => frame.name !== kept[at - 1]?.name || frame.path !== kept[at - 1]?.path);
}

export function isOverflow({ type, message }: Trace): boolean {
  return OVERFLOW.test(type) || OVERFLOW.test(message);
}

/** A file's path without its extension, or what a build added to its name. */
export function moduleName(path: string): string {
  return /\.[cm]?js$/.test(path) ? stem(path).replace(BUILD_HASH, '') : stem(path);
}

/** The same for the same bug on any machine. */
export function fingerprintOf(language: Language, trace: Trace): string {
  const frames = identifyingFrames(language, trace)
    .slice(-MOST_FRAMES)
    .map(({ path, name }) => [moduleName(path.slice(path.lastIndexOf('/') + 1)), name]);
  const inner = [...trace.causes, ...(trace.member ? [trace.member] : [])];
  const causes = inner.map(({ exception_type, message }) => [exception_type, stableText(message)]);
  const text = stableText(trace.message, isAssertion(trace.type, trace.message));
  const type = trace.className ? `${trace.className} [${trace.type}]` : trace.type;
  const facts = [type, text, trace.status, frames, causes, ...(trace.test ? [stableText(trace.test)] : [])];
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 16);
}
