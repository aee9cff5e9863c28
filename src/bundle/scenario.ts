import type { Frame } from '../signature/failure.ts';

/** In an expected line, stands for text that differs from run to run. */
export const ANY_TEXT = '{*}';

/** What unpatched code did against a healthy server. */
export interface Behaviour {
  /** Lines of its output. */
  prints: string[];
  /** How often each `METHOD /path` that changes something was answered. */
  sends: Record<string, number>;
  /** Lines of the files that it left. */
  writes: Record<string, string[]>;
}

/** What a generated test file says, in any language. */
export interface Scenario {
  /** From `repro/`. */
  entry: string;
  args?: string[];
  env: Record<string, string>;
  mustRun: Frame[];
  mustRequest: boolean;
  tolerate: string[];
  plainErrors?: boolean;
  reference?: Behaviour;
  control?: Behaviour;
}
