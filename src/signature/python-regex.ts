interface Flags {
  i: boolean;
  m: boolean;
  s: boolean;
  x: boolean;
  a: boolean;
}

const START = '(?<![\\s\\S])';
const END = '(?![\\s\\S])';
const CONTROLS: Record<string, string> = { a: '\x07', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const UNICODE_SETS: Record<string, string> = { d: '\\p{Nd}', w: '\\p{L}\\p{N}_', s: '\\p{White_Space}\\x1c-\\x1f' };
const ASCII_SETS: Record<string, string> = { d: '0-9', w: 'A-Za-z0-9_', s: ' \\t-\\r' };

/**
 * The JavaScript equivalent of a pattern for Python's `re.search`. The two look alike and differ in `$`, `.`,
 * `\w`, `\Z`, flags and group syntax, so every token is rewritten. Throws a `SyntaxError` where it cannot be.
 */
export function translatePythonRegex(pattern: string): RegExp {
  return new RegExp(new Translator(pattern).translate(), 'v');
}

class Translator {
  #pattern: string;
  #at = 0;
  #groups = 0;
  #helpers = 0;
  #names = new Map<string, number>();

  constructor(pattern: string) {
    this.#pattern = pattern;
  }

  translate(): string {
    const flags = { i: false, m: false, s: false, x: false, a: false };
    for (let given = this.#eat(/\(\?([aimsux]+)\)/y); given; given = this.#eat(/\(\?([aimsux]+)\)/y)) {
      Object.assign(flags, withFlags(flags, given[1] as string, ''));
    }
    const source = this.#alternatives(flags);
    if (this.#at < this.#pattern.length) throw new SyntaxError('unbalanced parenthesis');
    return source;
  }

  #alternatives(flags: Flags): string {
    let source = '';
    for (this.#skip(flags); this.#at < this.#pattern.length && this.#pattern[this.#at] !== ')'; this.#skip(flags)) {
      source += this.#eat(/\|/y) ? '|' : this.#repeated(this.#atom(flags), flags);
    }
    return source;
  }

  #skip({ x }: Flags): void {
    while (this.#eat(/\(\?#[^)]*\)/y) || (x && this.#eat(/[ \t-\r]+|#.*/y)));
  }

  #repeated(atom: string, flags: Flags): string {
    this.#skip(flags);
    const [, symbol, min, rest = '', mode] = this.#eat(/(?:([*+?])|\{(?!\})(\d*)(,\d*)?\})([?+]?)/y) ?? [];
    if (mode === undefined) return atom;
    const repeated = `(?:${atom})${symbol ?? `{${min || 0}${rest}}`}`;
    return mode === '+' ? this.#atomic(repeated) : repeated + mode;
  }

  /** A look-ahead never gives anything back. */
  #atomic(source: string): string {
    const name = `h${++this.#helpers}`;
    return `(?:(?=(?<${name}>${source}))\\k<${name}>)`;
  }

  #atom(flags: Flags): string {
    if (this.#eat(/\(/y)) return this.#group(flags);
    if (this.#eat(/\[/y)) return this.#set(flags);
    if (this.#eat(/\./y)) return flags.s ? '[\\s\\S]' : '[^\\n]';
    if (this.#eat(/\^/y)) return flags.m ? '(?<![^\\n])' : START;
    if (this.#eat(/\$/y)) return flags.m ? '(?![^\\n])' : `(?=\\n?${END})`;
    if (this.#eat(/[*+?]|\{(\d+,?\d*|,\d*)\}/y)) throw new SyntaxError('nothing to repeat');
    if (this.#eat(/\\A/y)) return START;
    if (this.#eat(/\\[Zz]/y)) return END;
    const boundary = this.#eat(/\\([bB])/y)?.[1];
    const word = namedSet('w', flags);
    if (boundary) return `(?${boundary === 'b' ? '=' : '!'}(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
    const reference = this.#eat(/\\(?![0-7]{3})([1-9]\d?)/y)?.[1];
    if (reference) return `\\k<g${reference}>`;
    const named = this.#eat(/\\([dDwWsS])/y)?.[1];
    if (named) return namedSet(named, flags);
    const char = this.#character();
    return `[${range(char, char, flags)}]`;
  }

  #group(flags: Flags): string {
    const reference = this.#eat(/\?P=(\w+)\)/y)?.[1];
    if (reference) return `\\k<g${this.#names.get(reference)}>`;
    const body = (inner: Flags): string => {
      const source = this.#alternatives(inner);
      if (!this.#eat(/\)/y)) throw new SyntaxError('missing ), unterminated subpattern');
      return source;
    };
    const lookAround = this.#eat(/\?<?[=!]/y)?.[0];
    if (lookAround) return `(${lookAround}${body(flags)})`;
    if (this.#eat(/\?>/y)) return this.#atomic(body(flags));
    const scoped = this.#eat(/\?([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) return `(?:${body(withFlags(flags, scoped[1] as string, scoped[2] ?? ''))})`;
    const name = this.#eat(/\?P<(\w+)>/y)?.[1];
    if (!name && this.#pattern[this.#at] === '?') {
      throw new SyntaxError(`(${this.#pattern.slice(this.#at, this.#at + 2)} is not supported here`);
    }
    const number = ++this.#groups;
    if (name) this.#names.set(name, number);
    return `(?<g${number}>${body(flags)})`;
  }

  #set(flags: Flags): string {
    const negated = this.#eat(/\^/y) ? '^' : '';
    let members = '';
    // A bracket that comes first is a member.
    while (members === '' || !this.#eat(/\]/y)) {
      const named = this.#eat(/\\([dDwWsS])/y)?.[1];
      const member = (): string => (this.#eat(/\\b/y) ? '\b' : this.#character());
      const first = named ? '' : member();
      members += named ? namedSet(named, flags) : range(first, this.#eat(/-(?!\])/y) ? member() : first, flags);
    }
    return `[${negated}${members}]`;
  }

  #character(): string {
    const [, hex] = this.#eat(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y) ?? [];
    if (hex) return String.fromCodePoint(Number.parseInt(hex.slice(1), 16));
    const [, octal] = this.#eat(/\\([0-7]{1,3})/y) ?? [];
    if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
    const [, escaped, plain] = this.#eat(/\\(.)|([^\\])/suy) ?? [];
    if (escaped && /[A-Za-z\d]/.test(escaped) && !CONTROLS[escaped]) throw new SyntaxError(`bad escape \\${escaped}`);
    const char = escaped ? (CONTROLS[escaped] ?? escaped) : plain;
    if (char === undefined) throw new SyntaxError('the pattern ends too soon');
    return char;
  }

  #eat(token: RegExp): RegExpExecArray | undefined {
    token.lastIndex = this.#at;
    const match = token.exec(this.#pattern) ?? undefined;
    if (match) this.#at = token.lastIndex;
    return match;
  }
}

function withFlags(flags: Flags, on: string, off: string): Flags {
  return { ...flags, ...Object.fromEntries([...on, ...off].map((flag) => [flag, on.includes(flag)])) };
}

function namedSet(letter: string, { a }: Flags): string {
  return `[${/[A-Z]/.test(letter) ? '^' : ''}${(a ? ASCII_SETS : UNICODE_SETS)[letter.toLowerCase()]}]`;
}

/** Case is folded here because JavaScript cannot turn it on for a part of a pattern. */
function range(first: string, last: string, { i, a }: Flags): string {
  const [from, to] = [first, last].map((char) => char.codePointAt(0)) as [number, number];
  const code = (point: number): string => `\\u{${point.toString(16)}}`;
  let members = from === to ? code(from) : `${code(from)}-${code(to)}`;
  for (let point = from; i && point <= Math.min(to, from + 0x600, a ? 0x7f : to); point++) {
    const char = String.fromCodePoint(point);
    const others = [char.toLowerCase(), char.toUpperCase()].filter(
      (other) => other !== char && other.length === char.length,
    );
    members += others.map((other) => code(other.codePointAt(0) as number)).join('');
  }
  return members;
}
