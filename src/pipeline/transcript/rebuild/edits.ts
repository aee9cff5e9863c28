import { recordOf } from '../../../core/json.ts';
import type { Change, Edit } from '../read/call.ts';
import { type Fields, parseFields } from '../read/formats/format.ts';
import { asReplacement, runSed } from '../read/shell/sed.ts';
import { applyHunks, reversed, sideOf } from './hunks.ts';

/** A file's text, or null where there is no such file. */
export type Text = string | null;

/** The edit seems to have been made, and what was there before cannot be told. */
export const IRREVERSIBLE = Symbol('irreversible');

/** Undefined where the edit does not fit. */
export function apply(text: Text, edit: Edit): string | undefined {
  if (edit.is === 'append') return (text ?? '') + edit.text;
  if (edit.is === 'manifest') return withKeys(text ?? '{}', edit.set);
  if (text === null) return undefined;
  if (edit.is === 'sed') return runSed(edit, text);
  // Agents' tools show a file of CRLF lines as LF, and keep its endings.
  if (isCrlf(text) && !(edit.is === 'replace' && edit.old.includes('\r')))
    return apply(text.replaceAll('\r\n', '\n'), edit)?.replace(/\r?\n/g, '\r\n');
  if (edit.is === 'hunks') return applyHunks(text, edit.hunks);
  if (!text.includes(edit.old)) return undefined;
  return edit.all ? text.replaceAll(edit.old, () => edit.new) : text.replace(edit.old, () => edit.new);
}

/** The text before an edit. Undefined where the text does not show that edit. */
export function undo(text: Text, edit: Edit): string | typeof IRREVERSIBLE | undefined {
  if (text === null) return undefined;
  if (edit.is === 'append') return text.endsWith(edit.text) ? text.slice(0, text.length - edit.text.length) : undefined;
  if (edit.is === 'manifest') {
    const has = (keys: string[]): boolean =>
      keys.reduce((at: unknown, key) => recordOf(at)[key], parseFields(text)) !== undefined;
    return edit.set.every(([keys, value]) => has(keys) === (value !== undefined)) ? IRREVERSIBLE : undefined;
  }
  const fixed = edit.is === 'replace' ? edit : edit.is === 'sed' ? asReplacement(edit) : undefined;
  // What an edit only cut down is also there before it.
  const isUncut =
    edit.is === 'hunks'
      ? edit.hunks.every((each) => holds(sideOf(each, '-').join('\n'), sideOf(each, '+').join('\n')))
      : fixed?.old.includes(fixed.new);
  const again = apply(text, edit);
  if (isUncut && again !== undefined && again !== text) return undefined;
  const isOnce = fixed && fixed.new !== '' && lf(text).split(lf(fixed.new)).length === 2;
  const candidates = [
    isOnce ? apply(text, { is: 'replace', old: fixed.new, new: fixed.old }) : undefined,
    'hunks' in edit && edit.hunks?.length && edit.hunks.every((each) => sideOf(each, '+').length > 0)
      ? apply(text, { is: 'hunks', hunks: reversed(edit.hunks) })
      : undefined,
  ];
  const before = candidates.find((each) => each !== undefined && isSame(apply(each, edit), text));
  if (before !== undefined) return before;
  if (edit.is === 'sed') return again === text && holds(text, fixed?.new ?? '') ? IRREVERSIBLE : undefined;
  return edit.is === 'replace' && holds(text, edit.new) && (again === undefined || edit.new.includes(edit.old))
    ? IRREVERSIBLE
    : undefined;
}

/** Whether what a read showed is true of this text. */
export function agrees(text: Text, shown: Extract<Change, { is: 'seen' | 'lines' | 'absent' }>): boolean {
  if (shown.is === 'absent' || text === null) return shown.is === 'absent' && text === null;
  if (shown.is === 'seen') return isSame(text, shown.text);
  const lines = lf(text)
    .split('\n')
    .slice(shown.start - 1);
  const seen = lf(shown.lines.join('\n')).trim();
  // Blank lines at either end may have been trimmed from an output.
  const rest = lines.join('\n').trim();
  return shown.ends
    ? rest === seen
    : (`${rest}\n`.startsWith(seen) && /^[ \t]*\n/.test(`${rest}\n`.slice(seen.length) || '\n')) || seen === '';
}

/** But for line endings, a byte-order mark and blank lines at the ends, none of which a transcript keeps reliably. */
export function isSame(a: Text | undefined, b: Text | undefined): boolean {
  return typeof a === 'string' && typeof b === 'string' ? a === b || lf(a).trim() === lf(b).trim() : a === b;
}

export function isCrlf(text: string): boolean {
  return text.includes('\r\n') && !/(?<!\r)\n/.test(text);
}

function holds(text: string, part: string): boolean {
  return lf(text).includes(lf(part));
}

function lf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

function withKeys(text: string, set: Extract<Edit, { is: 'manifest' }>['set']): string | undefined {
  const manifest = parseFields(text.trim());
  if (Object.keys(manifest).length === 0 && text.trim() !== '{}') return undefined;
  const put = (fields: Fields, [key = '', ...rest]: string[], value: string | undefined): Fields => {
    if (value === undefined && !Object.hasOwn(fields, key)) return fields;
    return { ...fields, [key]: rest.length > 0 ? put(recordOf(fields[key]), rest, value) : value };
  };
  return `${JSON.stringify(
    set.reduce((fields, [keys, value]) => put(fields, keys, value), manifest),
    null,
    2,
  )}\n`;
}
