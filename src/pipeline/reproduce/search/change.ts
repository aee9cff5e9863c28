import type { Case, Rule } from '../../../bundle/case.ts';

/** One step of the search: a case that differs from its parent in one thing. */
export interface Change {
  case: Case;
  /** How strongly the inputs point to it. */
  weight: number;
  /** The rule that it adds or alters. */
  rule?: Rule;
  /** Completes "when ...", for a change that is no rule. */
  says?: string;
  /** How long it makes a run wait. */
  waitMs?: number;
}

/** What the server could do with a request, before it is placed at one. */
export interface Answer extends Pick<Change, 'weight' | 'waitMs'> {
  rule: Omit<Rule, 'request'>;
  /** Asking again does not cure it. */
  isPermanent?: boolean;
}
