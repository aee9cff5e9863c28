/** Stands in a word for what only the shell could know, such as a variable or a command's output. */
export const UNKNOWN = '\0';

export interface Word {
  text: string;
  raw: string;
  /** It has a wildcard outside quotes. */
  isGlob: boolean;
}

export interface Redirect {
  /** With the number before it, as in `2>`. */
  operator: string;
  target: Word;
  /** Of a here-document or a here-string. */
  body?: string;
}

/** The brackets of a subshell are commands too, named `(` and `)`. */
export interface Command {
  assignments: Word[];
  words: Word[];
  redirects: Redirect[];
}

export interface Pipeline {
  /** What joins it to the one before. */
  after: ';' | '&&' | '||' | '&';
  commands: Command[];
  /** It is in a loop or a branch, and so ran any number of times. */
  isNested: boolean;
}

const OPENERS = ['for', 'while', 'until', 'if', 'case'];
const CLOSERS = ['done', 'fi', 'esac'];
const FILLERS = ['do', 'then', 'else', 'elif', '{', '!'];
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', a: '\x07', e: '\x1b', '\\': '\\' };

/** Reads as much of a shell's language as tells what a line did. It never throws, and runs nothing. */
export function parseShell(source: string): Pipeline[] {
  return new Parser(source).parse();
}

/** As `printf` and `echo -e` read backslashes. A rarer escape is unknown. */
export function unescaped(text: string): string {
  return text.replace(/\\(.)/gs, (all, char) => ESCAPES[char] ?? (/[\dxuUbcfv]/.test(char) ? UNKNOWN : all));
}

class Parser {
  #text: string;
  #at = 0;
  #variables: Map<string, string>;
  #pipelines: Pipeline[] = [];
  #documents: Redirect[] = [];
  #depth = 0;

  constructor(text: string, variables = new Map<string, string>()) {
    this.#text = text;
    this.#variables = variables;
  }

  parse(): Pipeline[] {
    let after: Pipeline['after'] | '|' = ';';
    while (this.#at < this.#text.length) {
      const command = this.#command();
      const isEmpty = Object.values(command).every((list) => list.length === 0);
      if (!isEmpty) {
        if (after === '|') this.#pipelines.at(-1)?.commands.push(command);
        else this.#pipelines.push({ after, commands: [command], isNested: this.#depth > 0 });
        after = ';';
      }
      const operator = this.#match(/&&|\|\||\|&?|&|;+|\n/y);
      if (operator === '\n') this.#readDocuments();
      else if (operator === '&&' || operator === '||' || operator === '&') after = operator;
      else if (operator?.startsWith('|')) after = '|';
    }
    return this.#pipelines;
  }

