export interface Token {
  kind: 'name' | 'number' | 'string' | 'operator';
  text: string;
  /** What stands between the quotes of a string that is only text. */
  value?: string;
}

/** A logical line: continuations and brackets are joined, and comments dropped. */
export interface Statement {
  tokens: Token[];
  indent: number;
  line: number;
}

const DEEPEST = 200;
const STRING_START = /([rRbBuUfFtT]{0,2})("""|'''|"|')/y;
const SIMPLE: [Token['kind'], RegExp][] = [
  ['name', /[\p{XID_Start}_]\p{XID_Continue}*/uy],
  ['number', /0[xob][\da-f_]+|(\d[\d_]*(\.[\d_]*)?|\.\d[\d_]*)(e[+-]?\d[\d_]*)?j?/iy],
  ['operator', /\.\.\.|->|(\*\*|\/\/|<<|>>|[-+*/%&|^@<>=:!])=?|[~,;.()[\]{}]/y],
];
const SKIPPED = /[ \t\f]+|#[^\n]*|\\\n/y;
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

/** Splits Python source into statements, without running it. Throws a `SyntaxError` for what cannot be Python. */
export function tokenize(source: string): Statement[] {
  const scanner = new Scanner(source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
  const statements: Statement[] = [];
  while (!scanner.done) {
    const statement = scanner.statement();
    if (statement.tokens.length > 0) statements.push(statement);
  }
  return statements;
}

class Scanner {
  #text: string;
  #at = 0;
  #line = 1;

  constructor(text: string) {
    this.#text = text;
  }

  get done(): boolean {
    return this.#at >= this.#text.length;
  }

  statement(): Statement {
    const line = this.#line;
    const indent = (this.#match(/[ \t]*/y)?.[0] ?? '').replaceAll('\t', '        ').length;
    return { tokens: this.#expression('\n', [], 0), indent, line };
  }

  /** Reads up to one of the `ends` that stands outside brackets, and past it if it is a line feed. */
  #expression(ends: string, tokens: Token[], depth: number): Token[] {
    const open: string[] = [];
    if (depth > DEEPEST) this.#fail('too many nested strings');
    while (!this.done) {
      const char = this.#text[this.#at] as string;
      if (open.length === 0 && ends.includes(char) && !this.#text.startsWith('!=', this.#at)) break;
      if (this.#match(SKIPPED) || this.#match(/\n/y)) continue;
      const [, prefix = '', quote] = this.#match(STRING_START) ?? [];
      if (quote) this.#string(prefix, quote, tokens, depth);
      else tokens.push(this.#simple(char, open));
    }
    if (open.length > 0) this.#fail(`'${open.at(-1)}' was never closed`);
    if (ends === '\n') this.#match(/\n/y);
    return tokens;
  }

  #simple(char: string, open: string[]): Token {
    for (const [kind, pattern] of SIMPLE) {
      const text = this.#match(pattern)?.[0];
      if (text === undefined) continue;
      if ('([{'.includes(text)) open.push(text);
      else if (')]}'.includes(text) && CLOSERS[open.pop() ?? ''] !== text) this.#fail(`unmatched '${text}'`);
      return { kind, text };
    }
    return this.#fail(`invalid character ${JSON.stringify(char)}`);
  }

  /** The fields of an f-string are code, and follow it as if it were called with each. */
  #string(prefix: string, quote: string, tokens: Token[], depth: number): void {
    const isFormatted = /[ft]/i.test(prefix);
    const start = this.#at;
    const token: Token = { kind: 'string', text: prefix + quote };
    tokens.push(token);
    while (!this.#text.startsWith(quote, this.#at)) {
      if (this.done || (quote.length === 1 && this.#text[this.#at] === '\n')) this.#fail('unterminated string');
      if (!isFormatted) this.#match(/\\.|[^\\\n'"]+|./sy);
      else if (!this.#match(/\{\{|\\N\{[\w -]*\}|\\[^{]|[^{]/y)) this.#field(tokens, depth);
    }
    if (!isFormatted) token.value = this.#text.slice(start, this.#at);
    this.#at += quote.length;
  }

  /** What follows the expression, such as `!r` or `:>10}`, is left to be read as text. */
  #field(tokens: Token[], depth: number): void {
    this.#at++;
    tokens.push({ kind: 'operator', text: '(' });
    this.#expression('}:!', tokens, depth + 1);
    tokens.push({ kind: 'operator', text: ')' });
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text);
    this.#at += match?.[0].length ?? 0;
    if (match?.[0].endsWith('\n')) this.#line++;
    return match;
  }

  #fail(complaint: string): never {
    throw new SyntaxError(`${complaint} (line ${this.#line})`);
  }
}
