import { RE2JS } from 're2js';

const PIECES: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };

/** A shell's glob for absolute paths. A folder stands for all that it holds. */
export function matcherOf(glob: string): (path: string) => boolean {
  const body = glob.replace(/\/$/, '').replace(/\*\*\/?|[*?]|\{[^{}]*\}|[^*?{]+|\{/g, (piece) => {
    if (!/^\{.*\}$/s.test(piece)) return PIECES[piece] ?? RE2JS.quote(piece);
    return `(?:${piece.slice(1, -1).split(',').map(RE2JS.quote).join('|')})`;
  });
  const pattern = RE2JS.compile(`${body}(?:/.*)?`, RE2JS.DOTALL);
  const start = glob.replace(/[*?{].*|\/$/s, '');
  return (path) => path.startsWith(start) && pattern.matches(path);
}
