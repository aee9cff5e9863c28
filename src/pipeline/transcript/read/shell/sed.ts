import { RE2JS } from 're2js';
import type { Edit } from '../call.ts';

export type Sed = Extract<Edit, { is: 'sed' }>;
type Address = number | '$' | RE2JS;

interface Instruction {
  from?: Address;
  to?: Address;
  isNegated: boolean;
  name: string;
  /** The text of `a`, `i` and `c`, or the replacement of `s`. */
  text: string;
  pattern?: RE2JS;
  source?: string;
  flags: string;
}

/** Whether we can do just what the script does: `s`, `d`, `a`, `i` and `c`, with addresses and no back-references. */
export function canReplay(sed: Sed): boolean {
  return instructionsOf(sed) !== undefined;
}

/** Undefined for a script that cannot be replayed. */
export function runSed(sed: Sed, text: string): string | undefined {
  const instructions = instructionsOf(sed);
  if (!instructions || text === '') return instructions && text;
  const lines = text.replace(/\n$/, '').split('\n');
  const open = new Set<Instruction>();
  const result: string[] = [];
  for (const [i, given] of lines.entries()) {
    let line: string | undefined = given;
    const appended: string[] = [];
    const is = (address: Address, current: string): boolean =>
      address === '$'
        ? i === lines.length - 1
        : typeof address === 'number'
          ? i + 1 >= address
          : address.matcher(current).find();
    for (const instruction of instructions) {
      if (line === undefined) break;
      const { from, to, name } = instruction;
      const wasOpen = open.has(instruction);
      const starts =
        from === undefined || (typeof from === 'number' ? i + 1 === from || (from === 0 && i === 0) : is(from, line));
      const isInRange = wasOpen || starts;
      // A pattern ends a range no sooner than on the next line, unless the range starts at 0.
      const mayEnd = wasOpen || from === 0 || typeof to !== 'object';
      if (to !== undefined && isInRange && !(mayEnd && is(to, line))) open.add(instruction);
      else open.delete(instruction);
      if (isInRange === instruction.isNegated) continue;
      if (name === 's') line = substitute(line, instruction, sed.dialect === 'perl');
      else if (name === 'a') appended.push(instruction.text);
      else if (name === 'i' || (name === 'c' && !open.has(instruction))) result.push(instruction.text);
      if (name === 'd' || name === 'c') line = undefined;
    }
    result.push(...(line === undefined ? [] : [line]), ...appended);
  }
  return result.length === 0 ? '' : result.join('\n') + (text.endsWith('\n') ? '\n' : '');
}

/** The two texts of a script that only puts one fixed text for another. */
export function asReplacement(sed: Sed): { old: string; new: string } | undefined {
  const [only, other] = instructionsOf(sed) ?? [];
  if (!only?.source || other || /[iI]/.test(only.flags)) return undefined;
  const isFixed =
    !/[\\.*+?()[\]{}|^$]/.test(only.source.replace(/\\\W/g, '')) && !/&|[\\$]\w/.test(only.text.replace(/\\\W/g, ''));
  return isFixed ? { old: only.source.replace(/\\(\W)/g, '$1'), new: only.text.replace(/\\(\W)/g, '$1') } : undefined;
}

