import { hasUnscripted } from './effects.ts';
import { compareUnderFault } from './scenario.ts';
import type { Subject } from './subject.ts';

export interface Rival {
  /** Completes "when ...". */
  when: string;
  holds: boolean;
}

/** Whether the fix holds for each other cause that explains the customer's log. */
export function rivalsOf(subject: Subject): Promise<Rival>[] {
  const { bundle, runs, healthy, reference } = subject;
  return (bundle.fixture?.rivals ?? []).map(async ({ when, routes, connections }) => {
    const actual = await runs.run('patched', { ...healthy, routes: [...routes, ...healthy.routes], connections });
    const passes = actual.run.exit === 0 && !hasUnscripted(actual);
    const differs =
      passes && reference && (await compareUnderFault({ ...subject, cause: 'curable' }, reference, actual));
    return { when, holds: passes && !(differs && differs.length > 0) };
  });
}
