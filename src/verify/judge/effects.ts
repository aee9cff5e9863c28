import { stripVTControlCharacters } from 'node:util';
import { isConversation } from '../../bundle/conversations.ts';
import { isTransient } from '../../bundle/faults/catalogue.ts';
import type { Reply, Server } from '../../bundle/fixture.ts';
import type { ChangedLine } from '../../bundle/patch.ts';
import { isAnswered, type JournalEntry } from '../../bundle/run-report.ts';
import { CHECK_FAILED } from '../../signature/trace.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import type { Pace } from '../../trials/variation-file.ts';
import { wasExecuted } from '../coverage.ts';
import { maskTime } from './text.ts';
import { type Leaf, leavesOfResponse, responseOf } from './values.ts';

export const RETURNED = 'result: ';
/** The harness's own lines, stack frames, and what a runtime says unasked. */
const NOT_OWN_LOG = /^\[faultcase\] |^\s|Warning\b.*:|^\(Use `node /;

/** What one run did, with the times in it masked. */
export interface Effects {
  run: ScenarioRun;
  server: Server;
  pace: Pace;
  /** A program that answers a good delivery with an error has failed too. */
  ended: 'cleanly' | 'failed' | 'stopped';
  printed: string[];
  logged: string[];
  written: Record<string, string[]>;
  requests: JournalEntry[];
  /** All that the mock sent it. */
  received: Leaf[];
}

export function effectsOf(run: ScenarioRun, server: Server, pace: Pace = {}): Effects {
  const { requests = [], files = {}, ended = 'stopped' } = run.report ?? {};
  const sent = server.deliveries ?? [];
  const responses = requests.flatMap((request) => responseOf(replyTo(request, server)) ?? []);
  const received = [...new Set([...responses, ...sent.filter(({ expect }) => expect === 'accepted')])].flatMap(
    leavesOfResponse,
  );
  const served = [...new Set(received.map(({ value }) => value))].join('\n');
  const linesOf = (text = ''): string[] =>
    maskTime(stripVTControlCharacters(text), served)
      .split('\n')
      .map((line) => line.trimEnd())
      .filter((line) => line !== '');
  return {
    run,
    server,
    pace,
    ended: ended === 'cleanly' && turnsDownDelivery({ run, server }) ? 'failed' : ended,
    printed: linesOf(run.output?.stdout),
    logged: linesOf(run.output?.stderr).filter((line) => !NOT_OWN_LOG.test(line)),
    written: Object.fromEntries(Object.entries(files).map(([path, text]) => [maskTime(path), linesOf(text)])),
    requests,
    received,
  };
}

export function turnsDownDelivery({ run, server: { deliveries = [] } }: Pick<Effects, 'run' | 'server'>): boolean {
  return deliveries.some(({ expect }, at) => expect === 'accepted' && (run.report?.deliveries?.[at] ?? 500) >= 300);
}

/** A clock or a limit ended it, which a busy machine could cause. */
export function wasCutOff({ run, ended }: Effects): boolean {
  return ended === 'stopped' && run.failure?.exception_type !== CHECK_FAILED;
}

export function replyTo({ route, reply }: JournalEntry, server: Server): Reply | undefined {
  return server.routes[route ?? -1]?.script[reply ?? -1];
}

/** It is answered, and its connection meets the fault later. */
export function befallsIdle(request: JournalEntry, server: Server): boolean {
  return replyTo(request, server)?.steps.some(({ until }) => until === 'rest') === true;
}

/** The server did what was asked, even if its answer was one that the code could not read. */
export function succeeded(request: JournalEntry): boolean {
  const { status, fault } = request;
  if (isConversation(request)) return isAnswered(request);
  const isRedirect = status !== null && status >= 300 && status < 400 && status !== 304;
  return !isRedirect && (isAnswered(request) || (fault !== null && !isTransient(fault) && (status ?? 500) < 300));
}

export function saidBy({ printed, logged }: Effects): string[] {
  return [...printed, ...logged];
}

/** All that it printed, logged and wrote. */
export function outputOf(effects: Effects): string[] {
  return [...saidBy(effects), ...Object.values(effects.written).flat()];
}

export function ran(line: ChangedLine, { run: { report } }: Effects): boolean {
  return wasExecuted(line, report ? [report] : []);
}

export function hasUnscripted({ requests }: Effects): boolean {
  return requests.some(({ source }) => source === 'unscripted');
}

export function failsInPackage({ run }: Effects): boolean {
  const [module] = run.failure?.frames.at(-1) ?? [];
  return module !== undefined && !module.startsWith('app/');
}
