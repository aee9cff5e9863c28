import type { Statement, Token } from './tokens.ts';

export interface Import {
  /** The leading dots of a relative import. */
  level: number;
  module: string;
  /** What `from` takes; each may be a module too. */
  names: string[];
  /** The program goes on without it. */
  isOptional: boolean;
}

const IMPORT_ERRORS = ['ImportError', 'ModuleNotFoundError'];

/** Every import that can run, at any depth. */
export function importsOf(statements: Statement[]): Import[] {
  const blocks: { indent: number; isOptional: boolean; neverRuns: boolean }[] = [];
  return statements.flatMap(({ tokens, indent }, index) => {
    while ((blocks.at(-1)?.indent ?? -1) >= indent) blocks.pop();
    const [first, ...rest] = tokens.map(({ text }) => text);
    blocks.push({
      indent,
      isOptional: first === 'try' && survivesImportError(statements, index),
      neverRuns: first === 'if' && /^(\w+\.)?TYPE_CHECKING:/.test(rest.slice(0, 4).join('')),
    });
    if (blocks.some(({ neverRuns }) => neverRuns)) return [];
    return readImports(tokens).map((each) => ({ ...each, isOptional: blocks.some(({ isOptional }) => isOptional) }));
  });
}

/** Whether this `try` has a handler for a missing module that does not simply give up. */
function survivesImportError(statements: Statement[], index: number): boolean {
  const { indent } = statements[index] as Statement;
  let handles = false;
  for (let at = index + 1; at < statements.length; at++) {
    const statement = statements[at] as Statement;
    const words = statement.tokens.map(({ text }) => text);
    if (statement.indent <= indent) {
      if (handles || statement.indent < indent || words[0] !== 'except') break;
      handles = words.some((word) => IMPORT_ERRORS.includes(word));
    }
    if (handles && words.some((word) => word === 'raise' || word === 'exit')) return false;
  }
  return handles;
}

function readImports(tokens: Token[]): Omit<Import, 'isOptional'>[] {
  if (!tokens.some(({ text }) => text === 'import')) return [];
  const clauses = tokens
    .map(({ kind, text }) => (kind === 'string' ? '""' : text))
    .join(' ')
    .split(/ [;:] /);
  const namesIn = (list: string): string[] =>
    list
      .split(',')
      .map((each) => each.replace(/ as .*|[\s()*]/g, ''))
      .filter(Boolean);
  return clauses.flatMap((clause) => {
    if (clause.startsWith('import '))
      return namesIn(clause.slice(7).replace(/ ;$/, '')).map((module) => ({ level: 0, module, names: [] }));
    const at = clause.indexOf(' import ');
    if (!clause.startsWith('from ') || at < 0) return [];
    const source = clause.slice(5, at).replaceAll(' ', '');
    const module = source.replace(/^\.+/, '');
    return [{ level: source.length - module.length, module, names: namesIn(clause.slice(at + 8).replace(/ ;$/, '')) }];
  });
}
