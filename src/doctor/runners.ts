import { randomUUID } from 'node:crypto';
import { PATHS } from '../bundle/layout.ts';
import { manifestSchema } from '../bundle/manifest.ts';
import { mergeTrees, readText, subtree, treeOf } from '../bundle/tree.ts';
import { ContentError, classify, infrastructureError } from '../core/errors.ts';
import { formatJson, parseJson } from '../core/json.ts';
import { DEFAULT_RUN_LIMITS } from '../core/limits.ts';
import type { ExecutionOptions } from '../core/options.ts';
import { excerpt, lastLines } from '../core/text.ts';
import { node } from '../ecosystem/node/node.ts';
import { type BaseImage, chooseBaseImage } from '../pipeline/ticket/draft/base-image.ts';
import { connectEngine } from '../runner/docker/engine.ts';
import { findIsolation } from '../runner/local/sandbox.ts';
import { openRunner } from '../runner/open.ts';
import type { Runner } from '../runner/runner.ts';
import { makeSubjects } from './guards/subjects.ts';

export interface RunnerHealth {
  name: Runner['name'];
  works: boolean;
  detail: string;
  /** How to mend it. */
  hint?: string;
}

const SERIES = node.series(process.versions.node);
/** For the runners that use no image. */
const UNUSED_BASE = { reference: Object.values(node.knownImages)[0] as string, version: SERIES };

/** A runner works if a small bundle builds and runs on it. */
export async function diagnoseRunners(options: ExecutionOptions): Promise<RunnerHealth[]> {
  const runners = await Promise.all([
    check('docker', async () => {
      const engine = await connectEngine(options.signal);
      engine.close();
      const base = options.baseImage
        ? { reference: options.baseImage, version: SERIES }
        : await chooseBaseImage(node, SERIES, options);
      await runSmallBundle('docker', base, options);
      return `${engine.description}, ${options.platform ?? engine.platform}`;
    }),
    check('sandbox', async () => {
      const { name } = await findIsolation(options.signal);
      await runSmallBundle('sandbox', UNUSED_BASE, options);
      return `with ${name}, for Node ${SERIES} bundles`;
    }),
    check('host', async () => {
      // Its warning is about other people's code.
      await runSmallBundle('host', UNUSED_BASE, { ...options, onProgress: undefined });
      return `no isolation, for Node ${SERIES} bundles; used only when named`;
    }),
  ]);
  options.signal?.throwIfAborted();
  const [docker, sandbox] = runners;
  if (sandbox.works && !docker.works) sandbox.hint = '`verify` never falls back to it. Give it `--runner sandbox`.';
  return runners;
}

async function check(name: Runner['name'], probe: () => Promise<string>): Promise<RunnerHealth> {
  try {
    return { name, works: true, detail: await probe() };
  } catch (error) {
    // The bundle is ours and sound, so a failure to build it is the machine's.
    const { message, hint } = error instanceof ContentError ? infrastructureError(error.message) : classify(error);
    return { name, works: false, detail: message, hint };
  }
}

/** Its code calls the mock server over TLS, as a ticket's does. */
async function runSmallBundle(name: Runner['name'], base: BaseImage, options: ExecutionOptions): Promise<void> {
  const { prices } = await makeSubjects(base);
  const manifest = parseJson(PATHS.manifest, await readText(prices, PATHS.manifest), manifestSchema);
  // New each time, so that no cache answers for the installer.
  const fresh = { 'package.json': formatJson({ name: 'repro', description: randomUUID() }) };
  // An image of any Dockerfile but our own is not kept.
  const labelled = { Dockerfile: `${await readText(prices, PATHS.dockerfile)}LABEL dev.faultcase.doctor=1\n` };
  const context = mergeTrees(subtree(prices, PATHS.repro), treeOf({ ...fresh, ...(name === 'docker' && labelled) }));
  const runner = await openRunner(name, options);
  try {
    const prepared = await runner.prepare({ context, manifest, draft: true });
    const run = await prepared.run({ limits: DEFAULT_RUN_LIMITS, control: true, signal: options.signal });
    if (run.exit === 0 && run.report) return;
    const ending = run.stopped ? `reached its ${run.stopped} limit` : `exited ${run.exit}`;
    throw infrastructureError(`A small bundle that should pass ${ending}: ${excerpt(lastLines(run.stderr, 3))}`);
  } finally {
    await runner.close();
  }
}
