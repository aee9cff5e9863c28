import type { Notes, Outcome, Summary, Tool } from './tool.ts';

/** One summary, and the lines of the output that its run spans. */
export interface Run extends Summary {
  book: Notebook;
  from: number;
  to: number;
  /** Nothing before the summary backs it up. */
  bare: boolean;
  /** It starts at its tool's banner, so `from` is no guess. */
  hasBanner: boolean;
  replaying: boolean;
}

/** The lines of the whole output, or of one workspace in it. */
export interface Stream {
  /** What a workspace runner puts before each line. */
  label: string;
  /** The runner is printing an earlier run's output from its cache. */
  replaying: boolean;
}

/** What all the notebooks of one output share. */
export interface Progress {
  line: number;
  /** How many more characters of names may be kept. */
  room: number;
  runs: Run[];
}

const DEEPEST = 50;
const MOST_RUNS = 100_000;
const COST_OF_A_NAME = 50;

/** What one tool's reader saw in one stream of lines. */
export class Notebook implements Notes {
  readonly names: Record<Outcome | 'unloaded', Set<string>> = {
    passed: new Set(),
    failed: new Set(),
    skipped: new Set(),
    unloaded: new Set(),
  };
  readonly tool: Tool;
  readonly stream: Stream;
  private readonly progress: Progress;
  private starts: number[] = [];
  private last: Run | undefined;
  private lastHadBanner = false;
  private banners = 0;

  constructor(tool: Tool, stream: Stream, progress: Progress) {
    this.tool = tool;
    this.stream = stream;
    this.progress = progress;
  }

  /** The line of a banner that no summary has answered. */
  get openBanner(): number | undefined {
    return this.banners > 0 ? this.starts[0] : undefined;
  }

  begin(): void {
    if (this.starts.length === 0) this.starts.push(this.progress.line);
  }

  banner(): void {
    if (this.banners === 0) this.starts = [];
    if (this.starts.length === DEEPEST) return;
    this.starts.push(this.progress.line);
    this.banners++;
  }

  name(outcome: Outcome, name: string): void {
    this.keep(this.names[outcome === 'passed' && this.stream.replaying ? 'skipped' : outcome], name);
  }

  unloaded(name: string): void {
    this.keep(this.names.unloaded, name);
  }

  summary(summary: Summary, doubtful = false): void {
    const { line, runs } = this.progress;
    const hasBanner = !doubtful && this.banners > 0;
    let from = doubtful ? undefined : this.starts.pop();
    if (!doubtful) {
      // One start, two summaries: a test printed the first. Unless that would hide a failure.
      const hides = !!this.last?.failed && !summary.failed;
      const again = this.lastHadBanner || (summary.passed ?? 0) + (summary.failed ?? 0) > 0;
      if (from === undefined && again && !hides && this.last?.bare === false) from = this.last.from;
      else this.lastHadBanner = this.banners > 0;
      this.banners = Math.max(0, this.banners - 1);
    }
    const { replaying } = this.stream;
    this.last = {
      ...summary,
      book: this,
      from: from ?? line,
      to: line,
      bare: from === undefined,
      hasBanner,
      replaying,
    };
    if (runs.length < MOST_RUNS) runs.push(this.last);
  }

  amend(summary: Summary): void {
    if (this.last) Object.assign(this.last, summary);
  }

  private keep(names: Set<string>, name: string): void {
    if (this.progress.room <= 0 || names.has(name)) return;
    this.progress.room -= name.length + COST_OF_A_NAME;
    // A copy, because a slice keeps alive the whole chunk that it was cut from.
    names.add(Buffer.from(name).toString());
  }
}
