import type { Edit } from '../read/call.ts';
import { agrees, apply, IRREVERSIBLE, type Text, undo } from './edits.ts';
import type { Entry } from './history.ts';
import { isChange, mayMiss, shows } from './replay.ts';

/** What the transcript makes of a copy of the file from elsewhere. */
export interface Placement {
  /** At the moment that was asked for. */
  text: Text;
  /** How much had to be excused: edits that missed, or that may have been made twice. */
  doubt: number;
  /** How many reads and edits bear it out. */
  support: number;
}

/**
 * A repository may hold a file as it was before, between or after a run of edits. This finds which, and gives the
 * text before `entries[at]`. The entries hold no barrier. Undefined where the copy fits nowhere.
 */
export function place(copy: Text, entries: Entry[], at: number): Placement | undefined {
  let best: Placement | undefined;
  // Latest first: an edit that only adds would also fit a second time.
  for (let position = entries.length; position >= 0 && best?.doubt !== 0; position--) {
    if (position < entries.length && !isChange(entries[position] as Entry)) continue;
    const found = placeAt(copy, entries, position, at);
    if (found && found.doubt < (best?.doubt ?? Infinity)) best = found;
  }
  return best;
}

function placeAt(copy: Text, entries: Entry[], position: number, at: number): Placement | undefined {
  const found: Placement = { text: copy, doubt: 0, support: 0 };
  let [text, missed] = [copy, 0];
  for (let i = position - 1; i >= 0; i--) {
    const entry = entries[i] as Entry;
    const change = entry.load();
    if (shows(change)) {
      if (!agrees(text, change)) return undefined;
      found.support++;
    } else {
      const before = undo(text, change as Edit);
      if (before === IRREVERSIBLE && i < at) {
        // The edits before it go unchecked, so a place that bears them all out is better.
        found.doubt += i > 0 ? 0.1 : 0;
        break;
      }
      if (typeof before === 'string') [text, found.support] = [before, found.support + 1];
      else if (mayMiss(change as Edit) && (apply(text, change as Edit) ?? text) === text)
        missed += Number(!entry.isPattern);
      else return undefined;
    }
    if (i === at) found.text = text;
  }
  text = copy;
  for (let i = position; i < entries.length; i++) {
    const entry = entries[i] as Entry;
    const change = entry.load();
    if (shows(change)) {
      if (!agrees(text, change)) return undefined;
      found.support++;
    } else {
      const after: Text = apply(text, change as Edit) ?? text;
      const isIdle =
        change.is === 'append' || change.is === 'manifest' || (change.is === 'replace' && change.old === change.new);
      if (after === text && !isIdle && !mayMiss(change as Edit)) return undefined;
      if (after === text) missed += Number(!entry.isPattern && !isIdle);
      else if (undo(text, change as Edit) !== undefined) found.doubt++;
      // It would fit as well a second time, so nothing shows that the copy is from before it.
      else if (change.is === 'sed' && apply(after, change) !== after) found.doubt += 0.25;
      else found.support++;
      text = after;
    }
    if (i === at - 1) found.text = text;
  }
  return missed > 0 && found.support === 0 ? undefined : { ...found, doubt: found.doubt + missed };
}
