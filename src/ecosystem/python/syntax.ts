import type { Statement, Token } from './tokens.ts';

const KEYWORDS = new Set(
  `and as assert async await break class continue def del elif else except finally for from global if import in is lambda
  nonlocal not or pass raise return try while with yield`.split(/\s+/),
);
const SOFT_KEYWORDS = ['match', 'case', 'type'];
const COMPOUND = ['class', 'def', 'elif', 'else', 'except', 'finally', 'for', 'if', 'try', 'while', 'with', 'async'];
/** Operators that need something before them. */
const INFIX = /^(=|[-+*/%&|^@<>=!]+=|[<>&|^%,;]|\/\/|<<|>>|->)$/;

/**
 * Throws a `SyntaxError` for what prose, logs and other languages have and Python cannot. It is no full grammar:
 * what it lets through is for Python to judge.
 */
export function checkSyntax(statements: Statement[]): void {
  const indents = [0];
  let opensBlock = false;
  for (const { tokens, indent, line } of statements) {
    const fail = (complaint: string): never => {
      throw new SyntaxError(`${complaint} (line ${line})`);
    };
    const isDeeper = indent > (indents.at(-1) as number);
    if (isDeeper !== opensBlock) fail(isDeeper ? 'unexpected indent' : 'expected an indented block');
    if (isDeeper) indents.push(indent);
    while (indent < (indents.at(-1) as number)) indents.pop();
    if (indent !== indents.at(-1)) fail('unindent does not match any outer level');

    const first = (tokens[0] as Token).text;
    opensBlock = tokens.at(-1)?.text === ':';
    if (opensBlock && ![...COMPOUND, ...SOFT_KEYWORDS].includes(first)) fail("unexpected ':'");
    if (COMPOUND.includes(first) && !tokens.some(({ text }) => text === ':')) fail("expected ':'");
    if (first === 'import' && tokens.some(({ text }) => text === 'from' || text === '{')) fail('invalid import');
    const odd = tokens.find((token, i) => cannotFollow(tokens[i - 1], token, i));
    if (odd) fail(`invalid syntax at ${odd.text}`);
  }
  if (opensBlock) throw new SyntaxError(`expected an indented block (line ${statements.at(-1)?.line})`);
}

function cannotFollow(before: Token | undefined, token: Token, index: number): boolean {
  if (token.text === '!') return true;
  if (token.kind === 'operator')
    return INFIX.test(token.text) && (!before || (INFIX.test(before.text) && !isComma(before, token)));
  if (!before || KEYWORDS.has(token.text) || (index === 1 && SOFT_KEYWORDS.includes(before.text))) return false;
  // Strings may stand side by side, and an f-string ends in its last field's bracket.
  if (token.kind === 'string' && (before.kind === 'string' || before.text === ')')) return false;
  return before.kind === 'operator' ? ')]}'.includes(before.text) : !KEYWORDS.has(before.text);
}

/** As in `first, = items`. */
function isComma(before: Token, token: Token): boolean {
  return before.text === ',' && ['=', ';'].includes(token.text);
}
