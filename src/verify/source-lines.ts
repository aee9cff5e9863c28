import { PATHS } from '../bundle/layout.ts';
import type { ChangedLine } from '../bundle/patch.ts';

const COMMENT_MARKS: [extensions: RegExp, mark: string][] = [
  [/\.([cm]?[jt]sx?|go|java|kt|rs|c|cc|cpp|cs|swift)$/, '//'],
  [/\.(py|rb|sh|bash|pl|pm|r|exs?)$/, '#'],
];

/** What starts a line comment in this file, if it is source in a language that we know. */
export function commentMark(path: string): string | undefined {
  return COMMENT_MARKS.find(([extensions]) => extensions.test(path))?.[1];
}

/** The changed lines of the app that hold code, as opposed to comments, blanks and lone brackets. */
export function codeLines(lines: ChangedLine[]): ChangedLine[] {
  return lines.filter(({ path, text }) => {
    const mark = commentMark(path);
    const code = text.trim().replace(/^\/\*.*?\*\/\s*/, '');
    const isComment =
      mark !== undefined && (code.startsWith(mark) || (mark === '//' && /^(\/\*|\*( |\/|$))/.test(code)));
    return path.startsWith(PATHS.app) && mark !== undefined && !isComment && /\w/.test(code);
  });
}

export function placeOf({ path, line }: ChangedLine): string {
  return `${path}:${line}`;
}
