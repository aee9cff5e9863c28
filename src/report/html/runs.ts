import type { SeenRequest, Verdict, VerdictRun } from '../../bundle/verdict.ts';
import { plural } from '../../core/text.ts';
import type { Explanation } from '../../investigate/explain.ts';
import { failingRun } from '../../verify/discrepancy.ts';
import { describeFlaky } from '../verdict-text.ts';
import { type Content, type Html, html } from './html.ts';

export function runsGrid(verdict: Verdict): Content {
  const { pre, post, control, flaky, in_place: inPlace } = verdict;
  const row = (label: string, wanted: string, runs: VerdictRun[], healthy: VerdictRun | null | undefined): Content =>
    runs.length > 0 &&
    html`<div class="phase"><div class="label"><b>${label}</b><span>${wanted}</span></div><ol class="cells">${[
      runs.map((run) => cell(run, `Run ${run.run}`)),
      healthy && cell(healthy, 'Control'),
    ]}</ol></div>`;
  const odd = [...pre, control?.pre, ...post, control?.post].flatMap((run) => run?.reason ?? []);
  return (
    pre.length > 0 &&
    html`<section><h2>Runs</h2>${[
      row('Before the patch', `must ${flaky ? 'sometimes ' : ''}fail as the customer's log says`, pre, control?.pre),
      row(inPlace ? `With ${inPlace}` : 'After the patch', 'must pass', post, control?.post),
      flaky?.matches ? html`<p class="note">The failure is flaky: ${describeFlaky(flaky)}.</p>` : undefined,
      control && html`<p class="note">The control runs against a healthy server, and must pass both times.</p>`,
      [...new Set(odd)].map((reason) => html`<p class="odd">A run ${reason}.</p>`),
    ]}</section>`
  );
}

export function timeline({ verdict, scripted }: Explanation): Content {
  const recorded = (runs: VerdictRun[] = []): SeenRequest[] =>
    (runs.find((run) => run.reason) ?? runs[0])?.requests ?? [];
  const before = verdict?.flaky?.matches ? (failingRun(verdict)?.requests ?? []) : recorded(verdict?.pre);
  const after = recorded(verdict?.post);
  const columns: [string, SeenRequest[]][] =
    before.length + after.length > 0
      ? [
          ['Before the patch', before],
          [verdict?.in_place ? `With ${verdict.in_place}` : 'After the patch', after],
        ]
      : [['As the mock is scripted; no run recorded any', scripted]];
  const shown = columns.filter(([, requests]) => requests.length > 0);
  return (
    shown.length > 0 &&
    html`<section><h2>Requests</h2><div class="columns">${shown.map(
      ([heading, requests]) => html`<div><h3>${heading}</h3><ol class="timeline">${requests.map(request)}</ol></div>`,
    )}</div></section>`
  );
}

function cell(run: VerdictRun & { signature_match?: boolean }, name: string): Html {
  const { reason, signature_match: reproduced, exit, duration_ms: ms, tests } = run;
  const what = reproduced
    ? 'reproduced'
    : exit === 0 && !run.observed
      ? 'passed'
      : exit === null
        ? 'stopped'
        : 'failed';
  const counts = tests && `, ${tests.passed} of ${tests.passed + tests.failed + tests.skipped} tests passed`;
  return html`<li class="${reason ? 'bad' : 'good'}"><b>${reason ? '✗' : '✓'} ${what}</b><span>${name}${
    ms > 0 && `, ${(ms / 1000).toFixed(1)} s`
  }${counts}</span></li>`;
}

function request({ n, method, url, status, fault, source }: SeenRequest, at: number, all: SeenRequest[]): Html {
  const skipped = n - (all[at - 1]?.n ?? 0) - 1;
  const origin = { observed: 'from the ticket', stated: 'stated', inferred: 'inferred', unscripted: 'no route' }[
    source
  ];
  return html`${skipped > 0 && html`<li class="gap">${plural(skipped, 'more request')}</li>`}<li class="${
    fault ? 'fault' : source === 'unscripted' ? 'stray' : 'sound'
  }"><code><b>${method}</b> ${url}</code><span>${status ?? 'no response'} · ${origin}${
    fault && html` <mark>fault: ${fault}</mark>`
  }</span></li>`;
}
