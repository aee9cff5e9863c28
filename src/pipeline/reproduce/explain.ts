import type { Missing } from '../../bundle/refusal.ts';
import { plural } from '../../core/text.ts';
import { compareFailure, describeDifferences } from '../../signature/compare.ts';
import { CHECK_FAILED, HANG } from '../../signature/trace.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import { codeOf } from '../ticket/draft/app.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { COLLECT_CODE } from '../ticket/gate/gate.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import { isServer } from './callers/sender.ts';
import { COLLECT_TRAFFIC } from './collect.ts';
import type { Lab } from './lab.ts';
import type { Miss } from './search/search.ts';

/** A way of running the code that did not give the failure. */
export interface Missed {
  /** With no fault but those that the inputs state. */
  run: ScenarioRun;
  searched?: Miss;
  /** The path of our caller, where it ran through one. */
  caller?: string;
}

/** Whether the code ended, or waited for a request, without coming to what failed for the customer. */
export function isIdle(draft: Draft, { exit, failure, report }: ScenarioRun): boolean {
  const named = failingFunction(draft);
  const isWaiting =
    failure?.exception_type === HANG && draft.signature.exception_type !== HANG && isServer(codeOf(draft.app));
  const isQuiet = exit === 0 || failure?.exception_type === CHECK_FAILED || isWaiting;
  if (!isQuiet || report?.requests.length !== 0) return false;
  return named ? !report.ran.some(([, name]) => name === named) : report.stdout === '' || isWaiting;
}

/** Says why the customer's code did not give their failure, what was tried, and what would help. */
export function explainMiss(draft: Draft, { run, searched, caller }: Missed, lab: Lab): Refused {
  const { evidence, signature, app } = draft;
  const { failure, report, ending } = run;
  if (isIdle(draft, run)) {
    const named = failingFunction(draft);
    const why = `The code ${named ? `defines ${named} and never calls it` : 'ends without doing anything'}, so running it shows nothing.`;
    return new Refused({ kind: 'code_snippet', why, how_to_collect: COLLECT_CODE });
  }
  if (
    failure &&
    /^(ReferenceError|NameError)$/.test(failure.exception_type) &&
    failure.exception_type !== signature.exception_type
  ) {
    return new Refused({
      kind: 'code_snippet',
      why: `The code is only part of a program: it ${ending}.`,
      how_to_collect: COLLECT_CODE,
    });
  }
  const near =
    failure?.exception_type === signature.exception_type
      ? ` It differs in ${describeDifferences(compareFailure(signature, failure))}.`
      : '';
  const setting = report?.requests.length
    ? `Against ${searched ? 'a healthy server' : 'the stated responses'}`
    : caller
      ? `Called from our app/${caller}`
      : 'Run as it was sent';
  const missing: Missing[] = [
    {
      kind: 'no_matching_fault',
      why: `${setting}, the code ${ending}. The failure in ${evidence.failure.file} did not appear.${near}${searched ? ` ${tried(searched, lab)}` : ''}`,
      how_to_collect: `${caller ? 'Send the code that makes the call, with the arguments that fail (support can give them with --entry and --args). ' : ''}Send the code, the log and any data from one and the same failing run.${report?.requests.length ? ` ${COLLECT_TRAFFIC}` : ''}`,
    },
  ];
  if (app.files.some(({ source }) => source.supplied))
    missing.push({
      kind: 'code_snippet',
      why: 'No input holds the whole program, so part of what ran was our own guess.',
      how_to_collect: COLLECT_CODE,
    });
  if (signature.exception_type === HANG)
    missing.push({
      kind: 'error_traceback',
      why: 'No input shows where the program is when it hangs.',
      how_to_collect: evidence.authoring.collect.hang,
    });
  return new Refused(...missing);
}

function tried({ tried, untried }: Miss, lab: Lab): string {
  const names = [...new Set(tried.map(({ fault }) => fault.name))];
  const requests = [
    ...new Set(tried.map(({ position: { request } }) => `${request.method} ${request.url.replace(/\?.*/, '')}`)),
  ];
  const cut = untried > 0 && !lab.hasTime ? ` Time ran out with ${untried} more to try (--search-timeout).` : '';
  if (tried.length === 0) return `No fault was tried.${cut}`;
  return `Nor did it with any of ${plural(tried.length, 'fault')} at ${requests.slice(0, 5).join(' and ')}: ${names.join(', ')}.${cut}`;
}

function failingFunction({ signature }: Draft): string | undefined {
  return signature.top_frames.findLast(([module, name]) => module.startsWith('app/') && !name.startsWith('<'))?.[1];
}
