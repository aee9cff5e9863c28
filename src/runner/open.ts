import { infrastructureError, isInfrastructure } from '../core/errors.ts';
import { type ExecutionOptions, notice, type RunnerName } from '../core/options.ts';
import type { Runner } from './runner.ts';

type Opener = (options: ExecutionOptions) => Promise<Runner>;

const OPENERS: Record<Runner['name'], Opener> = {
  docker: async (options) => (await import('./docker/docker-runner.ts')).openDockerRunner(options),
  sandbox: async (options) => (await import('./local/sandbox.ts')).openSandboxRunner(options),
  host: async (options) => (await import('./local/host.ts')).openHostRunner(options),
};

/** `auto` is docker, else the sandbox with a notice. `image`, where given, is one that docker must be able to get. */
export async function openRunner(name: RunnerName, options: ExecutionOptions, image?: string): Promise<Runner> {
  if (name !== 'auto') return OPENERS[name](options);
  let dockerProblem: string;
  try {
    return await (await import('./docker/docker-runner.ts')).openDockerRunner(options, image);
  } catch (error) {
    if (!isInfrastructure(error)) throw error;
    // `faultcase doctor` lists every place that was tried.
    dockerProblem = error.message.replace(/[:;] no socket at .*/, '.');
  }
  try {
    const runner = await OPENERS.sandbox(options);
    notice(options, `Using the sandbox runner. ${dockerProblem}`);
    return runner;
  } catch (error) {
    if (!isInfrastructure(error)) throw error;
    throw infrastructureError(
      `No runner works. ${dockerProblem} ${error.message}`,
      'Start Docker, or run `faultcase doctor` to see how to mend each. `--runner host` runs the code with no isolation.',
    );
  }
}