  #command(): Command {
    const command: Command = { assignments: [], words: [], redirects: [] };
    const { assignments, words, redirects } = command;
    for (;;) {
      while (this.#match(/[ \t\r]+|\\\n|#[^\n]*/y));
      const operator = this.#match(/(?:\d|&)?(?:<<<|<<-?|>>|[<>]&|>\||[<>](?!\())/y);
      if (operator) {
        this.#match(/[ \t]+/y);
        const redirect: Redirect = { operator, target: this.#word() };
        if (operator === '<<<') redirect.body = `${redirect.target.text}\n`;
        else if (operator.startsWith('<<')) this.#documents.push(redirect);
        redirects.push(redirect);
        continue;
      }
      const char = this.#text[this.#at];
      if (char === undefined || ';&|\n'.includes(char)) break;
      if (char === '(' || char === ')') {
        if (words.length + assignments.length > 0) break;
        words.push({ text: char, raw: char, isGlob: false });
        this.#at++;
        if (char === '(') break;
        continue;
      }
      const word = this.#word();
      if (words.length > 0) words.push(word);
      else if (/^[A-Za-z_]\w*=/.test(word.raw)) assignments.push(word);
      else if (CLOSERS.includes(word.raw)) this.#depth = Math.max(0, this.#depth - 1);
      else if (!FILLERS.includes(word.raw)) {
        if (OPENERS.includes(word.raw)) this.#depth++;
        if (!['if', 'while', 'until'].includes(word.raw)) words.push(word);
      }
    }
    const set = words.length === 0 ? assignments : words[0]?.raw === 'export' ? words.slice(1) : [];
    for (const [name = '', value = UNKNOWN] of set.map(({ text }) => text.split(/=(.*)/s)))
      this.#variables.set(name, this.#depth > 0 ? UNKNOWN : value);
    return command;
  }

  #word(): Word {
    const start = this.#at;
    let [text, isGlob] = ['', false];
    for (;;) {
      const plain = this.#match(/[^ \t\r\n;&|()<>'"\\$`]+/y);
      const char = this.#text[this.#at];
      if (plain) {
        text += plain;
        isGlob ||= /[*?]|\{[^{}]*,/.test(plain);
      } else if (char === "'") text += this.#match(/'[^']*'?/y)?.replace(/^'|'$/g, '');
      else if (char === '"') {
        this.#at++;
        text += this.#expanded('"');
      } else if (char === '\\') text += this.#match(/\\.?/sy)?.slice(1).replace('\n', '');
      else if (this.#text.startsWith("$'", this.#at))
        text += unescaped(
          this.#match(/\$'(?:[^'\\]+|\\.)*'?/sy)
            ?.slice(2, -1)
            .replaceAll("\\'", "'") ?? '',
        );
      else if (char === '$' || char === '`' || this.#match(/[<>](?=\()/y)) text += this.#expansion();
      else return { text, raw: this.#text.slice(start, this.#at), isGlob };
    }
  }

  /** Inside double quotes, or with no `end`, a here-document. */
  #expanded(end?: '"'): string {
    let text = '';
    while (this.#at < this.#text.length) {
      text += this.#match(/[^"\\$`]+/y) ?? '';
      const char = this.#text[this.#at];
      if (char === '$' || char === '`') text += this.#expansion();
      else if (char === '\\') {
        const next = this.#match(/\\.?/sy)?.slice(1) ?? '';
        text += next === '\n' ? '' : next && `\\$\`${end ?? ''}`.includes(next) ? next : `\\${next}`;
      } else if (this.#match(/"/y)) {
        if (end) break;
        text += '"';
      }
    }
    return text;
  }

  #expansion(): string {
    const name = this.#match(/\$(?:[A-Za-z_]\w*|\{\w+\})/y)?.replace(/[${}]/g, '');
    if (name) return this.#variables.get(name) ?? UNKNOWN;
    // The usual way to pass a text of several lines.
    const document = this.#match(/\$\(cat <<(['"])(\w+)\1\n.*?\n\2\n\s*\)/sy);
    if (document) return document.trimEnd().slice(0, -1).trimEnd().split('\n').slice(1, -1).join('\n');
    if (this.#match(/\$[\d?#@*!$-]|\$\{[^}]*\}?|`[^`]*`?/y)) return UNKNOWN;
    if (!this.#match(/\$?\(/y)) return this.#match(/./sy) ?? '';
    for (let depth = 1; depth > 0 && this.#at < this.#text.length; ) {
      const piece = this.#match(/'[^']*'|"[^"]*"|\\.|[^'"\\()]+|./sy);
      depth += piece === '(' ? 1 : piece === ')' ? -1 : 0;
    }
    return UNKNOWN;
  }

  #readDocuments(): void {
    for (const redirect of this.#documents.splice(0)) {
      let body = '';
      while (this.#at < this.#text.length) {
        const raw = this.#match(/[^\n]*\n?/y) ?? '';
        const line = redirect.operator === '<<-' ? raw.replace(/^\t+/, '') : raw;
        if (line.replace(/\r?\n$/, '') === redirect.target.text) break;
        body += line;
      }
      redirect.body = /['"\\]/.test(redirect.target.raw) ? body : new Parser(body, this.#variables).#expanded();
    }
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }
}
