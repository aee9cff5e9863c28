import type { Callable, Parameter } from '../calling.ts';
import { type Statement, type Token, tokenize } from './tokens.ts';

export function callables(text: string): Callable[] {
  const statements = tokenize(text);
  const lines = text.split('\n');
  const found: Callable[] = [];
  let owner: Callable['owner'];
  let memberIndent: number | undefined;
  for (const [at, { tokens, indent, line }] of statements.entries()) {
    const words = tokens[0]?.text === 'async' ? tokens.slice(1) : tokens;
    const [keyword, name = ''] = words.map((token) => token.text);
    if (indent === 0) [owner, memberIndent] = [keyword === 'class' ? { name, parameters: [] } : undefined, undefined];
    else memberIndent ??= indent;
    if (keyword !== 'def' || (indent > 0 && !(owner && indent === memberIndent))) continue;
    const parameters = parametersIn(words.slice(3)).filter(
      (each, i) => !(owner && i === 0 && /^(self|cls)$/.test(each.name)),
    );
    const next = statements.slice(at + 1).find((each: Statement) => each.indent <= indent);
    if (owner && name === '__init__') owner.parameters = parameters;
    else
      found.push({
        name,
        owner,
        exportedAs: owner?.name ?? name,
        parameters,
        text: lines.slice(line - 1, next && next.line - 1).join('\n'),
      });
  }
  return found;
}

/** From the tokens after the opening bracket. */
function parametersIn(tokens: Token[]): Parameter[] {
  const parts: string[][] = [[]];
  let depth = 0;
  for (const { text } of tokens) {
    depth += '([{'.includes(text) ? 1 : ')]}'.includes(text) ? -1 : 0;
    if (depth < 0) break;
    if (depth === 0 && text === ',') parts.push([]);
    else parts.at(-1)?.push(text);
  }
  const star = parts.findIndex(([first]) => first === '*');
  return parts.flatMap(([name = '', ...rest], i) => {
    if (!/^\w/.test(name)) return [];
    const type = rest[0] === ':' ? rest.slice(1).join('').replace(/=.*/, '') : undefined;
    return { name, type, isOptional: rest.includes('='), byKeyword: star >= 0 && i > star };
  });
}
