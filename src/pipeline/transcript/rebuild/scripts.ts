import { posix } from 'node:path';
import { readText, type Tree } from '../../../bundle/tree.ts';
import { MB } from '../../../core/limits.ts';
import { excerpt } from '../../../core/text.ts';
import { wordsOf } from '../../capture/capture.ts';
import type { Session, Stored } from '../read/session.ts';
import { WRITES } from '../read/shell/inline.ts';

const MOST_RUNS = 50;

/**
 * The files that a program which ran between two moments may have written, each with the reason: those that it was
 * given, and those that its source names. Most programs write none, so this only explains what is already amiss.
 */
export async function touchedByPrograms(
  session: Session,
  from: number,
  to: number,
  files: Tree,
): Promise<Map<string, string>> {
  const touched = new Map<string, string>();
  const runs = session.moments
    .slice(from, to)
    .filter((each) => each.is === 'call' && each.key && !each.isTests && each.outcome !== 'failed');
  const named = (text: string): string[] => [...files.keys()].filter((path) => text.includes(posix.basename(path)));
  for (const { place, file, line } of runs.slice(-MOST_RUNS)) {
    const { command = '' } = session.spool.get<Stored>(place).rerun ?? {};
    const [script = '', ...operands] = wordsOf(command).filter((word) => /\.\w+$/.test(word));
    const [own] = named(script).filter((path) => (files.get(path)?.size ?? 0) < MB);
    const source = own ? await readText(files, own) : undefined;
    if (source !== undefined && !WRITES.test(source)) continue;
    for (const path of named(`${operands.join(' ')} ${source ?? ''}`).filter((each) => each !== own))
      touched.set(
        path,
        `may have been changed at ${posix.basename(file)}:${line} by \`${excerpt(command)}\`, which cannot be replayed`,
      );
  }
  return touched;
}
