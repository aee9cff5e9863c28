import { believed, cutShort, isReplay } from './believed.ts';
import { Notebook, type Progress } from './notebook.ts';
import { KINDS, type Kind, type Outcome } from './tool.ts';
import { TOOLS } from './tools.ts';

/** The work that a command's output shows. Executed means passed plus failed. For lint and types the unit is a file. */
export interface Counts {
  /** Such as `vitest`, or `pytest, vitest` where several ran. */
  tool: string;
  kind: Kind;
  passed: number;
  failed: number;
  /** Also what is filtered out, still to do, expected to fail, or taken from a cache. */
  skipped: number;
  /** The tests that the output lists. Most reporters list every failure, and passes only when verbose. */
  names: Record<Outcome, string[]>;
  /** Files or packages whose tests could not be loaded. They are in none of the numbers. */
  unloaded: string[];
  /** What would make the tool show work that it did not show. */
  advice?: string;
  /** What went wrong outside any one test, as a clause: a hook failed, or a run was cut short. */
  trouble?: string;
}

const LONG_LINE = 4000;
const ROOM_FOR_NAMES = 16_000_000;
const MOST_LABELS = 500;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const CONTROL = /\x1b(?:\[[\d;?]{0,40}[A-Za-z]|\([A-Z]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\))|[\ufeff\x0f]/g;
// What pnpm, Turborepo, concurrently and Compose put before each line of a workspace. A log level is no workspace.
const LABEL =
  /^(?:\S+ [\w:-]*(?:test|lint|type|check|tsc)[\w:-]*:|[@\w./-]+:[a-z][\w:-]*:|\[(?!(?:INFO|WARN|WARNING|ERROR)\])[\w:-]+\]|[\w.-]+-\d+ +\|)(?: |$)/;

/** The counts in a whole output: of this kind, else of the first kind that it has. Undefined if it has no summary. */
export function readCounts(output: string, kind?: Kind): Counts | undefined {
  const reader = new CountReader();
  for (const line of output.split('\n')) reader.line(line);
  return reader.end().find((counts) => kind === undefined || counts.kind === kind);
}

/** Reads an output line by line, in bounded memory. */
export class CountReader {
  /** A task runner took some task from its cache. */
  replayed = false;
  private readonly books: Notebook[] = [];
  private readonly progress: Progress = { line: 0, room: ROOM_FOR_NAMES, runs: [] };
  private readonly streams = new Map<string, (line: string) => void>();

  line(raw: string): void {
    const plain = raw.replace(CONTROL, '');
    for (const part of plain.trimEnd().split('\r')) {
      const line = part.trimEnd();
      this.progress.line++;
      this.stream('')?.(line);
      const label = LABEL.exec(line.slice(0, 200))?.[0];
      if (label) this.stream(label.trim())?.(line.slice(label.length));
    }
  }

  /** One entry for each kind that the output has. */
  end(): Counts[] {
    this.progress.line++;
    for (const stream of this.streams.values()) stream('');
    const all = believed(this.progress.runs);
    return KINDS.flatMap((kind) => {
      const runs = all.filter((run) => run.book.tool.kind === kind);
      if (runs.length === 0) return [];
      const books = [...new Set(runs.map((run) => run.book))];
      const sum = (outcome: Outcome): number => runs.reduce((count, run) => count + (run[outcome] ?? 0), 0);
      const listed = (list: Outcome | 'unloaded'): string[] =>
        books.flatMap(({ names, stream: { label } }) =>
          [...names[list]].map((name) => (label ? `${label} ${name}` : name)),
        );
      // A second runner that a test merely loads may or may not get to print its empty summary.
      const working = runs.filter((run) => run.passed || run.failed || run.skipped || run.book.names.unloaded.size);
      const tools = (working.length > 0 ? working : runs).map(({ book }) => book.tool.name);
      const advice = runs.find((run) => run.advice)?.advice;
      const cut = cutShort(this.books, runs);
      const trouble = runs.find((run) => run.trouble)?.trouble ?? (cut && `a run of ${cut} ended with no summary`);
      return {
        tool: [...new Set(tools)].sort().join(', '),
        kind,
        passed: sum('passed'),
        failed: sum('failed'),
        skipped: sum('skipped'),
        names: { passed: listed('passed'), failed: listed('failed'), skipped: listed('skipped') },
        unloaded: listed('unloaded'),
        ...(advice && { advice }),
        ...(trouble && { trouble }),
      };
    });
  }

  private stream(label: string): ((line: string) => void) | undefined {
    if (!this.streams.has(label) && this.streams.size < MOST_LABELS) {
      const stream = { label, replaying: false };
      const books = TOOLS.map((tool) => new Notebook(tool, stream, this.progress));
      const readers = books.map((book) => ({ tool: book.tool, read: book.tool.reader(book) }));
      this.books.push(...books);
      this.streams.set(label, (line) => {
        stream.replaying = isReplay(line.slice(0, 300)) ?? stream.replaying;
        this.replayed ||= stream.replaying;
        for (const { tool, read } of readers) if (tool.longLines || line.length <= LONG_LINE) read(line);
      });
    }
    return this.streams.get(label);
  }
}
