import { isTransient } from '../bundle/faults/catalogue.ts';
import { PATHS } from '../bundle/layout.ts';
import { type JournalEntry, READ_ONLY, type RunReport } from '../bundle/run-report.ts';
import type { Guard } from '../bundle/verdict.ts';
import { guard, guardUnless } from './findings.ts';
import type { Seen } from './run-guards.ts';
import { codeLines } from './source-lines.ts';

/** What became of the request that met the fault. A scenario with a check of its own has said what it wants. */
export function requestGuards(seen: Seen): Guard[] {
  const { before, after } = seen;
  if (before.oracle === 'asserted' || !before.requests.some(({ fault }) => fault)) return [];
  const outcomes = after.map((report) => faultHandled(seen, report));
  const repeated = after.map((report) => repeatedWrite(seen, report)).find(Boolean);
  return [
    outcomes.find(({ status }) => status !== 'passed') ?? guard('fault_handled', 'passed'),
    guardUnless('repeats_write', 'flagged', repeated),
  ];
}

function faultHandled({ patch, before, control }: Seen, after: RunReport): Guard {
  const outcome = (status: Guard['status'], detail?: string): Guard => guard('fault_handled', status, detail);
  const known = new Set([...before.requests, ...(control?.requests ?? [])].map(targetOf));
  const asked = new Set(after.requests.map(targetOf));
  // It may get what it needs another way, with another query or from another endpoint.
  const goesElsewhere = after.requests.some((request) => isAnswered(request) && !known.has(targetOf(request)));
  const dropped = before.requests.find((request) => request.fault && !asked.has(targetOf(request)));
  if (dropped && !goesElsewhere)
    return outcome('failed', `the patched code no longer makes the request that failed, ${targetOf(dropped)}`);

  for (const [at, faulted] of after.requests.entries()) {
    if (!faulted.fault) continue;
    const retries = after.requests
      .slice(at)
      .filter((request) => isAnswered(request) && targetOf(request) === targetOf(faulted));
    const met = `${targetOf(faulted)} met ${faulted.fault}`;
    if (faulted.body && retries.length > 0 && retries.every(({ body }) => body === ''))
      return outcome('failed', `${met}, and is sent again without its body`);
    if (retries.length > 0 || goesElsewhere) continue;
    if (codeLines(patch.added).length === 0 && codeLines(patch.removed).length > 0)
      return outcome('failed', `${met}, and the patch only removes the code that noticed`);
    if (!isTransient(faulted.fault)) continue;
    if (!control)
      return outcome(
        'flagged',
        `${met} and is never answered. Only a healthy reply in ${PATHS.fixture} could show a retry working`,
      );
    // The mock repeats its data, so a run that makes the lost answer up can print the right lines.
    const needsAnswer = after.oracle === 'no_failure' || control.stdout !== after.stdout;
    return outcome(needsAnswer ? 'failed' : 'flagged', `${met}, which a retry cures, and is never answered`);
  }
  return outcome('passed');
}

/** A retry of more than what failed. Whether that does harm depends on the API. */
function repeatedWrite({ control }: Seen, after: RunReport): string | undefined {
  const writes = (report?: RunReport): string[] =>
    (report?.requests ?? [])
      .filter((request) => isAnswered(request) && !READ_ONLY.includes(request.method))
      .map(targetOf);
  const count = (list: string[], target: string): number => list.filter((each) => each === target).length;
  const [usual, made] = [writes(control), writes(after)];
  const target = [...new Set(usual)].find((each) => count(made, each) > count(usual, each));
  return (
    target && `${target} succeeds ${count(made, target)} times, where a healthy run makes it ${count(usual, target)}`
  );
}

function isAnswered({ route, fault }: JournalEntry): boolean {
  return route !== null && !fault;
}

/** Without the host, which a right fix may change. */
function targetOf({ method, url }: JournalEntry): string {
  return `${method} ${url.replace(/^\w+:\/\/[^/]*/, '')}`;
}
