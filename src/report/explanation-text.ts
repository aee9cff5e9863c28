import { causeIn } from '../bundle/cause.ts';
import type { SeenRequest } from '../bundle/verdict.ts';
import { excerpt } from '../core/text.ts';
import type { Explanation } from '../investigate/explain.ts';
import { failingRun } from '../verify/discrepancy.ts';
import { sectionsOf, textOf } from './analysis.ts';
import { renderFields } from './failure-text.ts';
import { outcomeWord, type Paint, plain } from './terminal.ts';
import { renderCause, renderVerdict } from './verdict-text.ts';

const MOST_PATCH_LINES = 60;

/** Why the saved verdict says nothing about the bundle as it is. */
export function doubtAbout({ verdict, stale }: Explanation): string | undefined {
  if (!verdict) return 'The bundle has no saved verdict.';
  return stale ? `The bundle has changed since its verdict, which was ${verdict.result}.` : undefined;
}

export function renderExplanation(explanation: Explanation, next: string | undefined, paint: Paint): string {
  const { id, title, verdict, fields, patch, analysis, facts } = explanation;
  const doubt = doubtAbout(explanation);
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', paint('bold', plain(heading)), ...lines] : [];
  const claims = sectionsOf(analysis ?? '').filter(({ heading }) => !['Evidence', 'Runs'].includes(heading));
  const lines = (patch ?? '').trimEnd().split('\n');
  const more = lines.length > MOST_PATCH_LINES ? `\n(${lines.length - MOST_PATCH_LINES} more lines)` : '';
  return [
    `${paint('bold', plain(id))}  ${plain(excerpt(title))}`,
    ...renderCause(causeIn(analysis), paint),
    verdict && !doubt ? renderVerdict(verdict, paint) : `${outcomeWord(paint, 'yellow', 'NOT VERIFIED')}  ${doubt}`,
    ...section(
      'Requests before the patch',
      ((verdict && failingRun(verdict)?.requests) ?? []).map((each) => renderRequest(each, paint)),
    ),
    ...section(
      'Requests after it',
      (verdict?.post[0]?.requests ?? []).map((each) => renderRequest(each, paint)),
    ),
    ...section('Signature', renderFields(fields, paint)),
    ...section('Patch', patch ? [`    | ${plain(lines.slice(0, MOST_PATCH_LINES).join('\n') + more)}`] : []),
    ...claims.flatMap(({ heading, items }) =>
      section(
        heading || 'Causes',
        items.map((item) => `  - ${plain(excerpt(textOf(item), 400))}`),
      ),
    ),
    ...section(
      'Evidence',
      facts.map(({ id, file, line, summary }) => `  ${plain(`${id}  ${file}:${line}  ${excerpt(summary, 100)}`)}`),
    ),
    '',
    `This is what was saved, and nothing was run.${next ? ` Next: ${next}` : ''}`,
  ].join('\n');
}

function renderRequest({ n, method, url, status, fault }: SeenRequest, paint: Paint): string {
  const line = plain(`${method} ${url} -> ${status ?? 'no response'}`);
  return `${String(n).padStart(3)}. ${line}${fault ? `  ${paint('red', `fault ${plain(fault)}`)}` : ''}`;
}
