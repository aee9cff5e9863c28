import { posix } from 'node:path';
import { readBytes, type TreeFile } from '../../../bundle/tree.ts';
import { editableText } from '../../../core/lossless.ts';
import { isInside } from '../read/call.ts';
import { isSame, type Text } from './edits.ts';
import type { Entry, History } from './history.ts';
import { place } from './placement.ts';
import { advance, isBarrier, rewind, type State, UNSEEN, type Unknown } from './replay.ts';
import type { Repo, Version } from './repo.ts';

/** How far to look for texts that a file had at other times. */
const NEAR = 50;
const DEEPEST_COPY = 20;

/** Works out what a file held at a moment of a session. Paths are absolute. */
export class Rebuilder {
  #history: History;
  #repo: Repo | undefined;
  #hasRunBetween: (from: number, to: number) => boolean;
  #depth = 0;
  /** By the moment of the copy. Files that are copied to and fro would else be worked out ever more often. */
  #sources = new Map<number, State>();

  constructor(history: History, repo: Repo | undefined, hasRunBetween: (from: number, to: number) => boolean) {
    this.#history = history;
    this.#repo = repo;
    this.#hasRunBetween = hasRunBetween;
  }

  /** From what came before that moment; else from what came after it; else from the repository. */
  async at(path: string, moment: number): Promise<State> {
    const entries = this.#history.of(path, moment);
    const at = entries.filter((entry) => entry.at < moment).length;
    const earlier = await this.#before(entries, at);
    const barrier = entries.findIndex((entry, i) => i >= at && isBarrier(entry));
    const end = barrier < 0 ? entries.length : barrier;
    const later = this.#fromLater(entries, at, end, earlier);
    if (earlier.text === undefined)
      return (
        later?.state ?? (await this.#fromRepo(path, entries, at, end, earlier)) ?? this.#asNew(entries, at) ?? earlier
      );
    if (!later || isSame(earlier.text, later.state.text)) return earlier;
    // A program that ran since the file was last seen may have written it. Else it was the person, after the failure.
    const isLater = earlier.note !== undefined || this.#hasRunBetween(entries[at - 1]?.at ?? 0, moment);
    const note = `was changed before ${later.where} by something that the transcript does not show, and is taken as it was ${isLater ? 'after' : 'before'} that`;
    return { text: (isLater ? later.state : earlier).text as Text, note };
  }

  /** Goes on from the state at `from`. As a last resort a formatter is passed over, since the verifier judges the result. */
  async onwards(path: string, state: State, from: number, to: number): Promise<State> {
    const entries = this.#history.of(path, from, to).filter(({ at }) => at > from && at < to);
    const replayed = await this.#replay(state, entries, 0, entries.length);
    if (replayed.text !== undefined) return replayed;
    const found = await this.at(path, to);
    if (found.text !== undefined) return found;
    const formats = (entry: Entry): boolean =>
      entry.is === 'opaque' && (entry.load() as Pick<Unknown, 'how'>).how === 'formats';
    const rest = entries.filter((entry) => !formats(entry));
    const unformatted = await this.#replay(state, rest, 0, rest.length);
    if (unformatted.text === undefined) return replayed;
    return {
      text: unformatted.text,
      note: `is in the patch without what the formatter at ${entries.find(formats)?.where} did to it`,
    };
  }

  #before(entries: Entry[], at: number): Promise<State> {
    // A read may have lost white space that a write a little earlier has.
    const last = entries.findLastIndex((entry, i) => i < at && (isBarrier(entry) || entry.is === 'seen'));
    return this.#replay(UNSEEN, entries, Math.max(0, last - 5), at);
  }

  async #replay(start: State, entries: Entry[], from: number, to: number): Promise<State> {
    let state = start;
    for (let i = from; i < to; i++) {
      const entry = entries[i] as Entry;
      state = advance(state, entry, i, entry.is === 'copy' ? await this.#sourceOf(entry) : undefined);
    }
    return state;
  }

  async #sourceOf(entry: Entry): Promise<State | undefined> {
    const change = entry.load();
    if (change.is !== 'copy' || this.#depth >= DEEPEST_COPY) return undefined;
    this.#depth++;
    const source = this.#sources.get(entry.at) ?? (await this.at(this.#history.placed(change.from), entry.at));
    this.#depth--;
    this.#sources.set(entry.at, source);
    return source;
  }

