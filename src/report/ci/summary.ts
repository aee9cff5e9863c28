import type { Bug } from '../../bundle/suite-report.ts';

/** What a gate found, in the one form that JUnit, Markdown, SARIF and GitHub's annotations are made from. */
export interface Summary {
  /** Such as `suite check`. */
  command: string;
  /** Such as `VERIFIED`. */
  result: string;
  exit: number;
  reason: string;
  checks: Check[];
  /** What a build does to each bug. */
  bugs?: Bug[];
}

/** Any text in it may be a customer's. */
export interface Check {
  name: string;
  /** An `error` decided nothing. */
  status: 'passed' | 'failed' | 'error' | 'skipped';
  /** The kind of result, such as `FAILED_POST`. */
  rule: string;
  reason: string;
  expected?: string | null;
  observed?: string | null;
  /** A command to go on with. */
  next?: string | null;
  /** Short words of ours, such as `reopened`. */
  tags?: string[];
  /** What to read before relying on it. */
  flags?: string[];
  /** What the patched code did under each variation. */
  varied?: string[];
  /** The lines that would settle an unproven fix. */
  settle?: string;
  /** It fails, and the gate lets it. */
  isTolerated?: boolean;
  seconds?: number;
  /** The file that it is about, from the current folder. */
  file?: string;
}

export function detailsOf({
  expected,
  observed,
  next,
  settle,
  flags = [],
  varied = [],
}: Check): [label: string, text: string][] {
  const rows = [
    ...Object.entries({ expected, observed, settle, next }),
    ...varied.map((text) => ['varied', text]),
    ...flags.map((flag) => ['flagged', flag]),
  ];
  return rows.filter(([, text]) => text) as [string, string][];
}

/** A check as lines of text, for the formats that have one field for it. */
export function linesOf(check: Check): string[] {
  const tags = check.tags?.length ? ` (${check.tags.join(', ')})` : '';
  return [check.reason + tags, ...detailsOf(check).map(([label, text]) => `${label}: ${text}`)];
}
