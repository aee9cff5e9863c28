import { codeSpan, plural } from '../../core/text.ts';
import type { Reproduction } from '../adapters/builtin/builtin.ts';
import { subjectOf } from '../draft/app.ts';
import type { Draft } from '../draft/draft.ts';
import { type PinStory, pinFindings, pinUnknowns } from './pin-analysis.ts';

/** `likely_root_causes.md`. Every claim cites a fact, [E1], or a run, [R1], and both are listed below it. */
export function renderAnalysis(draft: Draft, reproduction: Reproduction, pins?: PinStory): string {
  const { facts, inferred } = draft.ledger;
  const claims = [...findings(draft, reproduction), ...(pins ? pinFindings(pins, reproduction) : [])];
  const runs = [...reproduction.experiments, ...(pins?.tried ?? [])];
  const cited = facts.filter(({ id }) => claims.some((claim) => claim.includes(`[${id}]`)));
  const list = (items: string[]): string => items.map((item) => `- ${item}`).join('\n');
  const sections: [heading: string, items: string[]][] = [
    ['What the runs showed', claims],
    ['Inferred, not observed', inferred.map(codeSpan)],
    ['Not shown', [...unknowns(reproduction), ...(pins ? pinUnknowns(pins) : [])]],
    [
      'Evidence',
      cited.map(({ id, summary, file, line }) => `${id}: ${codeSpan(summary)} at ${codeSpan(`${file}:${line}`)}`),
    ],
    ['Runs', runs.map(({ id, setting, ending }) => `${id}: ${setting}, the code ${codeSpan(ending)}`)],
  ];
  const body = sections
    .filter(([, items]) => items.length > 0)
    .map(([heading, items]) => `## ${heading}\n\n${list(items)}\n`);
  return ['# Likely root causes\n', ...body].join('\n');
}

function findings({ evidence, ledger, app }: Draft, reproduction: Reproduction): string[] {
  const { signature, faults, failingRun, healthyRun, isRejection, requestCount, found } = reproduction;
  const [failure, failing] = [`[${ledger.idOf(evidence.failure)}]`, `[${failingRun}]`];
  const { source } = subjectOf(app);
  const code = source.supplied
    ? "Our reconstruction of the customer's call"
    : `The customer's code [${ledger.idOf(source)}], unchanged,`;
  const claims = [`${code} fails with the ${codeSpan(signature.exception_type)} of their log ${failure} ${failing}.`];
  const innermost = signature.top_frames.findLast(([module]) => module.startsWith('app/'));
  if (innermost)
    claims.push(
      `The last of their own code on the stack is ${codeSpan(innermost[1])} in ${codeSpan(innermost[0])} ${failure} ${failing}.`,
    );
  for (const exchange of faults.slice(0, 10)) {
    const answer = exchange.status === 0 ? 'no response' : `status ${exchange.status}`;
    claims.push(
      `Before that, ${codeSpan(`${exchange.method} ${exchange.url.pathname}`)} got ${answer} [${ledger.idOf(exchange)}] ${failing}.`,
    );
  }
  if (found)
    claims.push(
      `It does so when ${codeSpan(found.what)} ${failing}. No input states that: it was found by trying faults.`,
    );
  for (const { what, runId } of found?.others ?? [])
    claims.push(`It fails in the same way when ${codeSpan(what)} [${runId}].`);
  if (healthyRun && found)
    claims.push(
      `Without the fault, the same code passes [${healthyRun}]. So the fault is enough to cause the failure.`,
    );
  else if (healthyRun)
    claims.push(
      `With a healthy response in its place, the same code passes [${healthyRun}]. So that response is the trigger${isRejection ? ', and its status blames what the code sent' : ''}.`,
    );
  if (requestCount === 0 && !found)
    claims.push(
      `It fails without making any request ${failing}. So the cause is in the code or its packages, and not in a server.`,
    );
  else if (!healthyRun && !found) claims.push(`It made ${plural(requestCount, 'request')} first ${failing}.`);
  return claims;
}

function unknowns({ found, faults, healthyRun, requestCount, scenario }: Reproduction): string[] {
  return [
    ...(found
      ? ['That this fault is what happened to the customer. A matching failure shows only that it could be.']
      : []),
    ...(faults.length > 0 ? ['Why the server answered as it did.'] : []),
    ...(requestCount > 0 && !healthyRun
      ? ['Whether the code passes against a healthy server: no input gave responses with which it did.']
      : []),
    ...(scenario.reference
      ? []
      : ['What the right result is. A fix is judged only by whether the code that failed now runs without failing.']),
  ];
}
