import type { Bug } from '../../bundle/suite-report.ts';
import { codeBlock, codeSpan, plural } from '../../core/text.ts';
import { rowsOf } from '../bugs-text.ts';
import { visible } from '../terminal.ts';
import { type Check, detailsOf, type Summary } from './summary.ts';

/** A comment on GitHub holds 65,536 characters. */
const ROOM = 50_000;
const LONGEST_TEXT = 1000;
const MARKS: Record<Check['status'], string> = { failed: '❌', error: '⚠️', passed: '✅', skipped: '⏭️' };

/** All that is not our own words is code, where it can be no link, image, mention or markup. Failures come first. */
export function renderMarkdown({ command, result, exit, reason, checks, bugs = [] }: Summary): string {
  const mark = [MARKS.passed, MARKS.failed][exit] ?? MARKS.error;
  const order = Object.keys(MARKS);
  const sorted = checks.toSorted((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
  let text = `## ${mark} faultcase ${command}: ${result.replace(/\W/g, '')}\n`;
  if (checks.length !== 1 || !checks[0]?.reason.includes(reason)) text += `\n${span(reason)}\n`;
  text += byBug(bugs);
  let wasBrief = false;
  for (const [at, check] of sorted.entries()) {
    const isBrief = checks.length > 1 && ['passed', 'skipped'].includes(check.status);
    const part: string = `${isBrief && wasBrief ? '' : '\n'}${isBrief ? inBrief(check) : inFull(check)}\n`;
    if (text.length + part.length > ROOM) return `${text}\n${plural(sorted.length - at, 'more case')} did not fit.\n`;
    [text, wasBrief] = [text + part, isBrief];
  }
  return text;
}

/** It leaves half of the room to the cases. */
function byBug(bugs: Bug[]): string {
  let text = '';
  for (const [at, bug] of bugs.entries()) {
    const rows = rowsOf(bug).map(([effect, ids]) => `  - ${effect}: ${span(ids)}\n`);
    if (text.length > ROOM / 2) {
      text += `- ${plural(bugs.length - at, 'more bug')}\n`;
      break;
    }
    text += `- ${span(bug.failure)}\n${rows.join('')}`;
  }
  return text && `\n### By bug\n\n${text}\n### Cases\n`;
}

function inBrief(check: Check): string {
  const flagged = check.flags?.length
    ? `, flagged ${check.flags.map((flag) => span(flag.split(':')[0] ?? '')).join(', ')}`
    : '';
  return `- ${headingOf(check)}${check.status === 'skipped' ? ` ${span(check.reason)}` : flagged}`;
}

function inFull(check: Check): string {
  const rows = detailsOf(check).map(
    ([label, text]) => `${label.padEnd(8)}  ${cut(text).replaceAll('\n', '\n        | ')}`,
  );
  return `### ${headingOf(check)}\n\n${span(check.reason)}${rows.length > 0 ? `\n\n${codeBlock(rows.join('\n'))}` : ''}`;
}

function headingOf({ status, name, tags = [] }: Check): string {
  return `${MARKS[status]} ${span(name)}${tags.length > 0 ? ` (${tags.join(', ')})` : ''}`;
}

function span(text: string): string {
  return codeSpan(cut(text));
}

function cut(text: string): string {
  return visible(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}...` : text);
}
