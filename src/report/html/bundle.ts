import type { Verdict } from '../../bundle/verdict.ts';
import type { Explanation } from '../../investigate/explain.ts';
import { headlineOf } from '../../suite/signatures.ts';
import { exitCodeOf } from '../../verify/decide.ts';
import { discrepancyOf } from '../../verify/discrepancy.ts';
import { doubtAbout } from '../explanation-text.ts';
import { settlementOf } from '../unproven-text.ts';
import { ORACLES } from '../verdict-text.ts';
import { causes, leadingCause, quoted } from './causes.ts';
import { type Content, type Html, html, page } from './html.ts';
import { runsGrid, timeline } from './runs.ts';

export type Tone = 'good' | 'bad' | 'unsure';

const LOCK = /^--- .*\/(?:package-lock\.json|requirements\.lock)\s/;

export function bundlePage(explanation: Explanation): string {
  const { id, title, verdict, signature } = explanation;
  const doubt = doubtAbout(explanation);
  const [tone, result]: [Tone, string] =
    !verdict || doubt
      ? ['unsure', 'NOT VERIFIED']
      : verdict.result === 'FAILED_NO_PATCH'
        ? ['unsure', 'REPRODUCED']
        : [(['good', 'bad', 'unsure'] as const)[exitCodeOf(verdict)], verdict.result];
  const body = html`${banner({ tone, result, reason: doubt ?? verdict?.reason ?? '' }, title || headlineOf(signature), id, leadingCause(explanation))}${[
    verdict && tone === 'bad' && definitions(Object.entries(discrepancyOf(verdict))),
    sectionsOfBundle(doubt ? { ...explanation, verdict: null, fields: [] } : explanation, ''),
  ]}`;
  return page(`${result}: ${id}`, body);
}

export function banner(
  outcome: { tone: Tone; result: string; reason: string },
  title: string,
  name: string,
  lead?: Content,
): Html {
  return html`<header><p class="name">faultcase · ${name}</p><h1>${title}</h1>${lead}<div class="verdict ${outcome.tone}"><strong>${outcome.result}</strong><p>${outcome.reason}</p></div></header>`;
}

export function definitions(rows: [string, string | null | undefined | false][]): Content {
  const stated = rows.filter(([, text]) => text);
  return stated.length > 0 && html`<dl>${stated.map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`)}</dl>`;
}

export function sectionsOfBundle(explanation: Explanation, prefix: string): Content {
  const { verdict, patch } = explanation;
  return [
    verdict && [conditions(verdict), runsGrid(verdict), variations(verdict)],
    timeline(explanation),
    failure(explanation),
    patch && html`<section><h2>Patch</h2>${diff(patch)}</section>`,
    causes(explanation, prefix),
  ];
}

function conditions({ oracle, runner, platform, image, guards, static_problems: problems }: Verdict): Content {
  const held = guards.filter(({ status }) => status === 'passed').length;
  const doubts = guards.filter(({ status }) => status === 'flagged' || status === 'failed');
  return [
    definitions([
      ['oracle', oracle && `${oracle}: ${ORACLES[oracle]}`],
      ['ran on', [runner, platform, image?.split('@')[0]].filter(Boolean).join(', ')],
      ['guards', guards.length > 0 && `${held} held${doubts.length > 0 ? `, and ${doubts.length} need reading` : ''}`],
      ...problems.slice(1).map((problem): [string, string] => ['also', problem]),
    ]),
    doubts.length > 0 &&
      html`<ul class="flags">${doubts.map(({ name, status, detail }) => html`<li><b>${status}: ${name}</b> ${detail}</li>`)}</ul>`,
  ];
}

function variations(verdict: Verdict): Content {
  const settlement = settlementOf(verdict);
  const items = verdict.variations.map(
    ({ status, detail }) => html`<li><b>${status.replace('_', ' ')}:</b> ${detail}</li>`,
  );
  return [
    items.length > 0 && html`<section><h2>Variations</h2><ul>${items}</ul></section>`,
    settlement &&
      html`<section><h2>What would settle it</h2><p>${settlement.says}</p><pre>${settlement.lines}</pre></section>`,
  ];
}

function failure({ signature, fields, trace }: Explanation): Html {
  const mark = (name: string): Content => {
    const field = fields.find((each) => each.field === name);
    if (!field) return undefined;
    return field.matches
      ? html`<span class="yes">✓ matched</span>`
      : html`<span class="no">✗ a run gave <code>${field.observed}</code></span>`;
  };
  const { exception_type, message_regex, top_frames, code, status, cause_types } = signature;
  const rows: [field: string, label: string, value: unknown][] = [
    ['exception_type', 'type', exception_type],
    ['message', 'message', `/${message_regex}/`],
    ['frames', 'frames', top_frames.map(([module, name]) => `${name} in ${module}`).join('\n')],
    ['code', 'code', code],
    ['status', 'status', status],
    ['causes', 'causes', [cause_types ?? []].flat().join(' > ')],
  ];
  const stated = rows.flatMap(([field, label, value]) =>
    value ? html`<dt>${label}</dt><dd><code>${String(value)}</code>${mark(field)}</dd>` : [],
  );
  return html`<section><h2>The failure</h2><div class="columns"><div><h3>Signature</h3><dl class="signature">${stated}</dl></div>${
    trace && html`<div><h3>The customer's trace, in <code>${trace.file}</code></h3>${quoted(trace)}</div>`
  }</div></section>`;
}

/** A lock's changes are long and say little, so they are folded. */
function diff(patch: string): Content {
  const kindOf = (line: string): string =>
    /^(?:---|\+\+\+) (?:[ab]\/|\/dev\/null)/.test(line)
      ? 'file'
      : ({ '+': 'added', '-': 'removed', '@': 'hunk' }[line[0] ?? ''] ?? '');
  return patch.split(/^(?=--- (?:a\/|\/dev\/null))/m).map((part) => {
    const lines = part.replace(/\n$/, '').split('\n');
    const shown = html`<pre class="diff">${lines.map((line) => html`<span class="${kindOf(line)}">${line}\n</span>`)}</pre>`;
    return LOCK.test(part)
      ? html`<details><summary>The lock: ${lines.length} lines</summary>${shown}</details>`
      : shown;
  });
}
