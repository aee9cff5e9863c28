import type { Notebook, Run } from './notebook.ts';

export const REPLAYED = 'Results were replayed from a cache. Turn it off, as with turbo --force or nx --skip-nx-cache.';

/** The runs that count: not those that a test printed, nor those that tell of another run again. */
export function believed(runs: Run[]): Run[] {
  const outer = outermost(runs);
  const backed = new Set(outer.filter((run) => !run.bare).map(keyOf));
  const lastOf = new Map(outer.map((run) => [keyOf(run), run]));
  const sure = (run: Run): boolean =>
    !run.bare || !run.passed || (!backed.has(keyOf(run)) && lastOf.get(keyOf(run)) === run);
  // A doubt may cost a pass, but never the only sign of a failure.
  const surelyFailing = new Set(outer.filter((run) => sure(run) && run.failed).map(keyOf));
  const trusted = outer.filter((run) => sure(run) || (run.failed && !surelyFailing.has(keyOf(run))));
  const original = new Set(trusted.filter((run) => !run.book.tool.restates).map(keyOf));
  const failing = new Set(trusted.filter((run) => !run.book.tool.restates && run.failed).map(keyOf));
  return trusted
    .filter((run) => !run.book.tool.restates || !original.has(keyOf(run)) || (run.failed && !failing.has(keyOf(run))))
    .map((run) =>
      run.replaying ? { ...run, passed: 0, skipped: (run.skipped ?? 0) + (run.passed ?? 0), advice: REPLAYED } : run,
    );
}

/** Where this line starts or ends the tasks of Turborepo or Nx: does the output after it come from the cache? */
export function isReplay(line: string): boolean | undefined {
  if (/^ (?:Tasks: +\d+ successful, |NX +(?:Successfully ran|Ran) target)/.test(line)) return false;
  const turbo = /^cache (hit|miss|bypass)\b.*, .* [\da-f]{16}$/.exec(line);
  if (turbo) return turbo[1] === 'hit';
  const nx = /^(?:\S+ +){1,2}nx run \S+:\S(.*)$/.exec(line);
  return nx ? /\[(?:local cache|remote cache|existing outputs match)/.test(nx[1] as string) : undefined;
}

/** A tool that ended one run, and started another that it never ended. */
export function cutShort(books: Notebook[], runs: Run[]): string | undefined {
  const tools = new Set(runs.map((run) => run.book.tool));
  const printed = (book: Notebook, line: number): boolean =>
    runs.some((run) => run.book.stream === book.stream && run.from < line && line < run.to);
  return books.find((book) => tools.has(book.tool) && book.openBanner && !printed(book, book.openBanner))?.tool.name;
}

/** Drops each summary that stands between the start and the end of a run of tests. */
function outermost(runs: Run[]): Run[] {
  // For each stream, the earliest start among the runs that end later.
  const starts = new Map<string, number>();
  return runs
    .toReversed()
    .filter(({ book, from, to, hasBanner }) => {
      const { label } = book.stream;
      // What a test started may end after the runner's own summary, and cannot have printed its banner.
      const line = hasBanner ? from : to;
      if ([label, ''].some((each) => (starts.get(each) ?? Number.POSITIVE_INFINITY) <= line)) return false;
      if (book.tool.kind === 'tests') starts.set(label, from);
      return true;
    })
    .reverse();
}

function keyOf({ book }: Run): string {
  return `${book.tool.kind} ${book.stream.label}`;
}