  #fromLater(entries: Entry[], at: number, end: number, earlier: State): { state: State; where: string } | undefined {
    let state: State = earlier.text === undefined ? earlier : UNSEEN;
    for (let i = at; i < end; i++) {
      state = advance(state, entries[i] as Entry, i);
      if (state.text === undefined) continue;
      const text = rewind(state.text, entries, at, i);
      return text === undefined ? undefined : { state: { text }, where: (entries[i] as Entry).where };
    }
    return undefined;
  }

  async #fromRepo(path: string, entries: Entry[], at: number, end: number, lost: Unknown): Promise<State | undefined> {
    const { root } = this.#history;
    if (!this.#repo || !isInside(root, path)) return undefined;
    const { since, how } = lost;
    const run = entries.slice(since, end);
    const [earlier, later] = [
      await this.#textsIn(entries, since - NEAR, since - 1),
      await this.#textsIn(entries, end, end + NEAR),
    ];
    const lastBefore = since > 0 ? (await this.#before(entries, since - 1)).text : undefined;
    const editsBefore = entries.slice(
      entries.slice(0, Math.max(0, since - 1)).findLastIndex(isBarrier) + 1,
      Math.max(0, since - 1),
    );
    const base = how === 'rewrites' ? await textIn(await this.#repo.beforeSession(posix.relative(root, path))) : null;
    // The copy is from before the command that could not be replayed, or from after the file was next replaced.
    const isOfAnotherTime = (copy: Text): boolean => {
      if (later.some((text) => isSame(text, copy))) return true;
      if (!how || how === 'restores') return false;
      if (isSame(copy, lastBefore)) return how === 'rewrites';
      const then = place(copy, editsBefore, editsBefore.length);
      return (
        (base !== null && isSame(copy, base)) ||
        earlier.some((text) => isSame(text, copy)) ||
        (then !== undefined && !isSame(then.text, copy))
      );
    };
    let best: { state: State; doubt: number } | undefined;
    for await (const version of this.#repo.versionsOf(posix.relative(root, path))) {
      const copy = await textIn(version.file);
      const found = copy === undefined ? undefined : place(copy, run, at - since);
      if (!found || (copy === null && how === 'rewrites') || isOfAnotherTime(copy as Text)) continue;
      const doubt = found.doubt + doubtOf(version, how, end < entries.length, found.support);
      const note = how ? `${lost.why}, and is taken from ${version.name} unconfirmed` : undefined;
      const plain = version.from === 'working' && found.doubt === 0 ? undefined : `is rebuilt from ${version.name}`;
      if (doubt < (best?.doubt ?? Infinity)) best = { state: { text: found.text, note: note ?? plain }, doubt };
      if (doubt === 0 || (version.from === 'history' && found.doubt === 0)) break;
    }
    return best?.state ?? { ...lost, why: `${lost.why}, and --repo has no copy of it that fits the transcript` };
  }

  /** The texts that the file is known to have had after each of these entries. */
  async #textsIn(entries: Entry[], from: number, to: number): Promise<Text[]> {
    const texts: Text[] = [];
    let state: State = UNSEEN;
    for (let i = Math.max(0, from); i < Math.min(to, entries.length); i++) {
      state = await this.#replay(state, entries, i, i + 1);
      if (state.text !== undefined) texts.push(state.text);
    }
    return texts;
  }

  /** `touch` and `npm init` are how an agent starts a file, where nothing says that there was one. */
  #asNew(entries: Entry[], at: number): State | undefined {
    const first = entries[0]?.load();
    const starts =
      (first?.is === 'append' && first.text === '') ||
      (first?.is === 'manifest' && first.set[0]?.[0].join() === 'name');
    if (!starts || entries.slice(0, at).some((entry) => isBarrier(entry))) return undefined;
    const state = entries.slice(0, at).reduce((now: State, entry, i) => advance(now, entry, i), { text: null });
    return state.text === undefined
      ? undefined
      : { note: `is taken to have been new at ${entries[0]?.where}`, ...state };
  }
}

/** How much less likely a version is than the others, all else being equal. */
function doubtOf({ from }: Version, how: Unknown['how'], isReplacedLater: boolean, support: number): number {
  if (from === 'history') return support > 0 ? 0.2 : 0.75;
  if (from === 'base') return how && how !== 'restores' ? 0.6 : 0;
  return how === 'restores' || (isReplacedLater && support === 0) ? 0.5 : 0;
}

/** Undefined for a file that is not text. */
export async function textIn(file: TreeFile | undefined): Promise<Text | undefined> {
  return file ? editableText(await readBytes(new Map([['', file]]), ''))?.text.replace(/^\ufeff/, '') : null;
}
