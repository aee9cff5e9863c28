import type { CaseResult } from '../bundle/suite-report.ts';
import { formatBytes } from '../core/limits.ts';
import { excerpt, plural, someOf } from '../core/text.ts';
import type { Added } from '../suite/add.ts';
import type { Archives } from '../suite/archives.ts';
import type { Finding } from '../suite/lint.ts';
import type { Listed, Shown } from '../suite/list.ts';
import { renderCase } from './suite-text.ts';
import { factRow, outcomeWord, type Paint, plain, shellWord } from './terminal.ts';
import { renderVerdict } from './verdict-text.ts';

const MOST_NAMED = 10;
const EXPECTED = { unpatched: 'to pass with no patch', patched: 'to pass with its patch', open: 'to be open' };

export function renderAdded(
  { id, outcome, reason, expect, source, differences, verdict }: Added,
  suite: string,
  paint: Paint,
): string {
  const changes = differences.flatMap(({ field, accepted, now }) => [
    paint('red', `  - ${field}: ${plain(accepted)}`),
    paint('green', `  + ${field}: ${plain(now)}`),
  ]);
  const refused = `${outcomeWord(paint, 'red', 'NOT ADDED')}  `;
  if (outcome === 'signature_changed')
    return [refused + plain(reason), ...changes, 'If the new one is right, add --accept.'].join('\n');
  const hint = verdict?.reproduced && !expect ? ['To add it as open, without its patch, add --repro-only.'] : [];
  const last = expect
    ? `${outcomeWord(paint, 'green', outcome.toUpperCase())}  ${id} is in ${shellWord(suite)}, and is expected ${EXPECTED[expect]}.`
    : `${refused}${verdict ? 'Only a bundle that verifies, or reproduces and has no patch, is added.' : plain(reason)}`;
  const headline = verdict?.result === 'FAILED_NO_PATCH' ? 'REPRODUCED' : undefined;
  const home = source === undefined ? [] : [plain(`\`suite check --source\` takes its code from ${source}/.`)];
  return [...(verdict ? [renderVerdict(verdict, paint, headline)] : []), ...changes, last, ...home, ...hint].join('\n');
}

export function renderList(cases: Listed[], paint: Paint): string {
  const rows = cases.map(({ id, state, expect, kind, failure, title, problem }) => [
    plain(id),
    state ?? (problem ? 'broken' : '-'),
    expect ?? kind ?? '-',
    plain(excerpt(problem ?? failure ?? title ?? '', 80)),
  ]);
  const table = [['ID', 'STATE', 'EXPECT', 'FAILURE'], ...rows];
  const widths = [0, 1, 2].map((column) => table.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const [head = '', ...lines] = table.map((row) => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join('  '));
  return cases.length === 0 ? 'The suite has no cases.' : [paint('dim', head), ...lines].join('\n');
}

export function renderShown(shown: Shown, paint: Paint): string {
  const { id, title, state, expect, kind, added, path, source, failure, signature, verdict, history } = shown;
  const rows: [string, string | null | undefined][] = [
    ['state', state],
    ['expected', expect ? EXPECTED[expect] : `to pass the checks that it had in ${kind}`],
    ['failure', failure],
    ['frames', signature?.top_frames.map((frame) => frame.join(':')).join(' > ')],
    ['saved', verdict && `${verdict.result}: ${verdict.reason}`],
    ['added', added],
    ['folder', path],
    ['source', source],
    ...history.map(({ at, bug, on }): [string, string] => [
      'history',
      `${at.slice(0, 16).replace('T', ' ')}  ${bug} in ${on}`,
    ]),
  ];
  return [
    `${paint('bold', plain(id))}  ${plain(title ?? '')}`,
    ...rows.flatMap(([label, text]) => (text ? factRow(paint, label, text) : [])),
  ].join('\n');
}

export function renderArchives({ kept_in, archives }: Archives): string {
  const inGit = archives.filter(({ in_git }) => in_git);
  const left = archives.filter(({ in_git }) => !in_git);
  const tally = (some: typeof archives): string =>
    `${plural(some.length, 'archive')}, ${formatBytes(some.reduce((sum, { bytes }) => sum + bytes, 0))}`;
  if (kept_in === 'git') return `In git: ${tally(inGit)}.`;
  const names = someOf(
    inGit.map(({ name }) => name),
    MOST_NAMED,
  );
  return [
    `From your registries: ${tally(left)}.`,
    ...(inGit.length > 0 ? [plain(`In git, since no registry gave them back: ${tally(inGit)} (${names}).`)] : []),
  ].join('\n');
}

export function renderFindings({ cases, findings }: { cases: number; findings: Finding[] }, paint: Paint): string {
  const errors = findings.filter(({ level }) => level === 'error').length;
  return [
    ...findings.map(
      ({ level, id, message }) =>
        `${paint(level === 'error' ? 'red' : 'yellow', level)}  ${plain(`${id ?? 'The suite'}: ${message}`)}`,
    ),
    `${plural(cases, 'case')}: ${plural(errors, 'error')}, ${plural(findings.length - errors, 'warning')}.`,
  ].join('\n');
}

export function renderImported(cases: CaseResult[], paint: Paint): string {
  const failed = cases.filter(({ status }) => status === 'failed').length;
  const imported = cases.filter(({ key }) => key).length;
  return [
    ...cases.flatMap((each) => renderCase(each, paint)),
    `Imported ${plural(imported, 'case')}.${failed > 0 ? ` ${failed} of ${cases.length} failed their own checks.` : ''}`,
  ].join('\n');
}
