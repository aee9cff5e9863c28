import { escapeRegex } from '../core/text.ts';
import { LANGUAGES } from './languages.ts';
import { type Candidate, weightOf } from './tally.ts';
import type { Trace } from './trace.ts';
import { splitVolatile } from './volatile.ts';

const SHORTEST_QUOTE = 12;
const GENERIC_TYPE = /^(?:Error|Exception|panic|Hang|fatal error)$/;
const COMMON_WORD =
  /^(?:error|fail|main|handl|anony|modul|objec|reque|proce|test|call|with|from|that|this|when|read|load)/;

export interface Context {
  /** Most trusted first. */
  files: string[];
  /** Those of them that a person wrote. */
  tickets: string[];
  /** The person's own sentences, without what they pasted. */
  prose: string;
}

/** The failures, the one that the ticket is most likely about first. */
export function rankFailures(candidates: Candidate[], { files, tickets, prose }: Context): Candidate[] {
  const text = flat(prose);
  const words = new Set(wordsOf(prose));
  const scored = candidates
    .filter((candidate) => !candidates.some((other) => isEcho(candidate.trace, other.trace)))
    .filter((candidate, _, all) => !all.some((other) => isBetterReading(other, candidate)))
    .map((candidate) => {
      const { trace, file, isTest } = candidate;
      const weight = weightOf(candidate);
      const inTickets = candidate.files.filter((each) => tickets.includes(each)).length;
      const isPasted = inTickets > 0 && inTickets < candidate.files.length;
      const isEchoed = candidates.some((other) => tickets.includes(other.file) && isEcho(other.trace, trace));
      const isQuoted = isPasted || isEchoed || quotes(text, trace.message);
      // A line that only a ticket holds is its own quotation.
      const counts = trace.frames.length > 0 || inTickets < candidate.files.length;
      const score = [
        Number(counts && isQuoted),
        weight >> 2,
        Number(names(prose, trace.type)),
        weight >> 1,
        new Set(
          wordsOf(
            trace.frames
              .slice(-4)
              .map(({ name }) => name)
              .join(' '),
          ).filter((word) => words.has(word)),
        ).size,
        weight,
        -files.indexOf(file),
        // A program's last failure is the one that was noticed. Of several failed tests, the first is.
        isTest ? -trace.line : trace.line,
      ];
      return { candidate, score };
    });
  scored.sort((a, b) => b.score.map((value, i) => value - (a.score[i] as number)).find(Boolean) ?? 0);
  return scored.map(({ candidate }) => candidate);
}

/** A line with no stack that repeats a fuller failure or one of its causes, as summaries and second loggers do. */
function isEcho(line: Trace, full: Trace): boolean {
  if (line.frames.length > 0 || (full.frames.length === 0 && (line.crashed || !full.crashed))) return false;
  const start = flat(line.message).replace(/ ?(?:\.\.\.|…)$/, '');
  const inside = full.message.includes(`${line.type}: ${line.message}`);
  const headlines = [{ exception_type: full.type, message: full.message }, ...full.causes];
  return (
    inside ||
    headlines.some(({ exception_type: type, message }) => type.endsWith(line.type) && flat(message).startsWith(start))
  );
}

/** Two languages may each claim a line that has no stack. */
function isBetterReading(a: Candidate, b: Candidate): boolean {
  if (a.file !== b.file || a.trace.line !== b.trace.line || b.trace.frames.length > 0) return false;
  if (a.trace.type !== b.trace.type || a.trace.message !== b.trace.message) return false;
  return (weightOf(a) - weightOf(b) || LANGUAGES.indexOf(b.language) - LANGUAGES.indexOf(a.language)) > 0;
}

function quotes(text: string, message: string): boolean {
  const pieces = splitVolatile(message.slice(0, 300).split('\n')[0] as string);
  const literals = pieces.map((piece) => ('literal' in piece ? flat(piece.literal) : ''));
  const longest = literals.reduce((a, b) => (b.length > a.length ? b : a));
  return longest.length >= SHORTEST_QUOTE && text.includes(longest);
}

function names(prose: string, type: string): boolean {
  const name = type.split(/[.:\\$]/).at(-1) as string;
  return name !== '' && !GENERIC_TYPE.test(name) && new RegExp(`\\b${escapeRegex(name)}s?\\b`).test(prose);
}

/** By their first letters, so that "refunds" meets `refundOrder`. */
function wordsOf(text: string): string[] {
  const words = text.match(/[A-Z]?[a-z]{4,}/g) ?? [];
  return words
    .map((word) => word.toLowerCase().replace(/s$/, '').slice(0, 5))
    .filter((word) => !COMMON_WORD.test(word));
}

function flat(text: string): string {
  return text.replace(/\s+/g, ' ').trim().toLowerCase();
}
