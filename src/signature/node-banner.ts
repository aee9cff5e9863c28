import { expressionAt } from './expression.ts';
import { indentOf } from './lines.ts';
import { normalisePath } from './node-frames.ts';
import { isBanner } from './node-headline.ts';
import type { TraceFrame } from './trace.ts';

/** The line of source that Node prints above an error that it crashes on. */
export interface Banner {
  path: string;
  line: number;
  source: string;
}

/** The last one in the lines before an error. Node leaves out the caret under a very long line. */
export function bannerIn(lines: string[]): Banner | undefined {
  const shown = lines.slice(-6);
  const at = shown.findLastIndex(
    (line, i) => /\S:\d+$/.test(line) && i + 2 < shown.length && (shown[i + 2] === '' || isBanner(shown, i + 2)),
  );
  const [, place, line] = /^\s*(.+):(\d+)$/.exec(shown[at] ?? '') ?? [];
  if (!place) return undefined;
  const source = (shown[at + 1] as string).slice(indentOf(shown[at] as string));
  return { path: normalisePath(place), line: Number(line), source };
}

/** The frame with its expression, if the banner shows its line. An error that is thrown again shows another. */
export function withExpression(frame: TraceFrame, banner: Banner | undefined, message: string): TraceFrame {
  if (!frame.column || banner?.line !== frame.line || banner.path !== frame.path) return frame;
  const expression = expressionAt(banner.source, frame.column - 1, message);
  return expression ? { ...frame, expression } : frame;
}
