import type { Fact, Scrubbed } from '../../bundle/evidence.ts';
import { codeSpan, inertProse, plural, withoutEscapes } from '../../core/text.ts';
import type { ListedRun } from '../reproduce/lab.ts';
import type { Reproduction } from '../reproduce/reproduction.ts';
import { subjectOf } from '../ticket/draft/app.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { MadeUpValues } from './made-up.ts';
import { type PinStory, pinFindings, pinUnknowns } from './pin-analysis.ts';

const TITLE = '# Likely root causes\n';
/** Assumptions that only evidence.json lists: the versions of indirect packages, and each route of the mock. */
const DETAIL = /^No input states the versions of these|^The inputs name these packages|^[A-Z*]{3,} \S+ |^\* /;
/** The type of a failure that throws nothing. Its message says it all. */
const OUR_TYPE = /\bfaultcase\.[A-Z]\w+: /g;

interface Addition {
  claims: string[];
  facts: Fact[];
  runs: ListedRun[];
}

/**
 * `likely_root_causes.md`, less the summary that it starts with, which needs a verdict. Every claim cites a fact, [E1],
 * or a run, [R1], and both are listed below it.
 */
export function renderAnalysis(
  draft: Draft,
  reproduction: Reproduction,
  scrubbed: Scrubbed[],
  pins?: PinStory,
): string {
  const { facts, inferred } = draft.ledger;
  const madeUp = new MadeUpValues(draft.evidence, reproduction.case, scrubbed);
  const claims = [...findings(draft, reproduction, madeUp), ...(pins ? pinFindings(pins, reproduction) : [])];
  const runs = [...reproduction.experiments, ...(pins?.tried ?? [])];
  const cited = facts.filter(({ id }) => claims.some((claim) => claim.includes(`[${id}]`)));
  const assumed = inferred.filter((each) => !DETAIL.test(each)).map((each) => inertProse(madeUp.hide(each)));
  const sections: [heading: string, items: string[]][] = [
    ['What the runs showed', claims],
    ['Inferred, not observed', assumed],
    ['Not shown', [...unknowns(reproduction), ...(pins ? pinUnknowns(pins) : [])]],
    ['Evidence', cited.map((fact) => describeFact({ ...fact, summary: madeUp.hide(fact.summary) }))],
    [
      'Runs',
      runs.map((run) => describeRun({ ...run, setting: madeUp.hide(run.setting), ending: madeUp.hide(run.ending) })),
    ],
  ];
  return sections.reduce((text, [heading, items]) => withItems(text, heading, items), TITLE);
}

/** Adds an author's claims to an analysis, with the facts and the runs that it does not list yet. */
export function extendAnalysis(
  analysis: string | undefined,
  author: string,
  { claims, facts, runs }: Addition,
): string {
  const text = analysis ?? TITLE;
  const isNew = ({ id }: { id: string }): boolean => !text.includes(`\n- ${id}: `) && claims.join().includes(`[${id}]`);
  const own =
    claims.length > 0
      ? `## The cause, as ${author} sees it\n\nEach claim cites something real. Whether it follows was not checked.\n\n${listOf(claims)}\n`
      : '';
  const at = text.search(/^## (Inferred|Not shown|Evidence|Runs)/m);
  const withClaims = at < 0 ? `${text}\n${own}`.replace(/\n+$/, '\n') : text.slice(0, at) + own + text.slice(at);
  return withItems(
    withItems(withClaims, 'Evidence', facts.filter(isNew).map(describeFact)),
    'Runs',
    runs.filter(isNew).map(describeRun),
  );
}

export function describeFact({ id, summary, file, line }: Fact): string {
  return `${id}: ${inertProse(summary.replace(OUR_TYPE, ''))} at ${codeSpan(`${file}:${line}`)}`;
}

export function describeRun({ id, setting, ending }: ListedRun): string {
  return `${id}: ${setting}, the code ${inertProse(ending.replace(OUR_TYPE, '').replace(/^failed with (?![\w.]+: )/, 'failed: '))}`;
}

/** The runs that an analysis lists. Of a line that someone has reworded, all is taken as the setting. */
export function readRuns(analysis: string): ListedRun[] {
  return [...analysis.matchAll(/^- (R\d+): (.*)$/gm)].map(([, id = '', line = '']) => {
    const [, setting = line, , ending = ''] = /^(.*?), the code (`*)(.*)\2$/.exec(line) ?? [];
    return { id, setting, ending: withoutEscapes(ending.trim()) };
  });
}

export function listOf(items: string[]): string {
  return items.map((item) => `- ${item}\n`).join('');
}

/** Adds to the list under a heading, which is made where there is none. */
function withItems(text: string, heading: string, items: string[]): string {
  if (items.length === 0) return text;
  const section = new RegExp(String.raw`^## ${heading}\n\n(?:- .*\n)*`, 'm');
  return section.test(text)
    ? text.replace(section, (list) => list + listOf(items))
    : `${text}\n## ${heading}\n\n${listOf(items)}`;
}

function findings({ evidence, ledger, app }: Draft, reproduction: Reproduction, madeUp: MadeUpValues): string[] {
  const told = (text: string): string => inertProse(madeUp.hide(text));
  const { signature, faults, failingRun, healthyRun, isRejection, requestCount, found } = reproduction;
  const [failure, failing] = [`[${ledger.idOf(evidence.failure)}]`, `[${failingRun}]`];
  const { source } = subjectOf(app);
  const code = source.supplied
    ? "Our reconstruction of the customer's call"
    : `The customer's code [${ledger.idOf(source)}], unchanged,`;
  const type = signature.exception_type;
  const how = type.startsWith('faultcase.') ? 'as their ticket says' : `with the ${codeSpan(type)} of their log`;
  const claims = [`${code} fails ${how} ${failure} ${failing}.`];
  for (const exchange of faults.slice(0, 10)) {
    const answer = exchange.status === 0 ? 'no response' : `status ${exchange.status}`;
    claims.push(
      `Before that, ${codeSpan(`${exchange.method} ${madeUp.hide(exchange.url.pathname)}`)} got ${answer} [${ledger.idOf(exchange)}] ${failing}.`,
    );
  }
  if (found?.origin === 'stated') claims.push(`It does so when ${told(found.what)} ${failing}, as case.yaml states.`);
  else if (found)
    claims.push(
      `It does so when ${told(found.what)} ${failing}. No input states that: it was ${found.proposedBy ? `proposed by ${found.proposedBy}` : 'found by trying faults'}.`,
    );
  for (const { what, runId } of found?.others ?? [])
    claims.push(`It fails in the same way when ${told(what)} [${runId}].`);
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
    ...(found?.origin === 'inferred'
      ? ['That this fault is what happened to the customer. A matching failure shows only that it could be.']
      : []),
    ...(faults.length > 0 ? ['Why the server answered as it did.'] : []),
    ...(requestCount > 0 && !healthyRun
      ? ['Whether the code passes against a healthy server: no input gave responses with which it did.']
      : []),
    ...(healthyRun || scenario.expect ? [] : ['What the right result is. case.yaml can state it, under expect.']),
  ];
}
