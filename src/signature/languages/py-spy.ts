import { eachStart } from '../language.ts';
import { seek, slashes } from '../lines.ts';
import { ownerOf } from '../python-frames.ts';
import { HANG, type TraceFrame, traceAt } from '../trace.ts';

const THREAD = /^\s*Thread (?:\d+|0x[\da-fA-F]+) \((?:idle|active|active\+gil|gil)\)(?:: "(.*)")?$/;
const FRAME = /^\s*([\w.<>]{1,300}) \((.{1,1000}\.py|<[^>]{1,100}>):(\d+)\)$/;
/** The parts of the standard library that a program starts from, or waits in. */
const STANDARD =
  /^(?:asyncio|concurrent|contextlib|ftplib|http|imaplib|importlib|json|logging|multiprocessing|queue|runpy|sched|selectors|shutil|smtplib|socket|socketserver|ssl|subprocess|threading|urllib|xmlrpc)(?:\.py$|\/)/;

interface Thread {
  name: string | undefined;
  frames: TraceFrame[];
}

/** `py-spy dump` prints where each thread is, the innermost frame first. People send one for a program that hangs. */
export const pySpy = eachStart((lines, start) => {
  if (!THREAD.test(lines[start] as string)) return undefined;
  const isPart = (line: string): boolean => THREAD.test(line) || FRAME.test(line) || /^\s|^$/.test(line);
  const end = seek(lines, start + 1, Infinity, (line) => !isPart(line));
  const threads: Thread[] = [];
  for (const line of lines.slice(start, end)) {
    const thread = THREAD.exec(line);
    const [, name = '', path, number] = FRAME.exec(line) ?? [];
    if (thread) threads.push({ name: thread[1], frames: [] });
    if (path) threads.at(-1)?.frames.unshift({ path: slashes(path), name: bareName(name), line: Number(number) });
  }
  const mainFirst = threads.toSorted((a, b) => Number(b.name === 'MainThread') - Number(a.name === 'MainThread'));
  const stacks = withPlaces(mainFirst.map(({ frames }) => frames));
  const frames = stacks.find((stack) => stack.some((frame) => ownerOf(frame).kind === 'app')) ?? stacks[0] ?? [];
  return { trace: frames.length > 0 ? traceAt(start, HANG, '', { frames }) : undefined, span: [start, end] };
});

function bareName(name: string): string {
  return name.split('.').at(-1) as string;
}

/**
 * py-spy cuts each path down to its package, so nothing shows whose that is. A lone file and the package that the
 * program starts in are taken for the customer's, and any other package for an installed one.
 */
function withPlaces(stacks: TraceFrame[][]): TraceFrame[][] {
  const isShortened = (path: string): boolean => !/^(?:[/<~.]|[A-Za-z]:)/.test(path);
  const first = stacks.flat().find(({ path }) => isShortened(path) && !STANDARD.test(path));
  const ownPackage = first?.path.split('/')[0];
  const placeOf = (path: string): string => {
    if (!isShortened(path)) return path;
    if (STANDARD.test(path)) return `/lib/python3/${path}`;
    const isOwn = !path.includes('/') || path.startsWith(`${ownPackage}/`);
    return isOwn ? path : `/site-packages/${path}`;
  };
  return stacks.map((frames) => frames.map((frame) => ({ ...frame, path: placeOf(frame.path) })));
}
