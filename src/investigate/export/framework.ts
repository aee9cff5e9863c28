import { excerpt } from '../../core/text.ts';
import type { Release } from '../../ecosystem/authoring.ts';
import type { Failure } from '../../signature/failure.ts';
import type { Outcome } from './outcome.ts';
import type { Start } from './start.ts';
import type { Endpoint } from './stubs.ts';

const LONGEST_ARGUMENTS = 90;

/** All that an exported test says, in any language. */
export interface TestPlan {
  /** What the server gets wrong, for the test's name. */
  fault: string | undefined;
  /** What the unpatched code fails with. */
  failure: Failure;
  /** Its requests are made by Node's own `fetch`. */
  usesFetch: boolean;
  start: Start;
  endpoints: Endpoint[];
  outcome: Outcome;
}

export interface TestFile {
  text: string;
  /** The ranges of the test framework and the mocking library. */
  packages: Record<string, string>;
}

export interface Framework {
  name: string;
  language: string;
  /** Among the templates: what starts it in a runner, on a test called `faultcase-exported`. */
  driver: string;
  fileName(subject: string, start: Start): string;
  /** One for each mocking library that might fit, likeliest first. Throws `NotExportable`. */
  write(plan: TestPlan, locked: Release[], runtimeVersion: string): Promise<TestFile[]>;
}

/** Statements as paragraphs. Whatever is false or empty is left out. */
export function paragraphs(...groups: (string | false | undefined)[][]): string {
  const texts = groups.map((group) => group.filter(Boolean).join('\n'));
  return texts.filter(Boolean).join('\n\n');
}

export function indented(text: string, indent: string): string {
  return text.replace(/^(?=.)/gm, indent);
}

export function headerOf({ failure }: TestPlan, commentMark: string): string {
  const type = failure.exception_type.startsWith('faultcase.') ? '' : `${failure.exception_type}: `;
  const line = excerpt(type + failure.message, 90).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, ' ');
  return `${commentMark} A regression test. Before the fix: ${line}`;
}

/** The part of a stated `Type: message` that a test framework compares. */
export function thrownText(stated: string): string {
  return stated.replace(/^[\w.]*(Error|Exception)(: |$)/, '');
}

/** Arguments in brackets: on one line where they are short, else one to a line. */
export function argumentList(args: string[], indent: string): string {
  const flat = args.join(', ');
  if (flat.length <= LONGEST_ARGUMENTS && !flat.includes('\n')) return `(${flat})`;
  return `(\n${indented(args.join(',\n'), indent)},\n)`;
}
