import { createHash } from 'node:crypto';
import { stableText } from '../signature/derive.ts';
import type { Failure, Frame } from '../signature/failure.ts';

/** The key of the failure that a signature or a predicate states. */
export const STATED = 'stated';

/** One failure that a trial showed. */
export interface Sighting {
  /** The same for the same failure in any trial. */
  key: string;
  failure: Failure;
  /** It may be taken for the failure in question, where nothing states that. */
  eligible: boolean;
}

/** One run of a bundle or a command. */
export interface Trial {
  /** Null where it was stopped at a limit, or never started. */
  exit: number | null;
  durationMs: number;
  /** Completes "It ...". */
  ending: string;
  /** The likeliest first. A timeout and a failed start are among them, so only a pass has none. */
  failures: Sighting[];
  stdout: string;
  stderr: string;
  requests?: { method: string; url: string; status: number | null; fault?: string | null }[];
}

/** Starts trial `number`, counted from 1. It must clean up and reject when its signal aborts. */
export type Attempt = (signal: AbortSignal, number: number) => Promise<Trial>;

export type Outcome = 'match' | 'pass' | 'other';

/** `target` is the key of the failure in question. */
export function outcomeOf({ failures }: { failures: { key: string }[] }, target: string | undefined): Outcome {
  return failures.length === 0 ? 'pass' : failures.some(({ key }) => isTarget(key, target)) ? 'match' : 'other';
}

/** A saved measurement's key may have no test's name in it, and then stands for the failure in any test. */
export function isTarget(key: string, target: string | undefined): boolean {
  return key === target || key.startsWith(`${target}-`);
}

/** Numbers are left out: a race gives other values each time, and a smaller input other positions. */
export function keyOf({ exception_type, message, code, status, test }: Failure, identifying: Frame[]): string {
  const text = stableText(message).replace(/-?\d+(?:\.\d+)?|\0/g, '#');
  const facts = JSON.stringify([exception_type, text, code, status, identifying]);
  return test ? `${digest(facts)}-${digest(stableText(test))}` : digest(facts);
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

/** An ending that says nothing about any failure, such as a timeout. */
export function undecided(type: 'Stopped' | 'NotStarted', ending: string): Pick<Trial, 'ending' | 'failures'> {
  const failure = { exception_type: `faultcase.${type}`, message: ending, frames: [] };
  return { ending, failures: [{ key: keyOf(failure, []), failure, eligible: false }] };
}

/** Counts failures as they come, to say which is the one in question. */
export class Census<Seen extends Pick<Sighting, 'key' | 'eligible'> = Sighting> {
  readonly #seen = new Map<string, { sighting: Seen; count: number }>();
  #leader: { sighting: Seen; count: number } | undefined;

  add({ failures }: { failures: Seen[] }): void {
    for (const sighting of new Map(failures.map((each) => [each.key, each])).values()) {
      const entry = this.#seen.get(sighting.key) ?? { sighting, count: 0 };
      this.#seen.set(sighting.key, entry);
      entry.count++;
      if (sighting.eligible && entry.count > (this.#leader?.count ?? 0)) this.#leader = entry;
    }
  }

  /** The stated failure where it was seen, else the commonest that may stand for it. */
  get target(): Seen | undefined {
    return (this.#seen.get(STATED) ?? this.#leader)?.sighting;
  }

  count(key: string | undefined): number {
    return this.#seen.get(key ?? '')?.count ?? 0;
  }
}
