import { compareFailure, describeDifferences } from '../../../signature/compare.ts';
import type { ScenarioRun } from '../../../trials/scenario-runs.ts';
import type { Draft } from '../../draft/draft.ts';
import { COLLECT_CODE } from '../../gate/gate.ts';
import { Refused } from '../../gate/refusal.ts';

const COLLECT_TRAFFIC =
  'Record the failing run as a HAR file with response bodies, for example with `mitmdump --set hardump=traffic.har`, and blank any keys in it.';

/** Says why a run of the customer's code did not give their failure, and what would help. */
export function explainMiss({ evidence, signature }: Draft, { exit, failure, report, ending }: ScenarioRun): Refused {
  const unanswered = report?.requests.filter(({ route }) => route === null) ?? [];
  if (unanswered.length > 0) {
    const asked = unanswered.map(({ method, url, nearest_route }) => {
      const request = method === 'CONNECT' ? new URL(url).origin : `${method} ${url}`;
      return nearest_route ? `${request} (the nearest that is recorded: ${nearest_route})` : request;
    });
    const [loose] = evidence.unaddressed;
    const lack = loose ? `shows which request the ${loose.status} in ${loose.file} answers` : 'holds the response';
    const why = `The code calls ${[...new Set(asked)].slice(0, 5).join(' and ')}, and no input ${lack}.`;
    return new Refused({ kind: 'response_body', why, how_to_collect: COLLECT_TRAFFIC });
  }
  const named = signature.top_frames.findLast(
    ([module, name]) => module.startsWith('app/') && !name.startsWith('<'),
  )?.[1];
  const quiet = exit === 0 || failure?.exception_type === 'faultcase.CheckFailed';
  if (
    quiet &&
    report?.requests.length === 0 &&
    (named ? !report.ran.some(([, name]) => name === named) : report.stdout === '')
  ) {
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
  const setting = evidence.exchanges.length > 0 ? 'Against the stated responses' : 'Run as it was sent';
  return new Refused({
    kind: 'no_matching_fault',
    why: `${setting}, the code ${ending}. The failure in ${evidence.failure.file} did not appear.${near}`,
    how_to_collect: `Send the code, the log and any data from one and the same failing run.${report?.requests.length ? ` ${COLLECT_TRAFFIC}` : ''}`,
  });
}
