import type { Oracle } from '../../bundle/manifest.ts';
import type { Unproven, VerdictResult, VerdictVariation } from '../../bundle/verdict.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';

export interface Judgement {
  oracle: Oracle;
  variations: VerdictVariation[];
  /** Absent where the fix is right, as far as anything known can tell. */
  objection?: { result: VerdictResult; reason: string };
  unproven?: Unproven;
}

/** What a patch would be held to, as far as the runs without it show. */
export function oracleBefore({ report, command }: ScenarioRun, hasControl: boolean): Oracle {
  if (command) return command.isAsserted ? 'asserted' : 'no_failure';
  if (!report || report.oracle === 'asserted' || report.unmet_expect?.length) return 'asserted';
  return hasControl ? 'reference' : 'no_failure';
}
