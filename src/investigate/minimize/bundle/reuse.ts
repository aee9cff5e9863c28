import { filterTree, hashTree, mergeTrees } from '../../../bundle/tree.ts';
import type { Prepared, Runner, RunRecord } from '../../../runner/runner.ts';

const FIXTURE = 'fixture.json';

/**
 * A runner for candidates, whose images go when `runner` closes. With `canOverlay`, those that differ only in their
 * fixture share one image, and one run of the control, which reads no part of the fixture that is cut.
 */
export function reusing(runner: Runner, canOverlay: boolean): Runner {
  const built = new Map<string, { image: Promise<Prepared>; control?: RunRecord }>();
  const isLaidOver = (path: string): boolean => canOverlay && path === FIXTURE;
  return {
    name: runner.name,
    unproven: runner.unproven,
    close: async () => {},
    async prepare(job) {
      const key = hashTree(filterTree(job.context, (path) => !isLaidOver(path)));
      const shared = built.get(key) ?? { image: runner.prepare({ ...job, draft: true }) };
      built.set(key, shared);
      const prepared = await shared.image;
      const isSame = prepared.job.context.get(FIXTURE)?.sha256 === job.context.get(FIXTURE)?.sha256;
      const own = isSame ? undefined : filterTree(job.context, isLaidOver);
      return {
        ...prepared,
        job,
        async run(request) {
          const overlay = own && request.overlay ? mergeTrees(own, request.overlay) : (own ?? request.overlay);
          const record = (request.control && shared.control) || (await prepared.run({ ...request, overlay }));
          if (request.control && record.exit === 0) shared.control = record;
          return record;
        },
      };
    },
  };
}
