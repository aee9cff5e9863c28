import { linesOf } from '../../bundle/lines.ts';
import type { TreeFile } from '../../bundle/tree.ts';

export interface Page {
  text: string;
  /** The first line that did not fit. */
  next?: number;
}

/** As many whole lines as fit in `size` characters. A line that is too long by itself is cut. */
export async function pageOf(file: TreeFile, from: number, size: number, isNumbered: boolean): Promise<Page> {
  let text = '';
  for await (const [line, whole] of linesOf(file)) {
    if (line < from) continue;
    if (whole.includes('\0')) return { text: `${text}(binary data)\n` };
    const room = Math.ceil(size / 4);
    const shown = whole.length > room ? `${whole.slice(0, room)} (${whole.length - room} more characters)` : whole;
    if (text !== '' && text.length + shown.length > size) return { text, next: line };
    text += `${isNumbered ? `${line}\t` : ''}${shown}\n`;
  }
  return { text };
}
