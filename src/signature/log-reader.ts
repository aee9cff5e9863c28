import { type Block, LONGEST_LINE, linesOf } from './blocks.ts';
import { readPassage, type Sighting } from './passage.ts';
import { Sieve } from './sieve.ts';
import { BOUNDARY } from './trace.ts';
import { unwrap } from './unwrap.ts';
import type { LogLine } from './wrapper.ts';

/** No parser needs more of a line. */
const LONGEST_PARSED = 4000;
/** The lines and characters that may wait to be parsed, over all writers. */
const MOST_LINES = 6000;
const MOST_CHARACTERS = 2 * 1024 * 1024;
/** A failure is parsed with at least this many of its writer's lines on either side. */
const CONTEXT = 600;

interface Writer {
  lines: LogLine[];
  /** Failures that start before this line of the file are already reported. */
  reportedBelow: number;
  /** The first pieces of a line that the container runtime split. */
  partial?: LogLine;
}

/** Finds the failures in a log of any size, in bounded memory. */
export class LogReader {
  #sieve = new Sieve();
  #writers = new Map<string, Writer>();
  #lastWriter = '';
  #previous = '';
  #nextLine = 1;
  #lines = 0;
  #characters = 0;
  #report: (sighting: Sighting) => void;

  constructor(report: (sighting: Sighting) => void) {
    this.#report = report;
  }

  push(block: Block): void {
    for (const each of this.#sieve.push(block)) this.#read(each);
  }

  end(): void {
    for (const each of this.#sieve.end()) this.#read(each);
    this.#parse(true);
  }

  #read(block: Block): void {
    // A slice would keep alive the whole chunk that it was cut from.
    const texts = linesOf({ ...block, text: structuredClone(block.text) });
    if (block.line > this.#nextLine) for (const line of unwrap(BOUNDARY, block.line)) this.#add(line);
    texts.forEach((text, i) => {
      for (const line of unwrap(text, block.line + i, this.#previous)) this.#add(line);
      this.#previous = text;
    });
    this.#nextLine = block.line + texts.length;
    this.#characters += block.text.length;
    if (this.#lines > MOST_LINES || this.#characters > MOST_CHARACTERS) this.#parse(false);
  }

  #add(line: LogLine): void {
    // Many loggers name the writer on a record's first line only.
    const name = line.writer || this.#lastWriter;
    if (!line.isAside) this.#lastWriter = name;
    const writer = this.#writers.get(name) ?? { lines: [], reportedBelow: 0 };
    this.#writers.set(name, writer);
    const { partial } = writer;
    if (partial || line.isPartial) {
      const text = ((partial?.text ?? '') + line.text).slice(0, LONGEST_LINE);
      writer.partial = line.isPartial ? { ...(partial ?? line), text } : undefined;
      if (writer.partial) return;
      for (const whole of unwrap(text, partial?.number ?? line.number))
        this.#add({ ...whole, writer: name, stamps: line.stamps });
      return;
    }
    line.text = line.text.slice(0, LONGEST_PARSED).trimEnd();
    writer.lines.push(line);
    this.#lines++;
  }

  #parse(isLast: boolean): void {
    // A writer that has long been silent has finished what it was printing.
    const recent = [...this.#writers.values()].sort((a, b) => lastLine(b) - lastLine(a)).slice(0, isLast ? 0 : 8);
    for (const [name, writer] of this.#writers) {
      const { lines, reportedBelow } = writer;
      const goesOn = recent.includes(writer) && lastLine(writer) > this.#nextLine - CONTEXT;
      const ready = goesOn ? Math.max(reportedBelow, lines.at(-CONTEXT)?.number ?? 0) : Infinity;
      const kept = goesOn ? lines.slice(-2 * CONTEXT) : [];
      // Lines that came out of one line of the file share its number, and cannot be told apart by it.
      const limit = kept.length < lines.length && kept[0]?.number === ready ? ready + 1 : ready;
      for (const sighting of readPassage(lines)) {
        if (sighting.trace.line >= reportedBelow && sighting.trace.line < limit) this.#report(sighting);
      }
      if (!goesOn) this.#writers.delete(name);
      writer.lines = limit > ready ? kept.filter(({ number }) => number > ready) : kept;
      writer.reportedBelow = ready;
    }
    this.#lines = this.#characters = 0;
  }
}

function lastLine({ lines, partial }: Writer): number {
  return partial?.number ?? lines.at(-1)?.number ?? 0;
}
