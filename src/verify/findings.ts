import type { Guard } from '../bundle/verdict.ts';
import { ContentError } from '../core/errors.ts';

/** Collects static problems and guards, so that one verdict reports them all. */
export class Findings {
  readonly problems: string[] = [];
  readonly guards: Guard[] = [];

  /** The value, or undefined with the problem recorded. */
  async read<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ContentError)) throw error;
      this.problems.push(...error.problems);
      return undefined;
    }
  }

  /** The same, as a named guard. */
  async guard<T>(name: string, work: () => Promise<T>): Promise<T | undefined> {
    const before = this.problems.length;
    const value = await this.read(work);
    this.note(name, this.problems.length > before ? 'failed' : 'passed', this.problems[before]);
    return value;
  }

  note(name: string, status: Guard['status'], detail?: string): void {
    this.guards.push(guard(name, status, detail));
  }
}

export function guard(name: string, status: Guard['status'], detail?: string): Guard {
  return { name, status, ...(detail !== undefined && { detail }) };
}

/** Passed, unless there is something to say. */
export function guardUnless(name: string, status: 'failed' | 'flagged', complaint: string | undefined | false): Guard {
  return complaint ? guard(name, status, complaint) : guard(name, 'passed');
}
