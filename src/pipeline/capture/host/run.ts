import { type FaultcaseError, usageError } from '../../../core/errors.ts';
import { DEFAULT_RUN_LIMITS, formatBytes } from '../../../core/limits.ts';
import type { ExecutionOptions } from '../../../core/options.ts';
import { excerpt } from '../../../core/text.ts';
import { NotStarted, shellExit } from '../../../runner/local/group.ts';
import { supervise } from '../../../runner/local/supervise.ts';
import type { CommandOutput } from '../../../signature/command/criteria.ts';
import { killerOf, SENT_SIGNALS } from '../../../signature/command/killed.ts';

const NAME = /^[A-Za-z_]\w*$/;

/** Runs the user's own command on this machine, with no isolation. It has to end. */
export async function runOnHost(...given: Parameters<typeof watchOnHost>): Promise<CommandOutput> {
  const output = await watchOnHost(...given);
  if (output.isStopped) throw stillRunning(given[3], 'Give it longer with --timeout.');
  return output;
}

/** The same for one that may never end. */
export async function watchOnHost(
  command: string[],
  cwd: string,
  env: Record<string, string>,
  options: ExecutionOptions,
): Promise<CommandOutput> {
  const { timeoutMs = DEFAULT_RUN_LIMITS.timeoutMs, maxOutputBytes: outputBytes = DEFAULT_RUN_LIMITS.outputBytes } =
    options;
  const limits = { timeoutMs, outputBytes, memoryBytes: Infinity, processes: Infinity };
  const { exit, killedBy, stopped, stdout, stderr } = await supervise({
    command,
    cwd,
    env: { ...env, PWD: cwd },
    limits,
    signal: options.signal,
  }).catch((error) => {
    throw error instanceof NotStarted ? error.asUsage() : error;
  });
  if (stopped === 'timeout') return { stdout, stderr, isStopped: true };
  if (stopped) throw usageError(`The command printed more than ${formatBytes(outputBytes)}.`, 'Raise --max-output.');
  return { stdout, stderr, exit: shellExit(exit, killedBy) };
}

export function stillRunning(
  { timeoutMs = DEFAULT_RUN_LIMITS.timeoutMs }: ExecutionOptions,
  hint = 'Give it longer with --timeout. If hanging is the bug, give a fix with which it ends, or make it fail: `timeout 10 COMMAND`.',
): FaultcaseError {
  return usageError(`The command was still running after ${timeoutMs / 1000} s.`, hint);
}

/** From `NAME`, which takes the user's value, or `NAME=VALUE`. */
export function namedVariables(given: string[] = []): Record<string, string> {
  return Object.fromEntries(
    given.map((each) => {
      const [name = '', value = process.env[name]] = each.split(/=(.*)/s);
      if (!NAME.test(name))
        throw usageError(`--env ${name} is not the name of a variable.`, 'Give NAME or NAME=VALUE.');
      if (value === undefined) throw usageError(`--env ${name} is not set.`, `Set it, or give ${name}=VALUE.`);
      return [name, value];
    }),
  );
}

/** A shell that cannot find a program has shown no bug of the project's, and nor has one that was killed. */
export function requireStarted(output: CommandOutput): void {
  const { exit, stderr } = output;
  const killedBy = killerOf(output);
  if (killedBy && SENT_SIGNALS.includes(killedBy))
    throw usageError(
      `The command was killed by ${killedBy}.`,
      `Run it again. If this is the failure to capture, add --exit-code ${exit}.`,
    );
  const line = exit === 127 && stderr.split('\n').find((each) => /not found|No such file/.test(each));
  if (!line) return;
  throw usageError(
    `The command did not get to start: ${excerpt(line)}`,
    "Install the project's dependencies first. If this is the failure to capture, add --exit-code 127.",
  );
}
