import type Docker from 'dockerode';
import { parseImage } from '../../bundle/dockerfile.ts';
import { infrastructureError, isInfrastructure } from '../../core/errors.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { type Engine, statusOf } from './engine.ts';
import { loginFor } from './login.ts';
import { readProgress } from './progress.ts';
import { fullName } from './repository.ts';

/** For a pull, a load or a save. */
export const TRANSFER_MS = 20 * 60_000;
export const WITHOUT_A_PULL =
  'For a private image, `docker login` first. Or name an image that this engine has with --base-image. With no network, use an archive that `faultcase pack` wrote with its image.';

export async function inspectImage(
  engine: Engine,
  reference: string,
  signal?: AbortSignal,
): Promise<Docker.ImageInspectInfo | undefined> {
  const inspect = async (): Promise<Docker.ImageInspectInfo> => {
    const image = await engine.docker.getImage(reference).inspect();
    if (typeof image.Id !== 'string') throw new Error('the answer describes no image');
    return image;
  };
  try {
    return await engine.call(`looking for ${reference}`, inspect, { signal });
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

/** Apart from the build, so that a registry's failure can never pass for the Dockerfile's. It is tried twice. */
export async function pullImage(
  engine: Engine,
  reference: string,
  options: ExecutionOptions,
): Promise<Docker.ImageInspectInfo> {
  if (options.offline) {
    const wanted = options.platform ? `${reference} for ${options.platform}` : reference;
    throw infrastructureError(`The engine does not have ${wanted}, and --offline forbids a pull.`, WITHOUT_A_PULL);
  }
  step(options, `Pulling ${reference.split('@')[0]}`);
  const attempt = (): Promise<void> => pullOnce(engine, reference, options);
  try {
    await attempt().catch((error) => (isInfrastructure(error) ? attempt() : Promise.reject(error)));
  } catch (error) {
    throw isInfrastructure(error) ? infrastructureError(error.message, WITHOUT_A_PULL, error) : error;
  }
  const pulled = await inspectImage(engine, reference, options.signal);
  if (!pulled) throw infrastructureError(`Docker pulled ${reference} and then did not have it.`, WITHOUT_A_PULL);
  return pulled;
}

export async function pullOnce(engine: Engine, reference: string, options: ExecutionOptions): Promise<void> {
  const { platform, signal } = options;
  const { tag = 'latest', digest } = parseImage(reference);
  const authconfig = await loginFor(engine, reference, options);
  const pull = async (abortSignal: AbortSignal): Promise<void> => {
    const _query = { fromImage: fullName(reference), tag: digest ?? tag, ...(platform && { platform }) };
    const { error } = await readProgress(
      await engine.docker.createImage({ _query, _body: {}, authconfig, abortSignal }),
    );
    if (error) throw new Error(error);
  };
  await engine.call(`pulling ${reference}`, pull, { signal, deadlineMs: TRANSFER_MS });
}

export function platformOf(image: Docker.ImageInspectInfo): string {
  return `${image.Os}/${image.Architecture}`;
}

export function isNameless({ RepoTags, RepoDigests }: Docker.ImageInspectInfo): boolean {
  return !RepoTags?.length && !RepoDigests?.length;
}

export function isImageId(reference: string): boolean {
  return /^(sha256:)?[0-9a-f]{12,64}$/.test(reference);
}
