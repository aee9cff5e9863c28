import { causeIn } from '../../bundle/cause.ts';
import type { Explanation, Quote } from '../../investigate/explain.ts';
import { inlinesOf, sectionsOf } from '../analysis.ts';
import { type Content, type Html, html } from './html.ts';

export function leadingCause({ analysis }: Explanation): Content {
  const inlines = inlinesOf(causeIn(analysis) ?? '').filter(({ kind, text }) => kind !== 'citation' && text);
  const prose = inlines.map(({ kind, text }) => (kind === 'code' ? html`<code>${text}</code>` : text));
  return prose.length > 0 && html`<p><b>Cause:</b> ${prose}</p>`;
}

/** The analysis, each citation a link to the line or the run that it rests on. `prefix` keeps anchors apart on one page. */
export function causes({ analysis, facts }: Explanation, prefix: string): Content {
  const sections = sectionsOf(analysis ?? '');
  const claims = sections.filter(({ heading }) => heading !== 'Runs' && !(heading === 'Evidence' && facts.length > 0));
  const cited = new Set(
    claims
      .flatMap(({ items }) => items.flatMap(inlinesOf))
      .flatMap(({ kind, text }) => (kind === 'citation' ? text : [])),
  );
  const runs = sections
    .flatMap(({ heading, items }) => (heading === 'Runs' ? items : []))
    .map((item) => /^(R\d+): (.*)/s.exec(item)?.slice(1) ?? [])
    .filter(([id = '']) => cited.has(id)) as [string, string][];
  const known = new Set([...facts.map(({ id }) => id), ...runs.map(([id]) => id)]);
  const prose = (item: string): Content =>
    inlinesOf(item).map(({ kind, text }) => {
      if (kind === 'code') return html`<code>${text}</code>`;
      if (kind === 'text') return text;
      return known.has(text) ? html`<a class="cite" href="#${prefix}${text}">${text}</a>` : `[${text}]`;
    });
  const evidence = [
    ...facts.map(
      ({ id, file, line, summary, quote }) =>
        html`<li id="${prefix}${id}"><b>${id}</b><div><code>${file}:${line}</code>${quote ? quoted(quote) : html`<p>${summary}</p>`}</div></li>`,
    ),
    ...runs.map(([id, text]) => html`<li id="${prefix}${id}"><b>${id}</b><div>A run ${prose(text)}</div></li>`),
  ];
  return [
    claims.length > 0 &&
      html`<section><h2>Causes</h2>${claims.map(({ heading, items }) => [
        heading && html`<h3>${heading}</h3>`,
        html`<ul class="claims">${items.map((item) => html`<li>${prose(item)}</li>`)}</ul>`,
      ])}</section>`,
    evidence.length > 0 && html`<section><h2>Evidence</h2><ul class="evidence">${evidence}</ul></section>`,
  ];
}

export function quoted({ line, lines }: Quote): Html {
  return html`<pre class="numbered">${lines.map(
    ([at, text]) => html`<span class="${at === line ? 'meant' : ''}" data-line="${at ?? ''}">${text}\n</span>`,
  )}</pre>`;
}
