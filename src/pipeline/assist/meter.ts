import { usageError } from '../../core/errors.ts';
import { type Meter, sumOf, totalOf } from './models/model.ts';
import type { Workspace } from './workspace.ts';

/** The count is saved as it grows, so the limit holds over all resumptions. */
export function meterFor(workspace: Workspace, limit: number): Meter {
  const { state } = workspace;
  return {
    left: () => limit - totalOf(state.usage),
    charge(usage, model) {
      state.usage = sumOf(state.usage, usage);
      state.model = model ?? state.model;
      return workspace.save();
    },
    exhausted: () => usageError(`The job needs more than its ${limit} tokens (--max-tokens).`, 'Raise the limit.'),
  };
}
