import { eachStart } from '../language.ts';
import { seek } from '../lines.ts';
import { HANG, type TraceFrame, traceAt } from '../trace.ts';
import { ownerOf, parseFrame } from './java-frames.ts';

const THREAD = /^\s*"([^"]{1,200})"(?::$| .{0,200}\b(?:prio|tid|Id)=)/;
const DETAIL = /^\s*(?:$|- |java\.lang\.Thread\.State: |Locked ownable|No compile task|Compiling: )/;

interface Thread {
  name: string;
  at: number;
  isBlocked: boolean;
  frames: TraceFrame[];
}

/** What `jstack` and `kill -3` print. The hang is where the app's code waits for a lock, or else where main is. */
export const threadDump = eachStart((lines, start) => {
  if (!THREAD.test(lines[start] as string)) return undefined;
  const end = seek(lines, start, Infinity, (line) => !(THREAD.test(line) || DETAIL.test(line) || parseFrame(line)));
  const threads: Thread[] = [];
  for (let at = start; at < end; at++) {
    const line = lines[at] as string;
    const name = THREAD.exec(line)?.[1];
    if (name) threads.push({ name, at, isBlocked: false, frames: [] });
    const thread = threads.at(-1) as Thread;
    const frame = parseFrame(line);
    if (frame) thread.frames.push(frame);
    thread.isBlocked ||= /\bBLOCKED\b/.test(line);
  }
  const own = threads.filter(({ frames }) => frames.some((frame) => ownerOf(frame).kind === 'app'));
  const stuck = own.find(({ isBlocked }) => isBlocked) ?? own.find(({ name }) => name === 'main') ?? own[0];
  // The report of a deadlock repeats threads that the dump above it has shown.
  const isRepeat = (lines[start] as string).endsWith('":');
  const trace = stuck && !isRepeat ? traceAt(stuck.at, HANG, '', { frames: stuck.frames.reverse() }) : undefined;
  return { trace, span: [start, end] };
});
