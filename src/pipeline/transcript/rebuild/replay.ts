import type { Change, Edit, Opacity } from '../read/call.ts';
import { agrees, apply, IRREVERSIBLE, type Text, undo } from './edits.ts';
import type { Entry } from './history.ts';

export interface Known {
  text: Text;
  /** What had to be assumed. It goes on from the file's name. */
  note?: string;
}

export interface Unknown {
  text?: undefined;
  /** It goes on from the file's name. */
  why: string;
  /** The first entry that is about the text which is not known. */
  since: number;
  /** Of the command that made it so. */
  how?: Opacity;
  /** The lines that reads have shown since the last change, and how many there are. */
  parts?: { lines: string[]; count?: number };
}

export type State = Known | Unknown;

export const UNSEEN: Unknown = { why: 'is never shown whole in the transcript', since: 0 };

const SHOWS = ['seen', 'lines', 'absent'];
const BARRIERS = ['write', 'remove', 'copy', 'opaque'];

export function shows(change: Change): change is Extract<Change, { is: 'seen' | 'lines' | 'absent' }> {
  return SHOWS.includes(change.is);
}

export function isChange({ is }: Entry): boolean {
  return !SHOWS.includes(is);
}

/** Nothing after it tells of the text before it. */
export function isBarrier({ is }: Entry): boolean {
  return BARRIERS.includes(is);
}

/** An edit that may have changed nothing, and still have been reported as done. */
export function mayMiss(edit: Edit & { unconfirmed?: boolean }): boolean {
  return edit.unconfirmed === true || edit.is === 'sed';
}

/** The state after `entries[index]`. `copied` is the state of a copy's source. */
export function advance(state: State, entry: Entry, index: number, copied?: State): State {
  const change = entry.load();
  const lost = (why: string, how?: Opacity): Unknown => ({ why, since: index + 1, how });
  const isKnown = state.text !== undefined;
  const offRecord = `was changed before ${entry.where} by something that the transcript does not show`;
  switch (change.is) {
    case 'seen':
      return isKnown && agrees(state.text, change) && (change.loose || state.text?.includes('\r'))
        ? state
        : { text: change.text };
    case 'lines':
      if (isKnown && agrees(state.text, change)) return state;
      return stitched(isKnown ? { why: offRecord, since: index } : state, change);
    case 'absent':
    case 'remove':
      return { text: null };
    case 'write':
      return { text: change.text };
    case 'copy':
      return typeof copied?.text === 'string'
        ? copied
        : lost(`was copied at ${entry.where} from a file that cannot be rebuilt`, 'rewrites');
    case 'opaque':
    case 'stash':
    case 'unstash': {
      const how = 'how' in change ? change.how : 'may';
      // A command that goes over many files makes none that is known to be gone.
      if (state.text === null && entry.isPattern) return state;
      return lost(
        `${how === 'rewrites' ? 'was' : 'may have been'} changed at ${entry.where} by ${change.by}, which cannot be replayed`,
        how,
      );
    }
  }
  if (state.text === undefined) return { ...state, parts: undefined };
  const text = apply(state.text, change);
  if (text === undefined) return mayMiss(change) ? state : { why: offRecord, since: index };
  const note =
    change.is === 'manifest'
      ? `has what ${change.by} at ${entry.where} asked for, and may not be as that wrote it`
      : state.note;
  return { text, note };
}

/** The text before `entries[from]`, from the text before `entries[to]`. Undefined where it cannot be told. */
export function rewind(after: Text, entries: Entry[], from: number, to: number): Text | undefined {
  let text = after;
  for (const entry of entries.slice(from, to).reverse()) {
    const change = entry.load();
    if (shows(change) && !agrees(text, change)) return undefined;
    if (shows(change)) continue;
    const before = undo(text, change as Edit);
    if (before === undefined || before === IRREVERSIBLE) return undefined;
    text = before;
  }
  return text;
}

function stitched(state: Unknown, { start, lines, ends }: Extract<Change, { is: 'lines' }>): State {
  const parts = state.parts ?? { lines: [] };
  // A line number is only a claim.
  if (start > 10_000_000) return state;
  if (lines.some((line, i) => (parts.lines[start - 1 + i] ?? line) !== line))
    Object.assign(parts, { lines: [], count: undefined });
  for (const [i, line] of lines.entries()) parts.lines[start - 1 + i] = line;
  if (ends) parts.count = start - 1 + lines.length;
  if (parts.count === undefined || Object.keys(parts.lines).length < parts.lines.length) return { ...state, parts };
  return { text: `${parts.lines.join('\n').replace(/\n$/, '')}\n` };
}
