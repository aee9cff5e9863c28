import { randomBytes } from 'node:crypto';
import { externalImages } from '../../bundle/dockerfile.ts';
import { hashTree, readText, sha256 } from '../../bundle/tree.ts';
import { infrastructureError, isInfrastructure } from '../../core/errors.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import type { Job, Prepared, Runner, RunRecord, RunRequest } from '../runner.ts';
import { buildImage } from './build.ts';
import { type Image, runContainer } from './container.ts';
import { connectEngine, type Engine } from './engine.ts';
import { ensureImage, inspectImage, platformOf } from './images.ts';
import { sweepContainers } from './sweep.ts';

const KILLED = 137;

/** With `image`, it opens only if the engine has that image or can pull it. */
export async function openDockerRunner(options: ExecutionOptions, image?: string): Promise<Runner> {
  const engine = await connectEngine(options.signal);
  try {
    if (image) await ensureImage(engine, image, options);
    await sweepContainers(engine);
  } catch (error) {
    engine.close();
    throw error;
  }
  const drafts: string[] = [];
  return {
    name: 'docker',
    prepare: (job) => prepare(engine, job, options, drafts),
    async close() {
      // Their parents stay: the layer that holds the dependencies serves the finished bundle too.
      const remove = (tag: string) =>
        engine.call('removing an image', () => engine.docker.getImage(tag).remove({ noprune: true }));
      await Promise.allSettled(drafts.map(remove));
      engine.close();
    },
  };
}

async function prepare(
  engine: Engine,
  { context, manifest, draft }: Job,
  options: ExecutionOptions,
  drafts: string[],
): Promise<Prepared> {
  const wanted = options.platform ?? engine.platform;
  if (manifest.platforms && !manifest.platforms.some((platform) => wanted.startsWith(platform))) {
    const message = `The bundle has archives for ${manifest.platforms.join(' and ')}, not for ${wanted}.`;
    throw infrastructureError(message, 'Choose one of those with --platform, or use an engine that runs one.');
  }
  const bases = externalImages(await readText(context, 'Dockerfile'));
  const baseIds: string[] = [];
  for (const base of bases) baseIds.push((await ensureImage(engine, base, options)).Id);

  const key = sha256(JSON.stringify([hashTree(context), baseIds, wanted])).slice(0, 32);
  const tag = draft ? `faultcase-draft:${randomBytes(8).toString('hex')}` : `faultcase:${key}`;
  if (draft) drafts.push(tag);
  const built =
    (await inspectImage(engine, tag, options.signal)) ??
    (await inspectImage(engine, await buildImage(engine, { context, tag, base: bases[0] }, options), options.signal));
  if (!built) throw infrastructureError('The image was removed from outside as soon as it was built.', 'Try again.');
  const image = { id: built.Id, user: built.Config?.User ?? '' };
  return {
    image: bases.at(-1) ?? null,
    platform: platformOf(built),
    run: (request) => runWithRetry(engine, image, request),
  };
}

/** A run leaves nothing behind, so trying once more is safe. */
async function runWithRetry(engine: Engine, image: Image, request: RunRequest): Promise<RunRecord> {
  try {
    const record = await runContainer(engine, image, request);
    // A SIGKILL that nothing explains may have come from the engine's host. It counts only if it comes again.
    if (record.exit !== KILLED) return record;
  } catch (error) {
    if (!isInfrastructure(error) || engine.silent) throw error;
  }
  return runContainer(engine, image, request);
}
