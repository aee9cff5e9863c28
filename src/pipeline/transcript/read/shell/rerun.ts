import { posix } from 'node:path';
import { quoteForShell } from '../../../../core/shell.ts';
import { type Command, UNKNOWN } from './parse.ts';
import type { Step } from './steps.ts';

const FILTER = /^(?:tail|head|[ef]?grep|rg|tee|cat|less|more|sed|awk|cut|sort|uniq|wc|tr)$/;
const PARTIAL = /^(?:tail|head|[ef]?grep|rg|sed|awk)$/;
/** These change what is printed, and not what is run. */
const COSMETIC =
  /^(?:-[vqxs]+|-r[a-zA-Z]+|--|--(?:verbose|quiet|silent|no-header|no-colou?r|colou?r=.*|tb=.*|(?:test-)?reporter=.*)|run)$/;

/** The part of a command line that ran the project's code. */
export interface Rerun {
  /** The index of its first step. */
  at: number;
  /** Without the edits before it, and without what hides its exit code or a part of its output. */
  command: string;
  cwd: string;
  /** The same for two runs of the same thing. */
  key: string;
  /** The line's exit code is something else's. */
  isMasked: boolean;
  /** A pipe showed only a part of its output. */
  isFiltered?: boolean;
}

export function rerunOf(steps: Step[], line: string): Rerun | undefined {
  const last = steps.findLastIndex(({ role }) => role === 'program');
  if (last < 0) return undefined;
  const edited = steps.slice(0, last).findLastIndex(({ role }) => role === 'edit');
  const at = steps.findIndex(({ role }, i) => i > edited && role === 'program');
  const [{ cwd }, final] = [steps[at] as Step, steps[last] as Step];
  const programs = steps.slice(at, last + 1).filter(({ role }) => role === 'program');
  const words = programs.flatMap(({ invocations: [it] }) => [
    it?.name.replace(/^python[\d.]*$/, 'python'),
    ...(it?.args ?? []).map(({ text }) => text).filter((text) => !COSMETIC.test(text)),
    it?.input ?? '',
  ]);
  const key = [final.cwd, ...words].join(' ');
  const kept = final.invocations.findLastIndex(({ name }, i) => i === 0 || !FILTER.test(name)) + 1;
  const isMasked =
    kept < final.invocations.length ||
    steps
      .slice(last + 1)
      .some(({ pipeline: { after, commands }, invocations: [it] }) =>
        it?.name === ')' ? commands.length > 1 : after !== '&&',
      );
  const isIntricate = ({ pipeline: { isNested, after, commands } }: Step): boolean =>
    isNested ||
    after === '&' ||
    commands.some(({ redirects }) => redirects.some(({ body }) => body?.includes(UNKNOWN)));
  if (steps.slice(0, last + 1).some(isIntricate))
    return { at: 0, command: line, cwd: (steps[0] as Step).cwd, key, isMasked: true };

  let [command, folder] = ['', cwd];
  for (const [i, step] of steps.slice(0, last + 1).entries()) {
    if (step.role !== 'setting' && (i < at || step.role !== 'program')) continue;
    const moves = i >= at && step.cwd !== folder ? `cd ${quoteForShell(posix.relative(folder, step.cwd))} && ` : '';
    if (moves) folder = step.cwd;
    const commands = step.pipeline.commands.slice(0, i === last ? kept : undefined);
    const joint =
      command === ''
        ? ''
        : i > at && step.pipeline.after !== '&&'
          ? `${step.pipeline.after === ';' ? '' : ' '}${step.pipeline.after} `
          : ' && ';
    command += joint + moves + commands.map((each, j) => spelled(each, i === last && j === kept - 1)).join(' | ');
  }
  const isFiltered = steps.slice(last).some(({ invocations }) => invocations.some(({ name }) => PARTIAL.test(name)));
  return { at, command, cwd, key, isMasked, isFiltered };
}

function spelled({ assignments, words, redirects }: Command, isLast: boolean): string {
  const kept = redirects.filter(({ operator }) => !isLast || !operator.includes('>'));
  return [
    ...[...assignments, ...words].map(({ raw }) => raw),
    ...kept.map(({ operator, target, body }) =>
      body === undefined ? operator + target.raw : `<<< ${quoteForShell(body.replace(/\n$/, ''))}`,
    ),
  ].join(' ');
}
