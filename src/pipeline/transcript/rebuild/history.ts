import { posix } from 'node:path';
import { isPlainPath } from '../../../bundle/patch-parse.ts';
import { LITTER } from '../../capture/host/project.ts';
import { type Change, type Effect, isInside, UNKNOWN_FOLDER } from '../read/call.ts';
import { matcherOf } from '../read/pattern.ts';
import type { FileMoment, Session } from '../read/session.ts';
import { NO_PROJECT } from './root.ts';

/** What else an agent reads in a home folder is the person's own. */
const PLAINLY_CODE = /^(?!\.)(?:.*\.(?:[cm]?[jt]sx?|py)|package\.json|pyproject\.toml|requirements\.txt)$/;
const NOT_THE_PROJECT = /(?:^|\/)(?:node_modules|site-packages|\.?venv|\.claude|\.codex|\.cursor)\//;

/** One thing that happened to a file, or was seen of it. */
export interface Entry {
  /** Among the session's moments. */
  at: number;
  is: Change['is'];
  /** The file was among many that a command was given. */
  isPattern: boolean;
  /** `FILE:LINE` of the transcript. */
  where: string;
  load(): Change;
}

/** A session's moments, by the file that they are about. Paths are absolute. */
export class History {
  readonly root: string;
  #session: Session;
  #named = new Map<string, number[]>();
  #patterns = new Map<string, { matches(path: string): boolean; moments: number[] }>();
  /** From each `git stash` to its `pop`. */
  #stashes: [from: number, to: number][] = [];

  constructor(session: Session, root: string) {
    this.#session = session;
    this.root = root;
    const open: number[] = [];
    for (const [at, moment] of session.moments.entries()) {
      if (moment.is === 'call') continue;
      const path = this.placed(moment.path);
      if (moment.is === 'stash') open.push(at);
      if (moment.is === 'unstash' && open.length > 0) this.#stashes.push([open.pop() as number, at]);
      if (moment.isPattern && !this.#patterns.has(path))
        this.#patterns.set(path, { matches: matcherOf(path), moments: [] });
      if (!moment.isPattern && !this.#named.has(path)) this.#named.set(path, []);
      (moment.isPattern ? this.#patterns.get(path)?.moments : this.#named.get(path))?.push(at);
    }
  }

  placed(path: string): string {
    return isInside(UNKNOWN_FOLDER, path) ? posix.join(this.root, path.slice(UNKNOWN_FOLDER.length)) : path;
  }

  /** The project's files that the session names, from the root. */
  paths(): string[] {
    return [...this.#named.keys()]
      .filter((path) => isInside(this.root, path))
      .map((path) => posix.relative(this.root, path))
      .filter((path) => isPlainPath(path) && !LITTER.test(path) && !NOT_THE_PROJECT.test(path))
      .filter((path) => !NO_PROJECT.test(this.root) || PLAINLY_CODE.test(path));
  }

  /** What happened between a stash and its pop is left out, unless one of the `moments` lies there. */
  of(path: string, ...moments: number[]): Entry[] {
    const matched = [...this.#patterns.values()].flatMap((each) => (each.matches(path) ? each.moments : []));
    const undone = this.#stashes.filter(([from, to]) => !moments.some((at) => from < at && at < to));
    return [...(this.#named.get(path) ?? []), ...matched]
      .filter((at) => !undone.some(([from, to]) => from <= at && at <= to))
      .sort((a, b) => a - b)
      .map((at) => new SpooledEntry(this.#session, at));
  }
}

class SpooledEntry implements Entry {
  readonly at: number;
  #session: Session;

  constructor(session: Session, at: number) {
    this.#session = session;
    this.at = at;
  }

  get #moment(): FileMoment {
    return this.#session.moments[this.at] as FileMoment;
  }

  get is(): Change['is'] {
    const { is } = this.#moment;
    return is === 'stash' || is === 'unstash' ? 'opaque' : is;
  }

  get isPattern(): boolean {
    return this.#moment.isPattern === true;
  }

  get where(): string {
    return `${posix.basename(this.#moment.file)}:${this.#moment.line}`;
  }

  load(): Change {
    const change = this.#session.spool.get<Effect>(this.#moment.place);
    if (change.is !== 'stash' && change.is !== 'unstash') return change;
    return { is: 'opaque', by: change.by, how: change.is === 'stash' ? 'restores' : 'may' };
  }
}
