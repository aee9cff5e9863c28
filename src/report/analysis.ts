import { CAUSE_HEADING, causeIn } from '../bundle/cause.ts';
import { CODE_SPAN, toLf } from '../core/text.ts';

export interface Section {
  heading: string;
  items: string[];
}

export type Inline = { kind: 'text' | 'code' | 'citation'; text: string };

/** `likely_root_causes.md` as headings, each with its paragraphs and the items of its lists. The cause is shown apart. */
export function sectionsOf(analysis: string): Section[] {
  const sections: Section[] = [{ heading: '', items: [] }];
  let isOpen = false;
  for (const line of toLf(analysis).split('\n')) {
    const { items } = sections.at(-1) as Section;
    const [, level, heading = ''] = /^(#{1,6}) +(.*)/.exec(line) ?? [];
    const item = /^\s*(?:[-*+]|\d+[.)]) +(.*)/.exec(line)?.[1];
    if (level) sections.push({ heading: level === '#' ? '' : heading.trim(), items: [] });
    else if (line.trim() !== '' && isOpen && item === undefined) items.push(`${items.pop()} ${line.trim()}`);
    else if (line.trim() !== '') items.push(item ?? line.trim());
    isOpen = !level && line.trim() !== '';
  }
  const lead = sections.find(({ heading }) => heading === CAUSE_HEADING);
  if (causeIn(analysis)) lead?.items.shift();
  return sections.filter(({ items }) => items.length > 0);
}

/** Without its markup. */
export function textOf(item: string): string {
  return inlinesOf(item)
    .map(({ kind, text }) => (kind === 'citation' ? `[${text}]` : text))
    .join('');
}

/** Code spans and citations. Any other markup stays the text that it is. */
export function inlinesOf(item: string): Inline[] {
  const token = new RegExp(String.raw`${CODE_SPAN.source}|\\([!-/:-@[-\`{-~])|\[([ER]\d+)\]`, 'g');
  const inlines: Inline[] = [];
  let end = 0;
  for (const { 0: whole, 1: ticks, 2: escaped, 3: cited, index } of item.matchAll(token)) {
    inlines.push({ kind: 'text', text: item.slice(end, index) + (escaped ?? '') });
    if (ticks) inlines.push({ kind: 'code', text: whole.slice(ticks.length, -ticks.length).replace(/^ (.*) $/, '$1') });
    if (cited) inlines.push({ kind: 'citation', text: cited });
    end = index + whole.length;
  }
  return [...inlines, { kind: 'text', text: item.slice(end) }];
}
