import { absolute, type Effect } from '../call.ts';
import { endOfOwn, startOfNext, type View } from './bounds.ts';
import type { Step } from './steps.ts';

/** What agents put where they left out a part of an output. */
export const CUT =
  /\[\d+ (?:characters|lines) truncated\]|…\d+ \w+ truncated…|\[\.\.\. omitted \d+|^<persisted-output>|^Warning: truncated output/m;
// What a login shell's profile complains of comes before any command's output.
const PROFILE_NOISE = /^(?:(?:\/\S+|-?(?:ba|z)sh): (?:line \d+|warning): .*\n)+/;
const COMPLAINT = /^(?:cat|sed|head|nl): .*(?:No such file|Is a directory|Permission denied)/m;

/**
 * What `cat`, `head`, `nl` and `sed -n` showed of files, by step. Several are told apart by what is echoed between
 * them, or by their own shapes.
 */
export function shownBy(steps: Step[], output: string): Map<Step, Effect> {
  const shown = new Map<Step, Effect>();
  if (CUT.test(output) || steps.some(({ pipeline }) => pipeline.isNested || pipeline.after === '||')) return shown;
  const speaks = ({ role, prints, invocations }: Step): boolean =>
    role === 'edit'
      ? prints !== '' && !/^(?:sed|rm|cp|mv|touch)$/.test(invocations[0]?.name ?? '')
      : role === 'other' || role === 'program';
  const speakers = steps.filter(speaks);
  const text = output.replace(PROFILE_NOISE, '');
  const shaped = shares(speakers, text, true);
  // After a file that is empty or missing, the next one would be taken for it.
  const isSound =
    shaped.size === speakers.filter(({ prints }) => prints === undefined).length &&
    [...shaped].every(([step, own]) => !viewOf(step) || (own.trim() !== '' && !COMPLAINT.test(own)));
  for (const [step, own] of isSound ? shaped : shares(speakers, text, false)) {
    const view = viewOf(step);
    const effect = view && effectOf(view, own);
    if (effect) shown.set(step, effect);
  }
  return shown;
}

/** Each step's part of an output, as far as that can be told. */
function shares(speakers: Step[], output: string, byShape: boolean): Map<Step, string> {
  const parts = new Map<Step, string>();
  let rest = output;
  for (const [i, step] of speakers.entries()) {
    const mark = step.prints?.trim();
    if (mark !== undefined) {
      const at = rest.indexOf(mark);
      if (at < 0) break;
      rest = mark === '' ? rest : rest.slice(at + mark.length).replace(/^ *\r?\n/, '');
      continue;
    }
    const next = speakers.slice(i + 1).find(({ prints }) => prints?.trim() !== '');
    const nextMark = next?.prints?.trim();
    let end = nextMark ? rest.indexOf(`${nextMark}\n`) : next ? -1 : rest.length;
    if (byShape && next && !nextMark)
      end = endOfOwn(step, viewOf(step), rest) ?? startOfNext(step, viewOf(next), rest) ?? -1;
    // A mark that is there more often than it was echoed is also in a file.
    const echoes = speakers.slice(i + 1).filter(({ prints }) => prints?.trim() === nextMark).length;
    if (end < 0 || (nextMark && `${rest}\n`.split(`${nextMark}\n`).length - 1 !== echoes)) break;
    parts.set(step, rest.slice(0, end));
    rest = rest.slice(end);
  }
  return parts;
}

function viewOf({ invocations, cwd, effects }: Step): View | undefined {
  const view: View = { path: '', first: 1, last: Infinity, isNumbered: false };
  for (const [i, { name, args }] of invocations.entries()) {
    const file = i === 0 ? args.at(-1) : undefined;
    if (i === 0 && (!file || file.isGlob || /^-|\0/.test(file.text))) return undefined;
    if (file) view.path = absolute(cwd, file.text);
    const words = [name, ...(file ? args.slice(0, -1) : args).map(({ text }) => text)].join(' ');
    const [isRange, first = '1', last = '10'] =
      /^sed -n (\d+),(\d+|\$)p$|^head$/.exec(words) ?? /^head -(?:n ?)?()(\d+)$/.exec(words) ?? [];
    if (view.last !== Infinity || view.first !== 1) return undefined;
    if (isRange) Object.assign(view, { first: Number(first) || 1, last: last === '$' ? Infinity : Number(last) });
    else if (/^(?:cat -n|nl -ba)$/.test(words)) view.isNumbered = true;
    else if (words !== 'cat') return undefined;
  }
  return effects.length === 0 ? view : undefined;
}

function effectOf({ path, first, last, isNumbered }: View, text: string): Effect | undefined {
  if (COMPLAINT.test(text))
    return /^[^\n]*No such file or directory\s*$/.test(text) ? { path, is: 'absent' } : undefined;
  const rows = text === '' ? [] : text.replace(/\r?\n$/, '').split('\n');
  if (isNumbered && !rows.every((row, i) => Number(/^ *(\d+)(?:\t|\r?$)/.exec(row)?.[1]) === first + i))
    return undefined;
  const lines = isNumbered ? rows.map((row) => row.replace(/^ *\d+\t?/, '')) : rows;
  // Where the output was trimmed, a range that ends in blank lines looks shorter than it was.
  const ends = lines.length + (text.endsWith('\n') || isNumbered ? 0 : 3) <= last - first;
  if (ends && first === 1) return { path, is: 'seen', text: lines.map((line) => `${line}\n`).join(''), loose: true };
  return lines.length > 0 ? { path, is: 'lines', start: first, lines, ends } : undefined;
}
