import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { fileOf, mergeTrees, type Tree, treeOf } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { tryParseJson } from '../../core/json.ts';
import { packagePath } from '../../core/paths.ts';
import { excerpt, lastLines } from '../../core/text.ts';
import { wrongIdentity } from './check.ts';
import { TEST_FILE } from './hooks.ts';
import { requirementIn } from './requirements.ts';
import { isPure, type Wheel, wheelOf } from './wheel.ts';

/** What `templates/python/pip_sources.py` says of the archive that it fetched. */
export const sdistSchema = z.object({
  name: z.string(),
  filename: z.string(),
  build_system: z
    .object({
      requires: z.array(z.string()).default(['setuptools', 'wheel']),
      'build-backend': z.string().default('setuptools.build_meta:__legacy__'),
      'backend-path': z.array(z.string()).default([]),
    })
    .catch({ requires: [], 'build-backend': '', 'backend-path': [] }),
});
export type Sdist = z.infer<typeof sdistSchema> & { bytes: Buffer };

const reportSchema = z.union([
  z.object({ needs: z.array(z.string()) }),
  z.object({ filename: z.string(), base64: z.string() }),
]);

export interface BuildTools {
  /** Resolves to the lock files and `vendor/`. */
  lock(requirements: Record<string, string>): Promise<Tree>;
  run(repro: Tree): Promise<{ report?: string; stderr: string }>;
}

/** Builds a pure-Python wheel, wherever `tools.run` runs. Throws `ContentError` with the reason why it could not. */
export async function buildWheel(sdist: Sdist, tools: BuildTools): Promise<Wheel> {
  let report = await runBuild(sdist, undefined, tools);
  if ('needs' in report) report = await runBuild(sdist, report.needs, tools);
  const wheel = 'filename' in report && wheelOf(report.filename, fileOf(Buffer.from(report.base64, 'base64')));
  if (!wheel || wheel.name !== sdist.name || wrongIdentity(wheel))
    throw new ContentError('it gave no wheel of that name');
  if (!isPure(wheel)) throw new ContentError('it is not pure Python');
  return wheel;
}

async function runBuild(
  { filename, bytes, build_system: system }: Sdist,
  needs: string[] | undefined,
  tools: BuildTools,
): Promise<z.infer<typeof reportSchema>> {
  const requirements = [...system.requires, ...(needs ?? [])].map(requirementIn).filter((each) => each !== undefined);
  const plan = {
    filename,
    backend: system['build-backend'],
    backend_path: system['backend-path'],
    asks_for_needs: needs === undefined,
  };
  const files = treeOf({
    [TEST_FILE]: await readFile(packagePath('templates', 'python', 'build_wheel.py')),
    'plan.json': JSON.stringify(plan),
    [filename]: bytes,
  });
  // What pyproject.toml asks for wins over what the backend adds.
  const locked = await tools.lock(Object.fromEntries(requirements.toReversed()));
  const { report, stderr } = await tools.run(mergeTrees(locked, files));
  const parsed = tryParseJson(report, reportSchema);
  if (!parsed) throw new ContentError(excerpt(lastLines(stderr, 1), 200) || 'it did not finish');
  return parsed;
}
