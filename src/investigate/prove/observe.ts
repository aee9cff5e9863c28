import { resolve, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { CountReader, type Counts } from '../../signature/counts/counts.ts';
import type { Kind } from '../../signature/counts/tool.ts';
import { type Execution, execute } from './execute.ts';
import { OVERRIDES, whyIdle, whyIdleBySettings } from './idle.ts';
import { OldLogs } from './old-logs.ts';
import { checkedAgainst, findReports, readNewReports } from './results.ts';

const TAIL_LINES = 60;
const MOST_MISSING = 100;
const MISSING =
  /Cannot find (?:module|package) '[^']+'|No module named '?[\w.]+'?|Failed to (?:resolve import|load url) \S+|spawn(?:Sync)? \S+ ENOENT|[\w.-]+: (?:command )?not found$|executable file not found/;
// How npm, pnpm and Yarn show a script before they run it.
const SCRIPT = /^(?:\S+ ){0,2}\S*[>$] /;
const ASSERTION = /^[\sE#]*(?:name: ')?(?:AssertionError|assert |expect\(received\))/;

/** What one run of the command showed. */
export interface Observation {
  /** Null after a timeout. */
  exit: number | null;
  counts: Counts | undefined;
  /** The counts of the kinds that were not asked for. */
  others: Counts[];
  /** The output's words about modules and programs that were not found. */
  missing: string[];
  assertionFailed: boolean;
  /** Why a script that the command started, or a tool with its settings, does no work. */
  idle?: string;
  /** The file, from before this run, that the counts were printed from. */
  oldLog?: string;
  tail: string;
}

export interface Observing extends Omit<Execution, 'onLine'> {
  kind: Kind;
  results: string[];
}

export async function observe({ kind, results, ...execution }: Observing): Promise<Observation> {
  const paths = results.map((path) => resolve(execution.cwd, path));
  const before = await findReports(paths);
  const oldLogs = paths.length > 0 ? undefined : await OldLogs.before(execution.command, execution.cwd);
  const reader = new CountReader();
  const missing = new Set<string>();
  const tail: string[] = [];
  let assertionFailed = false;
  let idle: string | undefined;
  let hasOtherSettings = OVERRIDES.test(execution.command.join(' '));
  // The same test must have the same name in a copy of the project.
  const local = (text: string): string => text.replaceAll(execution.cwd + sep, '');
  const exit = await execute({
    ...execution,
    onLine(whole) {
      reader.line(whole);
      oldLogs?.saw(whole);
      const line = stripVTControlCharacters(whole.slice(0, 500)).trimEnd();
      const lacking = /not f|No module|Failed to|ENOENT/.test(line) && MISSING.exec(line)?.[0];
      if (lacking && missing.size < MOST_MISSING) missing.add(local(lacking));
      if (SCRIPT.test(line)) {
        idle ??= whyIdle(line, kind);
        hasOtherSettings ||= OVERRIDES.test(line);
      }
      assertionFailed ||= ASSERTION.test(line);
      if (tail.push(line) > TAIL_LINES) tail.shift();
    },
  });
  const all = paths.length > 0 ? checkedAgainst(reader, await readNewReports(paths, before)) : reader.end();
  const counts = all.find((each) => each.kind === kind);
  if (counts && !hasOtherSettings) idle ??= await whyIdleBySettings(execution.cwd, counts);
  const oldLog = exit === 0 && counts ? await oldLogs?.printed(kind) : undefined;
  return {
    exit,
    oldLog: oldLog && local(oldLog),
    counts: counts && {
      ...counts,
      names: {
        passed: counts.names.passed.map(local),
        failed: counts.names.failed.map(local),
        skipped: counts.names.skipped.map(local),
      },
      unloaded: counts.unloaded.map(local),
    },
    others: all.filter((each) => each !== counts),
    missing: [...missing],
    assertionFailed,
    idle,
    tail: tail.join('\n').trim(),
  };
}
