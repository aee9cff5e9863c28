import { plainMessage } from './plain-message.ts';

const MOST_LINES = 100;
// How database drivers, SQLAlchemy and httpx go on after their first line.
const DETAIL =
  /^(DETAIL|HINT|CONTEXT|QUERY|LINE \d+|Hint|Detail|Note|Reason|For more information check|(HTTP r|R)esponse (headers|body)):|^\[(SQL|parameters)\b|^\(Background on/;
// Says only at which instruction the limit was met, which differs with the depth at which the program started.
const WHERE_TOO_DEEP = /(?<=^maximum recursion depth exceeded) (while|in) .*/;

/**
 * Collects the lines of an exception's message. Nothing marks its end, and a line too many makes a signature that
 * nothing matches, so a line is taken only where its form shows that it belongs.
 */
export class PythonMessage {
  #lines: string[];
  /** Lines that belong only if the next one does. */
  #held: string[] = [];
  #openBrackets = 0;

  constructor(first: string) {
    this.#lines = [];
    this.#take(plainMessage(first).replace(WHERE_TOO_DEEP, ''));
  }

  get text(): string {
    return this.#lines.join('\n').trim();
  }

  /** Whether the line may belong. After a false, no later line does. */
  push(line: string): boolean {
    if (this.#lines.length + this.#held.length >= MOST_LINES) return false;
    const afterBlank = this.#held.at(-1) === '';
    const closes = this.#openBrackets > 0 && /^[\])}]/.test(line);
    if (line !== '' && (DETAIL.test(line) || (!afterBlank && (closes || /^\s/.test(line))))) {
      for (const each of [...this.#held.splice(0), line]) this.#take(each);
      return true;
    }
    // Pydantic names each field on a line of its own, above an indented complaint.
    const mayBeField = /^\d+ validation errors? for /.test(this.#lines[0] as string) && /^\S+$/.test(line);
    return this.#held.length === 0 && (line === '' || mayBeField) && this.#held.push(line) > 0;
  }

  #take(line: string): void {
    this.#lines.push(line);
    this.#openBrackets += (line.match(/[[({]/g)?.length ?? 0) - (line.match(/[\])}]/g)?.length ?? 0);
  }
}
