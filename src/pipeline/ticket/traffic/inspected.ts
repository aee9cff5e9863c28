import { LIMITS } from '../../../core/limits.ts';

/** Stands for what Node did not print, such as `[Object]`, and for what is not data, such as a function. */
const UNKNOWN = Symbol('unknown');

const TOKEN =
  /\s*(b?'(?:[^'\\\n]|\\.){0,20000}'|b?"(?:[^"\\\n]|\\.){0,200000}"|`(?:[^`\\\n]|\\.){0,20000}`|[{}[\](),:]|[^\s{}[\](),:]+|$)/y;
const CLOSERS = new Map([
  ['{', '}'],
  ['[', ']'],
  ['(', ')'],
]);
const ESCAPES = new Map(Object.entries({ n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v' }));
const LITERALS = new Map<string, unknown>(
  Object.entries({ true: true, false: false, null: null, True: true, False: false, None: null }),
);

/** A token, or a whole bracketed group. */
type Piece = { token: string } | { opener: string; value: unknown };

/** Reads the bracketed value at `start` as Node or Python prints one. What is cut off or not data is `UNKNOWN`. */
export function readInspected(text: string, start: number): { value: unknown; end: number } {
  let at = start + 1;
  const group = (opener: string, depth: number): unknown => {
    const members: Piece[][] = [[]];
    for (;;) {
      TOKEN.lastIndex = at;
      const token = TOKEN.exec(text)?.[1];
      if (!token || depth > LIMITS.nesting) return UNKNOWN;
      at = TOKEN.lastIndex;
      if (token === CLOSERS.get(opener)) break;
      if (token === ',') members.push([]);
      else members.at(-1)?.push(CLOSERS.has(token) ? { opener: token, value: group(token, depth + 1) } : { token });
    }
    const given = members.filter((pieces) => pieces.length > 0);
    return opener === '{' ? Object.fromEntries(given.map(entryOf)) : given.map(dataOf);
  };
  return { value: group(text[start] ?? '', 0), end: at };
}

/** Whether all of a value was printed. */
export function isWhole(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).every(isWhole) : value !== UNKNOWN;
}

function entryOf(pieces: Piece[]): [string, unknown] {
  const [key, colon] = pieces.slice(0, 2).map(tokenOf);
  return key && colon === ':' ? [stringOf(key) ?? key, dataOf(pieces.slice(2))] : ['', UNKNOWN];
}

function dataOf(pieces: Piece[]): unknown {
  const last = pieces.at(-1);
  if (last && 'opener' in last) {
    // An object may follow the name of its class.
    if (last.opener === '{') return last.value;
    // `[Object]` is a list of one thing that is not data, and so never whole.
    return last.opener === '[' && pieces.length === 1 ? last.value : UNKNOWN;
  }
  const tokens = pieces.map(tokenOf);
  const [first = ''] = tokens;
  if (tokens.length === 1 && LITERALS.has(first)) return LITERALS.get(first);
  // Past this size the digits that were sent are lost.
  if (tokens.length === 1 && /^-?\d[\d.e+-]*$/.test(first))
    return Math.abs(Number(first)) <= Number.MAX_SAFE_INTEGER ? Number(first) : UNKNOWN;
  // A string with line feeds is printed as a sum of its lines.
  const parts = tokens.map((token, i) => (i % 2 === 0 ? stringOf(token) : token === '+' ? '' : undefined));
  return parts.length % 2 === 1 && !parts.includes(undefined) ? parts.join('') : UNKNOWN;
}

function tokenOf(piece: Piece): string {
  return 'token' in piece ? piece.token : '';
}

function stringOf(token: string): string | undefined {
  // Python prints bytes with each one above ASCII escaped.
  const bytes = /^b['"]/.test(token) ? stringOf(token.slice(1)) : undefined;
  if (bytes !== undefined) return Buffer.from(bytes, 'latin1').toString();
  if (token.length < 2 || !/^['"`]/.test(token) || token.at(-1) !== token[0]) return undefined;
  return token
    .slice(1, -1)
    .replace(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|.)/g, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES.get(code) ?? code),
    );
}
