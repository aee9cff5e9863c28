import { describe, inject } from 'vitest';

/** Whether docker, sandbox, bubblewrap and unshare each work on this machine. */
export const works = inject('works');

/** The quickest runner here, for tests that are not about a runner. */
export const LOCAL = works.sandbox ? 'sandbox' : 'host';

/** A group of tests that is skipped, and counted, where `need` does not work. */
export function needing(need, title, body) {
  describe.skipIf(!works[need])(`[${need}] ${title}`, body);
}

export function onBothRunners(title, body) {
  for (const runner of ['docker', 'sandbox']) needing(runner, title, () => body(runner));
}

/** The Node that a bundle must name in order to run there. The tests' engine needs only a Node 20 image. */
export function nodeVersionFor(runner) {
  return runner === 'docker' ? '20.20.2' : process.versions.node;
}
