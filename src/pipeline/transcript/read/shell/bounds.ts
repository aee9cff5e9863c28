import { parseFields } from '../formats/format.ts';
import type { Step } from './steps.ts';

/** These print names, so no line of theirs looks like the start of a file. */
const LISTS = /^(?:pwd|ls|tree|rg --files|git status)(?: |$)/;
const LONG_LISTING = /^total \S+\n(?:[-dl][-rwxsStT]{9}\S? +\d.*\n)+/;

/** The lines of a file that a command prints. */
export interface View {
  path: string;
  first: number;
  last: number;
  isNumbered: boolean;
}

/** Where a step's output ends, if `text` starts with it and its shape says so. */
export function endOfOwn(step: Step, view: View | undefined, text: string): number | undefined {
  if (view?.isNumbered) return numberedLength(view, text) || undefined;
  if (view) return isJson(view) ? objectLength(text) : undefined;
  const line = lineOf(step);
  if (line === 'pwd') return /^\/.*\n/.exec(text)?.[0].length;
  return /^ls(?: -[laAhtF]+)+(?: [^\s*|]+)?$/.test(line) ? LONG_LISTING.exec(text)?.[0].length : undefined;
}

/** Where the view that follows a list of names starts. */
export function startOfNext(step: Step, next: View | undefined, text: string): number | undefined {
  if (!next || !LISTS.test(lineOf(step))) return undefined;
  if (next.isNumbered) return new RegExp(`^ *${next.first}\\t`, 'm').exec(text)?.index;
  return isJson(next) ? /^\{(?:\r?$|\s*")/m.exec(text)?.index : undefined;
}

function lineOf({ invocations }: Step): string {
  return invocations.map(({ name, args }) => [name, ...args.map(({ text }) => text)].join(' ')).join(' | ');
}

function isJson({ path, first }: View): boolean {
  return first === 1 && path.endsWith('.json');
}

function numberedLength({ first, last }: View, text: string): number {
  const row = / *(\d+)(?:\t.*)?\r?\n/y;
  let end = 0;
  for (let number = first; number <= last && Number(row.exec(text)?.[1]) === number; number++) end = row.lastIndex;
  return end;
}

function objectLength(text: string): number | undefined {
  const [object] = /^\{(?:.*\}|[\s\S]*?\n\})\r?\n/.exec(text) ?? [];
  return object && Object.keys(parseFields(object)).length > 0 ? object.length : undefined;
}
