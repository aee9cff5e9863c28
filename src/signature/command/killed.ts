import { constants } from 'node:os';
import { readCounts } from '../counts/counts.ts';
import type { CommandOutput } from './criteria.ts';
import { textOf } from './failures.ts';

/** These come from outside. A program brings the others on itself. */
export const SENT_SIGNALS: NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGKILL', 'SIGTERM'];
const SIGNALS: NodeJS.Signals[] = [...SENT_SIGNALS, 'SIGQUIT', 'SIGILL', 'SIGABRT', 'SIGBUS', 'SIGFPE', 'SIGSEGV'];
const BY_MAKE = /^make(?:\[\d+\])?: \*\*\* \[.*\] (?:Error (\d+)|(Killed)|Terminated)$/m;

/** The signal that ended a program, as the shell or make that started it reports it. */
export function killerOf(output: CommandOutput): NodeJS.Signals | undefined {
  const exit = exitBehindMake(output) ?? output.exit;
  const signal = SIGNALS.find((name) => exit === 128 + constants.signals[name]);
  // Mocha exits with the number of its failures, and git with 129 after its usage.
  const isOwnCode = (): boolean =>
    readCounts(textOf(output), 'tests')?.failed === exit || /^usage: /m.test(output.stderr);
  return signal && !isOwnCode() ? signal : undefined;
}

function exitBehindMake({ exit, stderr }: CommandOutput): number | undefined {
  const [line, code, killed] = (exit === 2 && BY_MAKE.exec(stderr)) || [];
  if (!line) return undefined;
  return code ? Number(code) : 128 + constants.signals[killed ? 'SIGKILL' : 'SIGTERM'];
}
