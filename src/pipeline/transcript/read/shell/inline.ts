import { type Token, tokenize } from '../../../../ecosystem/python/tokens.ts';
import type { Change, Effect } from '../call.ts';
import { effectOn, type Invocation, opaque } from './invocation.ts';
import { UNKNOWN } from './parse.ts';

/** Source text that writes a file. */
export const WRITES =
  /\bopen\(.{1,300}["'][wax][bt+]?["']|\.write_(?:text|bytes)\(|\b(?:write|append|copy)File(?:Sync)?\(|\b(?:shutil\.(?:copy|move)\w*|os\.(?:rename|replace|remove)|renameSync|unlinkSync|File\.write)\(|inplace=True/;
const FILE_NAME = /(?<=["'`])[\w./@~-]*\w\.[A-Za-z]\w{0,5}(?=["'`])/g;
const PYTHON_ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\n': '', '\\': '\\', "'": "'", '"': '"' };

/** Of a program that stands in the command itself. Undefined where it writes no file. */
export function inlineEffects(it: Invocation): Effect[] | undefined {
  const flagged = it.args.find((_, i) => /^(?:-[cep]|--eval)$/.test(it.args[i - 1]?.text ?? ''))?.text;
  const code =
    flagged ?? (it.args[0]?.text === '-' || it.args.every(({ text }) => text.startsWith('-')) ? it.input : undefined);
  if (code === undefined || !WRITES.test(code)) return undefined;
  const replayed = it.name.startsWith('python') && !code.includes(UNKNOWN) ? replacementsIn(code) : undefined;
  if (replayed) return replayed.map(([name, change]) => effectOn(it, name, change));
  const names = [
    ...(code.match(FILE_NAME) ?? []),
    ...it.args.map(({ text }) => text).filter((text) => /^[\w./-]+\.\w+$/.test(text)),
  ];
  if (names.length === 0) return [effectOn(it, '.', opaque(it, 'may'), true)];
  const files = [...new Set(names)];
  return files.map((name) => effectOn(it, name, opaque(it, files.length === 1 ? 'rewrites' : 'may')));
}

/** A string, a path or an open file, or the text of a file with the replacements that were made in it. */
type Value = { text: string } | { file: string; mode?: string } | { of: string; changes: Change[] };

/**
 * Agents edit with Python that reads a file, replaces fixed texts in it and writes it back. Such a script is read
 * here, and never run. Undefined for one that does anything else.
 */
function replacementsIn(code: string): [file: string, change: Change][] | undefined {
  const variables = new Map<string, Value>();
  const done: [string, Change][] = [];
  let tokens: Token[] = [];
  const fail = (): never => {
    throw new SyntaxError('The script does more than replace texts.');
  };
  const take = (text: string): boolean => tokens[0]?.text === text && tokens.shift() !== undefined;
  const textOf = (value: Value | undefined): string => (value && 'text' in value ? value.text : fail());
  const fileOf = (value: Value | undefined): string => (value && 'file' in value ? value.file : textOf(value));

  const argumentList = (): Value[] => {
    const values: Value[] = [];
    if (!take('(')) fail();
    while (!take(')')) {
      if (take('encoding')) tokens.splice(0, 2);
      else values.push(expression());
      take(',');
    }
    return values;
  };
  const atom = (): Value => {
    if (tokens[0]?.text === '(') return argumentList()[0] ?? fail();
    if (take('pathlib')) take('.');
    const token = tokens.shift() ?? fail();
    if (token.kind === 'number') return { text: token.text };
    if (token.kind === 'string') return { text: literal(token) + (tokens[0]?.kind === 'string' ? textOf(atom()) : '') };
    if (token.text !== 'open' && token.text !== 'Path') return variables.get(token.text) ?? fail();
    const [name, mode, other] = argumentList();
    if (other || (mode && token.text === 'Path')) fail();
    return { file: fileOf(name), mode: mode && textOf(mode) };
  };
  const literal = ({ text, value }: Token): string => {
    if (value === undefined || /b/i.test(text)) return fail();
    return /r/i.test(text)
      ? value
      : value.replace(/\\(.)/gs, (all, char) => PYTHON_ESCAPES[char] ?? (/[\dxuUNabfv]/.test(char) ? fail() : all));
  };
  const method = (value: Value, name: string | undefined, [first, second, third]: Value[]): Value => {
    if ('of' in value && name === 'replace' && (!third || textOf(third) === '1') && textOf(first) !== '') {
      // Python does not mind a text that is not there.
      const change: Change = { is: 'replace', old: textOf(first), new: textOf(second), all: !third, unconfirmed: true };
      return { of: value.of, changes: [...value.changes, change] };
    }
    if (!('file' in value)) return fail();
    const { file, mode } = value;
    if ((name === 'read' || name === 'read_text') && !mode?.startsWith('w')) return { of: file, changes: [] };
    if (name === 'close') return value;
    if (!first || (name !== 'write_text' && !(name === 'write' && /^[wa]$/.test(mode ?? '')))) return fail();
    const isOwn = 'of' in first && first.of === file && mode !== 'a';
    const changes: Change[] = isOwn
      ? first.changes.splice(0)
      : [{ is: mode === 'a' ? 'append' : 'write', text: textOf(first) }];
    done.push(...changes.map((change): [string, Change] => [file, change]));
    return value;
  };
  const expression = (): Value => {
    let value = atom();
    while (take('.')) value = method(value, tokens.shift()?.text, argumentList());
    if (!take('+')) return value;
    const text = textOf(expression());
    return 'of' in value
      ? { of: value.of, changes: [...value.changes, { is: 'append', text }] }
      : { text: textOf(value) + text };
  };

  try {
    for ({ tokens } of tokenize(code)) {
      while (tokens.length > 0) {
        const [first = '', second] = tokens.map(({ text }) => text);
        if (['import', 'from', 'assert', 'print'].includes(first)) {
          while (tokens.length > 0 && !take(';')) tokens.shift();
        } else if (take('with')) {
          const value = expression();
          variables.set((take('as') && tokens.shift()?.text) || fail(), value);
          if (!take(':')) fail();
        } else {
          if (second === '=') tokens.splice(0, 2);
          variables.set(second === '=' ? first : '', expression());
          if (tokens.length > 0 && !take(';')) fail();
        }
      }
    }
    return done;
  } catch {
    return undefined;
  }
}
