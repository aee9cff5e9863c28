import { eachStart } from '../language.ts';
import { seek, slashes } from '../lines.ts';
import { ownerOf } from '../python-frames.ts';
import { HANG, type TraceFrame, traceAt } from '../trace.ts';

const THREAD = /^(?:(Current thread|Thread) 0x[\da-f]+(?: \[.{0,100}\])?|Stack) \(most recent call first\):$/;
const FRAME = /^\s*File "(.{1,1000})", line (\d+|\?+) in (\S+)$/;
const FATAL = /^(Fatal Python error|Windows fatal exception): (.+)$/;

/** A dump of every thread: after a timeout or a signal it is a hang, and after a fatal error a crash. */
export const faulthandler = eachStart((lines, start, floor) => {
  if (!THREAD.test(lines[start] as string) && !FRAME.test(lines[start] as string)) return undefined;
  const isPart = (line: string): boolean =>
    THREAD.test(line) || /^$|^\s+(?:File "|\.\.\.$|<no Python frame>|Garbage-collecting)/.test(line);
  const end = seek(lines, start + 1, Infinity, (line) => !isPart(line));
  const threads: { isCurrent: boolean; frames: TraceFrame[] }[] = [{ isCurrent: false, frames: [] }];
  for (const line of lines.slice(start, end)) {
    const [, path, number, name = ''] = FRAME.exec(line) ?? [];
    if (path) threads.at(-1)?.frames.push({ path: slashes(path), name, line: Number(number) || 0 });
    else if (THREAD.test(line)) threads.push({ isCurrent: line.startsWith('Current'), frames: [] });
  }
  const heading = lines.slice(Math.max(floor, start - 4), start);
  const [, type = HANG, message = ''] = heading.map((line) => FATAL.exec(line)).find(Boolean) ?? [];
  // The main thread is printed last.
  const waiting = threads.findLast(({ frames }) => frames.some((frame) => ownerOf(frame).kind === 'app'));
  const thread = (type === HANG ? undefined : threads.find(({ isCurrent }) => isCurrent)) ?? waiting ?? threads.at(-1);
  const frames = thread?.frames.reverse() ?? [];
  return { trace: traceAt(start, type, message, { frames, crashed: type !== HANG }), span: [start, end] };
});
