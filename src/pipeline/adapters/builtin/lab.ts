import type { Route } from '../../../bundle/fixture.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import { ContentError } from '../../../core/errors.ts';
import type { ExecutionOptions } from '../../../core/options.ts';
import type { Runner } from '../../../runner/runner.ts';
import { limitsFor, runScenario, type ScenarioRun } from '../../../trials/scenario-runs.ts';
import { assemble, type Draft } from '../../draft/draft.ts';
import { Refused } from '../../gate/refusal.ts';

export interface Experiment {
  id: string;
  /** What was tried, and how it ended. */
  setting: string;
  ending: string;
}

/** Runs variants of a draft, and keeps a record of each for the analysis. */
export class Lab {
  readonly draft: Draft;
  readonly experiments: Experiment[] = [];
  /** Whether the last run was stopped for making requests without end. */
  wasEndless = false;
  #runner: Runner;
  #options: ExecutionOptions;

  constructor(draft: Draft, runner: Runner, options: ExecutionOptions) {
    this.draft = draft;
    this.#runner = runner;
    this.#options = options;
  }

  /** Resolves to the first run, and a way to repeat it. */
  async try(setting: string, scenario: Scenario, routes: Route[]): Promise<Trial> {
    const { manifest, evidence } = this.draft;
    try {
      const prepared = await this.#runner.prepare({
        context: assemble(this.draft, scenario, { routes }),
        manifest,
        draft: true,
      });
      const repeat = (count: number): Promise<ScenarioRun[]> =>
        runScenario(prepared, { count, limits: limitsFor(manifest, this.#options) }, this.#options);
      const [run] = (await repeat(1)) as [ScenarioRun];
      const id = `R${this.experiments.length + 1}`;
      this.experiments.push({ id, setting, ending: run.ending });
      this.wasEndless = /^the program made more than/.test(run.failure?.message ?? '');
      return { id, run, repeat };
    } catch (error) {
      if (!(error instanceof ContentError)) throw error;
      const why = `The stated versions do not install together. ${error.message}`;
      throw new Refused({ kind: 'sdk_versions', why, how_to_collect: evidence.authoring.collect.packages });
    }
  }
}

export interface Trial {
  id: string;
  run: ScenarioRun;
  repeat(count: number): Promise<ScenarioRun[]>;
}