function substitute(line: string, { pattern, text, flags }: Instruction, isPerl: boolean): string {
  const matcher = (pattern as RE2JS).matcher(line);
  const wanted = Number(/\d+/.exec(flags)?.[0] ?? 1);
  const group = (number: number): string => (number <= matcher.groupCount() && matcher.group(number)) || '';
  let [result, end, count, previous] = ['', 0, 0, -1];
  while (matcher.find()) {
    if (!isPerl && matcher.end() === previous) continue;
    previous = matcher.end();
    if (++count < wanted) continue;
    result += line.slice(end, matcher.start());
    result += text.replace(isPerl ? /\\.|\$[\d&]|\$\{\d\}/gs : /\\.|&/gs, (found) => {
      const char = found.replace(/^.\{?(?=.)/s, '')[0] as string;
      if (/\d/.test(char) || (char === '&' && !found.startsWith('\\'))) return group(Number(char) || 0);
      return char === 'n' ? '\n' : char === 't' ? '\t' : char;
    });
    end = matcher.end();
    if (!flags.includes('g')) break;
  }
  return result + line.slice(end);
}

function instructionsOf({ script, dialect }: Sed): Instruction[] | undefined {
  let rest = script;
  const take = (pattern: RegExp): string | undefined => {
    const found = pattern.exec(rest)?.[0];
    rest = rest.slice(found?.length ?? 0);
    return found;
  };
  const until = (delimiter: string): string => {
    let text = '';
    while (!rest.startsWith(delimiter)) {
      const piece = take(/^(?:\\.|.)/s) ?? unsupported();
      // An escaped delimiter that is also an operator means either, by the sed.
      if (piece === `\\${delimiter}` && !/[/#,@:!%~]/.test(delimiter)) unsupported();
      text += piece;
    }
    rest = rest.slice(1);
    return text;
  };
  const compile = (source: string, flags = ''): RE2JS =>
    RE2JS.compile(
      source,
      (dialect === 'perl' ? 0 : RE2JS.LONGEST_MATCH) | (/i/i.test(flags) ? RE2JS.CASE_INSENSITIVE : 0),
    );
  const address = (): Address | undefined => {
    const found = take(/^(?:\d+|\$|\/)/);
    return found === '/'
      ? compile(translated(until('/'), dialect))
      : found === '$'
        ? found
        : found
          ? Number(found)
          : undefined;
  };
  const instructions: Instruction[] = [];
  try {
    for (take(/^[\s;]*/); rest !== ''; take(/^[\s;]*/)) {
      const from = address();
      const to = take(/^,/) ? (address() ?? unsupported()) : undefined;
      const isNegated = take(/^ *!? */)?.includes('!') === true;
      const name = take(dialect === 'perl' ? /^s/ : /^[sdaic]/) ?? unsupported();
      const instruction: Instruction = { from, to, isNegated, name, text: '', flags: '' };
      if (name === 's') {
        const delimiter = take(/^[^\w\s\\({[<]/) ?? unsupported();
        const source = translated(until(delimiter), dialect);
        const [text, flags = ''] = [until(delimiter), take(/^[gIi\d]*/)];
        if (/\\[A-Za-mo-su-z]/.test(text.replaceAll('\\\\', ''))) unsupported();
        if (dialect === 'perl' && /[$@][A-Za-z_]|\\n/.test(`${source} ${text.replace(/\\./g, '')}`)) unsupported();
        Object.assign(instruction, { source, text, flags, pattern: compile(source, flags) });
      } else if (name !== 'd') {
        take(/^ *(?:\\\n|\\)?/);
        const text = take(/^(?:\\.|[^\\\n])+/s) ?? unsupported();
        instruction.text = text.replace(/\\(.)/gs, (_, char) => (char === 'n' ? '\n' : char === 't' ? '\t' : char));
      }
      if (!/^ *(?:[;\n]|$)/.test(rest)) unsupported();
      instructions.push(instruction);
    }
    return instructions;
  } catch {
    // Also a pattern that RE2 does not have.
    return undefined;
  }
}

/** A POSIX pattern in RE2's syntax. */
function translated(pattern: string, dialect: Sed['dialect']): string {
  if (pattern === '') unsupported();
  if (dialect === 'perl') return pattern;
  return pattern.replace(/\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|[(){}+?|*^$]/gs, (piece, at: number) => {
    if (piece.startsWith('[')) return piece.replace(/\\(?![nt])/g, '\\\\');
    if (/^\\[<>]/.test(piece)) return '\\b';
    if (/^\\(?![bBsSwWnt])\w/.test(piece)) unsupported();
    if (dialect === 'extended') return piece;
    const isFirst = at === 0 || /\\[(|]$/.test(pattern.slice(0, at));
    if (piece === '^') return isFirst ? piece : '\\^';
    if (piece === '*') return isFirst || (at === 1 && pattern[0] === '^') ? '\\*' : piece;
    if (piece === '$') return /^(?:$|\\[)|])/.test(pattern.slice(at + 1)) ? piece : '\\$';
    return /^\\[(){}+?|]/.test(piece) ? piece.slice(1) : piece.length === 1 ? `\\${piece}` : piece;
  });
}

function unsupported(): never {
  throw new SyntaxError('This is a part of sed that is not replayed.');
}
