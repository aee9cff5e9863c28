import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../../../bundle/tree.ts';
import { usageError } from '../../../core/errors.ts';
import { DEFAULT_RUN_LIMITS, formatBytes, LIMITS } from '../../../core/limits.ts';
import { type ExecutionOptions, notice } from '../../../core/options.ts';
import { detached, plural } from '../../../core/text.ts';
import { openText } from '../../ticket/text-stream.ts';
import { type Call, type Effect, hasEnded } from './call.ts';
import { eventsOf } from './events.ts';
import type { SessionFiles } from './find.ts';
import type { About } from './formats/format.ts';
import { otherAgentOf } from './other-agents.ts';
import { outcomeOf, runsTests } from './outcome.ts';
import { formatOf, LONGEST_RECORD, recordsOf } from './records.ts';
import type { Rerun } from './shell/rerun.ts';
import type { Spool } from './spool.ts';

const VERSIONS = {
  node: /^(?:Node\.js )?v(\d\d)\.\d+\.\d+\r?$/m,
  python: /^(?:platform \w+ -- )?Python (3\.\d+)\.\d+/m,
};
const SETS_VARIABLE = /\b[A-Z_]*(?:KEY|TOKEN|SECRET|PASS)[A-Z_]*=.{1,500}/g;
const MOST_NOTED = 2000;
const INSTALLED = /(?<=site-packages[\\/])\w+|(?<=\b(?:pip3? install|uv add|poetry add) ).{1,500}/g;

/** A session and its subagents' as one line of moments, whose texts are in the spool. */
export interface Session extends About {
  format: string;
  moments: Moment[];
  spool: Spool;
  /** In milliseconds, where records have times. */
  began?: number;
  /** The series of each runtime that an output names. */
  versions: Record<string, string>;
  /** The Python packages that were installed, or that an output shows to be. */
  packages: Set<string>;
  /** Lines that may say what is a secret elsewhere. */
  secrets: Set<string>;
}

interface Place {
  file: string;
  line: number;
  /** Moments are sorted by these two. */
  time: number;
  order: number;
  /** In the spool. */
  place: number;
}

export type FileMoment = Place & Pick<Effect, 'is' | 'path' | 'isPattern'>;

/** A call that ran the project's code, or did not go well. The spool holds a `Stored`. */
export interface CallMoment extends Place {
  is: 'call';
  outcome: ReturnType<typeof outcomeOf>;
  status: Call['status'];
  /** Of its `Rerun`. */
  key?: string;
  isTests: boolean;
}

export type Moment = FileMoment | CallMoment;
export type Stored = Call & { rerun?: Rerun };

/** Reads a session's files once, as streams. */
export async function readSession(files: SessionFiles, spool: Spool, options: ExecutionOptions): Promise<Session> {
  const session: Session = { format: '', moments: [], spool, versions: {}, packages: new Set(), secrets: new Set() };
  for (const file of [files.main, ...files.sidechains]) await readInto(session, file, files.results, options);
  session.moments.sort((a, b) => a.time - b.time || (a.file === b.file ? a.order - b.order : 0));
  return session;
}

async function readInto(
  session: Session,
  { name, path }: SessionFiles['main'],
  results: string,
  options: ExecutionOptions,
): Promise<void> {
  const stream = await openText({ name, path }, options.maxInputBytes ?? LIMITS.logBytes, options.signal);
  try {
    const format = formatOf(stream.head);
    if (!format) throw usageError(`${name} is not a transcript of Claude Code, Codex, Cursor or failpack.`);
    session.format ||= format.name;
    const reader = format.reader(session);
    const keep = keeper(session, name);
    // By line. A record with no time, or an earlier one, has that of the record before it.
    const times: number[] = [];
    const damaged = { count: 0, first: 0 };
    let time = 0;
    let hasCalls = false;
    let otherAgent: string | undefined;
    const take = async (calls: Call[]): Promise<void> => {
      hasCalls ||= calls.length > 0;
      for (const call of calls)
        keep(call.savedAs ? await withSavedOutput(call, results) : call, times[call.startLine ?? call.line] ?? time);
    };
    for await (const [record, line] of recordsOf(stream.chunks())) {
      if (!record && damaged.count++ === 0) damaged.first = line;
      time = Math.max(time, (typeof record?.timestamp === 'string' && Date.parse(record.timestamp)) || 0);
      times[line] = time;
      if (time > 0) session.began ??= time;
      if (record && !hasCalls) otherAgent ??= otherAgentOf(record);
      if (record) await take(reader.read(record, line));
    }
    await take(reader.end());
    if (otherAgent && !hasCalls)
      throw usageError(
        `${name} has tool calls in the form of ${otherAgent}, which faultcase does not read.`,
        'Run the command that failed with `faultcase capture`.',
      );
    if (damaged.count > 0) {
      const why = `cut off, not JSON or over ${formatBytes(LONGEST_RECORD)}`;
      notice(options, `Left out ${plural(damaged.count, 'line')} of ${name}, from line ${damaged.first}: ${why}.`);
    }
  } finally {
    stream.close();
  }
}

function keeper(
  { moments, spool, versions, packages, secrets }: Session,
  file: string,
): (call: Call, time: number) => void {
  const known = new Map<string, string>();
  const once = (text: string): string =>
    known.get(text) ?? (known.set(detached(text), detached(text)).get(text) as string);
  return (call, time) => {
    const { line, startLine: order = line, command, output } = call;
    const { before, rerun, after } = eventsOf(call);
    const add = (effect: Effect): void => {
      const { is, path, isPattern } = effect;
      moments.push({ file, line, time, order, place: spool.put(effect), is, path: once(path), isPattern });
    };
    before.forEach(add);
    const outcome = outcomeOf(call, rerun);
    const isHidden = outcome === 'unknown' && rerun !== undefined && hasEnded(call.status) && runsTests(rerun);
    const status = isHidden ? 'unrecorded' : call.status;
    if (rerun || outcome === 'failed' || !['ok', 'unknown', 'unrecorded'].includes(status)) {
      const place = spool.put({
        ...call,
        status,
        effects: undefined,
        output: outcome === 'passed' ? '' : output,
        rerun,
      });
      const key = rerun && once(sha256(rerun.key).slice(0, 16));
      moments.push({
        file,
        line,
        time,
        order,
        place,
        is: 'call',
        outcome,
        status,
        key,
        isTests: rerun !== undefined && runsTests(rerun),
      });
    }
    after.forEach(add);
    if (command === undefined) return;
    for (const [language, pattern] of Object.entries(VERSIONS)) {
      const found = (rerun || command.includes(language)) && pattern.exec(output)?.[1];
      if (found) versions[language] ??= found;
    }
    for (const found of `${command}\n${/\benv\b|printenv/.test(command) ? output : ''}`.match(SETS_VARIABLE) ?? [])
      secrets.add(detached(found));
    for (const name of `${command}\n${outcome === 'failed' ? output : ''}`
      .match(INSTALLED)
      ?.join(' ')
      .match(/[\w.-]+/g) ?? [])
      if (packages.size < MOST_NOTED) packages.add(detached(name));
  };
}

/** The path in the transcript is not trusted: only its last part is looked up, in the session's own folder. */
async function withSavedOutput(call: Call, results: string): Promise<Call> {
  const path = join(results, call.savedAs ?? '');
  const stats = results ? await lstat(path).catch(() => undefined) : undefined;
  if (stats?.isFile() && stats.size <= DEFAULT_RUN_LIMITS.outputBytes)
    return { ...call, output: await readFile(path, 'utf8') };
  // The preview is only the start.
  return { ...call, status: 'unrecorded' };
}
