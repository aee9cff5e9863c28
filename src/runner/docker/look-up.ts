import { parseImage } from '../../bundle/dockerfile.ts';
import { isInfrastructure } from '../../core/errors.ts';
import { recordOf } from '../../core/json.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { type Engine, PODMANS_API, statusOf } from './engine.ts';
import { inspectImage, pullOnce } from './images.ts';
import { loginFor } from './login.ts';
import { sameRepository } from './repository.ts';

const LOOK_UP_MS = 15_000;
const NO_SUCH_TAG = /manifest unknown|: not found/i;
const OUT_OF_REACH = /no answer in|dial (tcp|udp)/;

/** Finds the digests of tags: from their registry, else from an earlier pull. */
export class DigestLookUp {
  /** What first kept the registry from saying whether it has a tag. */
  problem: string | undefined;
  readonly #engine: Engine;
  readonly #options: ExecutionOptions;

  constructor(engine: Engine, options: ExecutionOptions) {
    this.#engine = engine;
    this.#options = { ...options, platform: undefined };
  }

  async find(tag: string): Promise<string | undefined> {
    const remote = this.#options.offline ? undefined : await this.#noting(this.#fromRegistry(tag));
    return remote ?? this.#noting(this.#fromPull(tag));
  }

  async #fromRegistry(tag: string): Promise<string | undefined> {
    const [engine, options] = [this.#engine, this.#options];
    if (engine.isPodman) {
      // It has no call that only asks, and a pull would take the tag from an image of the user's.
      if (await inspectImage(engine, tag, options.signal)) return undefined;
      step(options, `Asking Podman to pull ${tag}, for its digest`);
      await pullOnce(engine, tag, options);
      return undefined;
    }
    const authconfig = await loginFor(engine, tag, options);
    const ask = () => engine.docker.getImage(tag).distribution({ authconfig });
    const answer = await engine.call(`looking up ${tag}`, ask, { signal: options.signal, deadlineMs: LOOK_UP_MS });
    return answer.Descriptor?.digest;
  }

  async #fromPull(tag: string): Promise<string | undefined> {
    const image = await inspectImage(this.#engine, tag, this.#options.signal);
    const names = (image?.RepoDigests ?? []).filter((pinned) => sameRepository(pinned, tag));
    const digests = names.map((name) => parseImage(name).digest);
    if (digests.length < 2 || !this.#engine.isPodman) return digests[0];
    // Podman lists the digest of its own platform beside that of the index, which serves them all.
    const inspect = () => this.#engine.dial({ path: `${PODMANS_API}/images/${tag}/json` });
    const { Digest } = recordOf(
      await this.#engine.call(`looking for ${tag}`, inspect, { signal: this.#options.signal }),
    );
    return digests.find((digest) => digest !== Digest);
  }

  async #noting<T>(work: Promise<T>): Promise<T | undefined> {
    try {
      return await work;
    } catch (error) {
      if (!isInfrastructure(error)) throw error;
      if (statusOf(error) === 404 || NO_SUCH_TAG.test(error.message)) return undefined;
      this.problem ??= error.message;
      // Each further tag would wait as long for nothing.
      if (OUT_OF_REACH.test(error.message)) this.#options.offline = true;
      return undefined;
    }
  }
}
