import { usageError } from '../../core/errors.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { inheritedVariables } from '../../core/programs.ts';
import { withScratch } from '../../core/scratch.ts';
import { namedVariables } from '../../pipeline/capture/host/run.ts';
import { hostTrials, type Question } from '../../trials/host-trials.ts';
import type { Attempt } from '../../trials/trial.ts';

export interface HostOptions extends ExecutionOptions {
  /** Where the command runs. */
  cwd?: string;
  /** Each `NAME` or `NAME=VALUE`. The trials take a name's values in turn. */
  env?: string[];
  /** Keep each trial's HTTP requests. */
  record?: boolean;
}

export interface Repeatable {
  attempt: Attempt;
  /** The named variables of a trial. */
  variablesOf(number: number): Record<string, string>;
}

/** The user's command, to run in place. */
export async function onHost(command: string[], question: Question, options: HostOptions): Promise<Repeatable> {
  const { cwd = process.cwd(), record } = options;
  const values = valuesOf(options.env ?? []);
  const run = hostTrials(question, options);
  const inherited = { ...inheritedVariables(), PWD: cwd };
  const recording = record && (await import('../../pipeline/capture/host/recording.ts'));
  return {
    variablesOf: (number) => turnOf(values, number),
    async attempt(signal, number) {
      const env = { ...inherited, ...turnOf(values, number), FAULTCASE_TRIAL: String(number) };
      if (!recording) return run({ command, cwd, env }, signal);
      return withScratch(async (tap) => {
        const trial = await run({ command, cwd, env: { ...env, ...recording.tapVariables(env, tap) } }, signal);
        const exchanges = await recording.readRecording(tap);
        const requests = exchanges.map(({ method, url, status }) => ({
          method,
          url: url.href,
          status: status || null,
        }));
        return { ...trial, requests };
      });
    },
  };
}

/** How many trials it takes to try every combination of values once. */
export function combinationsOf(env: string[] = []): number {
  return [...valuesOf(env).values()].reduce((count, each) => count * each.length, 1);
}

function valuesOf(given: string[]): Map<string, string[]> {
  const values = new Map<string, string[]>();
  for (const [name, value] of given.flatMap((each) => Object.entries(namedVariables([each])))) {
    if (name === 'FAULTCASE_TRIAL')
      throw usageError("--env cannot set FAULTCASE_TRIAL, which holds the trial's number.");
    values.set(name, [...(values.get(name) ?? []), value]);
  }
  return values;
}

/** As an odometer counts, so that two variables never change in step. */
function turnOf(values: Map<string, string[]>, number: number): Record<string, string> {
  let turn = number - 1;
  return Object.fromEntries(
    [...values].map(([name, each]) => {
      const value = each[turn % each.length] as string;
      turn = Math.floor(turn / each.length);
      return [name, value];
    }),
  );
}
