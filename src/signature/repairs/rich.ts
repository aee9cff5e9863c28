import { indentOf } from '../lines.ts';
import { START_WITH_SHORT_TYPES } from '../python-traces.ts';
import type { LogLine, Repair } from '../wrapper.ts';

const TOP = /^\s*[╭┌+][─-]+ Traceback \(most recent call last\) [─-]+[╮┐+]$/;
const ROW = /^\s*[│|] (.*) [│|]$/;
const BOTTOM = /^\s*[╰└+][─-]+[╯┘+]$/;
const FRAME = /^(\S.*):(\d+) in (\S+)$/;
const SOURCE = /^(?:\s|[❱>] |[╭│╰┌└|+]|$)/;
const POINTED = /^[❱>] +\d+ [│ ]*(.+)$/;
const WIDEST_CODE = 88;
const LONGEST_PLACE = 1000;

/** Rich, and so Typer and structlog, draw a Python traceback in a box, and wrap its paths and message to fit. */
export const rich: Repair = (lines) => {
  const result: LogLine[] = [];
  for (let at = 0; at < lines.length; at++) {
    const top = lines[at] as LogLine;
    if (!top.text.includes(' Traceback (') || !TOP.test(top.text)) {
      result.push(top);
      continue;
    }
    const width = top.text.length;
    result.push({ ...top, text: START_WITH_SHORT_TYPES });
    let place = '';
    for (; ROW.test(lines[at + 1]?.text ?? ''); at++) {
      const line = lines[at + 1] as LogLine;
      const row = ROW.exec(line.text)?.[1] ?? '';
      const source = POINTED.exec(row)?.[1]?.trimEnd();
      const mayBeCut = row.trimEnd().length >= Math.min(row.length, WIDEST_CODE) - 1;
      if (source && !mayBeCut) result.push({ ...line, text: `    ${source}` });
      place = SOURCE.test(row) || place.length > LONGEST_PLACE ? '' : joined(place, row);
      const [, path, number, name] = FRAME.exec(place.trim()) ?? [];
      if (!path) continue;
      result.push({ ...line, text: `  File "${path}", line ${number}, in ${name}` });
      place = '';
    }
    if (BOTTOM.test(lines[at + 1]?.text ?? '')) at++;
    const headline = lines[at + 1];
    if (!headline) break;
    // A logging handler indents it all.
    let text = headline.text.trimStart();
    for (at++; wraps(lines[at] as LogLine, lines[at + 1], width); at++)
      text += (lines[at]?.text.length === width ? '' : ' ') + lines[at + 1]?.text.trimStart();
    result.push({ ...headline, text });
  }
  return result;
};

/** A path is cut in mid-word, and what follows it at a space. */
function joined(place: string, row: string): string {
  return (/:\d+$/.test(place) && /^in\b/.test(row) ? `${place} ` : place) + row.replace(/(?<! ) +$/, ' ');
}

function wraps({ text }: LogLine, next: LogLine | undefined, width: number): boolean {
  const word = next?.text.slice(indentOf(text)).split(' ', 1)[0];
  return !!word && next?.stamps === 0 && text.length <= width && text.length + 1 + word.length > width;
}
