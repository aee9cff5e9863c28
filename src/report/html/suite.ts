import type { CaseResult, SuiteReport } from '../../bundle/suite-report.ts';
import type { Explanation } from '../../investigate/explain.ts';
import { rowsOf } from '../bugs-text.ts';
import { tagsOf } from '../suite-text.ts';
import { banner, definitions, sectionsOfBundle, type Tone } from './bundle.ts';
import { leadingCause } from './causes.ts';
import { type Html, html, page } from './html.ts';
import { runsGrid } from './runs.ts';

const TONES: Record<SuiteReport['result'], Tone> = { PASSED: 'good', FAILED: 'bad', UNDECIDED: 'unsure' };
const STATUSES: Record<CaseResult['status'], [tone: Tone, words: string]> = {
  failed: ['bad', '✗ failed'],
  error: ['unsure', '! not decided'],
  missing: ['unsure', 'missing'],
  passed: ['good', '✓ passed'],
  skipped: ['unsure', 'skipped'],
};

/** What needs attention comes first. */
export function byUrgency(cases: CaseResult[]): CaseResult[] {
  const order = Object.keys(STATUSES);
  return cases.toSorted((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
}

/** `explanations` are those of the cases that are shown in full, by id. */
export function suitePage(name: string, report: SuiteReport, explanations: Map<string, Explanation>): string {
  const { result, reason, on, cases, bugs } = report;
  const title = on ? `Known bugs, on ${on}` : 'Known bugs';
  const rows = byUrgency(cases).map((each, at) => row(each, explanations.get(each.id), at));
  const byBug = bugs.map((bug) => html`<h3>${bug.failure}</h3>${definitions(rowsOf(bug))}`);
  const summary = bugs.length > 0 && html`<section><h2>By bug</h2>${byBug}</section>`;
  return page(
    `${result}: ${name}`,
    html`${banner({ tone: TONES[result], result, reason }, title, name)}${summary}${rows}`,
  );
}

function row(each: CaseResult, explanation: Explanation | undefined, at: number): Html {
  const { id, title, status, reason, expected, observed, next, verdict } = each;
  const [tone, words] = STATUSES[status];
  return html`<details class="case"${at < 5 && tone === 'bad' && ' open'}><summary><span class="badge ${tone}">${words}</span><b>${id}</b>${tagsOf(
    each,
  ).map((tag) => html`<span class="tag">${tag}</span>`)}<span class="title">${title}</span></summary><p>${reason}</p>${[
    definitions(Object.entries({ expected, observed, next })),
    explanation &&
      status === 'failed' &&
      html`<p class="note">Below is the bundle's own saved verdict, and not that failure.</p>`,
    explanation ? [leadingCause(explanation), sectionsOfBundle(explanation, `c${at}-`)] : verdict && runsGrid(verdict),
  ]}</details>`;
}
