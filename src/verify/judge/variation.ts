import type { Finding } from './finding.ts';
import type { Subject } from './subject.ts';

/** What the patched code did under one variation. */
export interface Varied {
  name: string;
  /** Completes "when ...". */
  when: string;
  /** What it does there, for when there is no finding. */
  does: string;
  findings: Finding[];
}

/** Gives its runs, each begun. None where it does not apply. */
export type Variation = (subject: Subject) => Promise<Varied | undefined>[];
