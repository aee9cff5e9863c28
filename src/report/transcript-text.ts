import { basename } from 'node:path';
import { excerpt } from '../core/text.ts';
import type { TranscriptReport } from '../pipeline/run-options.ts';
import type { Mishap } from '../pipeline/transcript/read/failures.ts';
import { type Paint, plain } from './terminal.ts';

/** The failures, the picked one among them, and the calls that did not run. Empty where there are none. */
export function renderTranscript(
  { failures, not_run, omitted, picked }: TranscriptReport,
  paint: Paint,
  most = 10,
): string {
  const files = new Set([...failures, ...not_run].map(({ file }) => file));
  const placeOf = ({ file, line }: Pick<Mishap, 'file' | 'line'>): string =>
    files.size > 1 ? `${basename(file)}:${line}` : `line ${line}`;
  const row = (label: string, mishap: Mishap, ending = ''): string => {
    const { kind, command, tool, path, exit, message } = mishap;
    const what = excerpt(command ?? `${tool} ${path ?? ''}`, 100);
    const facts = `${placeOf(mishap)}${exit === null ? '' : `, exit ${exit}`}${ending}`;
    return `${label.padStart(5)}  ${kind.padEnd(11)} ${plain(what)}  ${paint('dim', plain(facts))}\n${' '.repeat(19)}${plain(excerpt(message, 100))}`;
  };
  const listed = failures.filter(({ pick }) => pick <= most || pick === picked);
  const rows = listed.map((each) =>
    row(
      `${each.pick === picked ? '> ' : ''}${each.pick}`,
      each,
      each.passed_at ? `, passed at ${placeOf(each.passed_at)}` : '',
    ),
  );
  const stopped = not_run.slice(0, most / 2).map((each) => row('', each));
  const more = failures.length + not_run.length - rows.length - stopped.length;
  return [
    ...(rows.length > 0 ? [`Failures${failures.length > 1 ? '; choose one with --pick N' : ''}:`, ...rows] : []),
    ...(stopped.length > 0 ? ['Calls that did not run to their end:', ...stopped] : []),
    ...(more > 0 ? [`and ${more} more, which --list shows`] : []),
    ...(omitted > 0 ? [`${omitted} earlier ones are not listed.`] : []),
  ].join('\n');
}

export function renderBentTests({ tests_changed: paths }: TranscriptReport): string | undefined {
  if (paths.length === 0) return undefined;
  return `The agent edited or skipped the tests, in ${plain(paths.join(', '))}. Without that, its changes do not make the command pass.`;
}
