import type { Variable } from '../authoring.ts';
import type { Token } from './tokens.ts';

const PARSERS = new Map<string, Variable['parsedAs']>([
  ['int', 'number'],
  ['float', 'number'],
  ['loads', 'json'],
]);

/** `os.environ["NAME"]`, `os.environ.get("NAME")` and `os.getenv("NAME")`, also where imported by those names. */
export function variablesIn(tokens: Token[]): Variable[] {
  const textAt = (index: number): string => tokens[index]?.text ?? '';
  return tokens.flatMap(({ value: name }, at): Variable[] => {
    if (name === undefined || !/^[A-Za-z_]\w*$/.test(name)) return [];
    const lead = [4, 3, 2, 1].map((back) => textAt(at - back)).join(' ');
    const reader = /(?<!\w)(environ \[|environ \. get \(|getenv \()$/.exec(lead)?.[0];
    if (!reader || (textAt(at + 1) === ']' && textAt(at + 2) === '=')) return [];
    let start = at - reader.split(' ').length;
    if (textAt(start - 1) === '.') start -= 2;
    const given = textAt(at + 1) === ',' ? (textAt(at + 3) === '=' ? at + 4 : at + 2) : undefined;
    const fallback = tokens[given ?? (textAt(at + 2) === 'or' ? at + 3 : -1)];
    // None and an empty string are no values to run with.
    const hasDefault = fallback !== undefined && fallback.value !== '' && !['None', ')'].includes(fallback.text);
    return [{ name, hasDefault, parsedAs: textAt(start - 1) === '(' ? PARSERS.get(textAt(start - 2)) : undefined }];
  });
}
