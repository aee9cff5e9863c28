import { plural } from '../../core/text.ts';
import type { Kind } from '../../signature/counts/tool.ts';
import { TOOLS } from '../../signature/counts/tools.ts';
import { whyIdle } from './idle.ts';
import type { Observation } from './observe.ts';

export interface Demand {
  command: string[];
  kind: Kind;
  min: number;
  timeoutMs: number;
  /** Reports to count in place of the output. */
  results: string[];
}

export interface Judgement {
  proven: boolean;
  reason: string;
  /** What to do next. */
  hint?: string;
}

export const unproven = (reason: string, hint?: string): Judgement => ({ proven: false, reason, hint });
export const units = (count: number, kind: Kind): string => plural(count, kind === 'tests' ? 'test' : 'file');

/** Did the command succeed, and show that it did the work? */
export function judge(demand: Demand, { exit, counts, others, idle, oldLog }: Observation): Judgement {
  const { kind, min } = demand;
  if (exit === null)
    return unproven(
      `The command did not end within ${demand.timeoutMs / 1000}s.`,
      'Raise --timeout, or turn off watch mode.',
    );
  const trouble = counts?.failed
    ? `${units(counts.failed, kind)} failed`
    : counts?.unloaded.length
      ? `${counts.unloaded[0]} could not be loaded`
      : counts?.trouble;
  if (exit !== 0) return unproven(`The command exited with ${exit}${trouble ? `, and ${trouble}` : ''}.`);
  if (trouble)
    return unproven(
      `The command exited with 0, but ${trouble}.`,
      'Something may hide the exit code, such as a pipe, "|| true" or a test that ends the process.',
    );
  if (!counts) return unreadable(demand, others[0]?.kind);
  const noWork = idle ?? whyIdle(demand.command.join(' '), kind);
  if (noWork) return unproven(noWork);
  if (oldLog)
    return unproven(
      `The output repeats ${oldLog}, which was there before this run.`,
      'Give the command that does the work. If this one did, delete that file.',
    );
  const verb = kind === 'tests' ? 'ran' : counts.passed === 1 ? 'was checked' : 'were checked';
  if (counts.passed === 0) {
    const skipped = counts.skipped > 0 ? `: ${counts.skipped} skipped` : '';
    return unproven(
      `The output shows no ${kind === 'tests' ? 'test that ran' : 'file that was checked'}${skipped}.`,
      counts.advice,
    );
  }
  if (counts.passed < min)
    return unproven(`Only ${units(counts.passed, kind)} ${verb}, and --min is ${min}.`, counts.advice);
  return { proven: true, reason: `${units(counts.passed, kind)} ${verb} and passed.` };
}

function unreadable({ command, kind, results }: Demand, otherKind: Kind | undefined): Judgement {
  if (results.length > 0)
    return unproven(
      `The command wrote no complete report to ${results.join(' or ')}.`,
      'A report from an earlier run does not count.',
    );
  const reason = `The command exited with 0, but its output has no count of ${kind === 'tests' ? 'tests' : 'checked files'}.`;
  const named = TOOLS.filter((tool) => command.some((word) => word.split(/[\s/\\]/).includes(tool.name)));
  const meant = otherKind ?? named[0]?.kind;
  if (meant && meant !== kind && !named.some((tool) => tool.kind === kind))
    return unproven(reason, `For this tool, add --kind ${meant}.`);
  if (kind === 'tests')
    return unproven(reason, 'Use a reporter that prints a summary, or name a JUnit XML report with --results.');
  const tools = (named.length > 0 ? named : TOOLS).filter((tool) => tool.kind === kind);
  return unproven(reason, tools.flatMap((tool) => tool.silence ?? []).join(' ') || undefined);
}
