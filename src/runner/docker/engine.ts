import type { Agent } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import Docker from 'dockerode';
import { ContentError, codeOf, FaultcaseError, infrastructureError, messageOf } from '../../core/errors.ts';
import { type Endpoint, findEndpoints } from './endpoint.ts';
import { agentFor } from './transport.ts';

const CONNECT_MS = 10_000;
const CALL_MS = 60_000;
const HEARTBEAT_MS = 3000;
const SILENCE_MS = 15_000;
// The API that we are written against. An engine whose range does not hold it gets the nearest that it speaks.
const API_MINOR = 44;
const CONTAINERD_SINCE = 43;
/** The start of a path in Podman's own API. */
export const PODMANS_API = '/v4.0.0/libpod';
const WAY_OUT = 'Start Docker, or point DOCKER_HOST at an engine. On Linux, `--runner sandbox` needs none.';

export interface CallOptions {
  deadlineMs?: number;
  signal?: AbortSignal;
}

/** A Docker engine. Every call has a deadline, and whatever goes wrong in one is an infrastructure error. */
export class Engine {
  readonly docker: Docker;
  readonly description: string;
  readonly platform: string;
  /** The minor version of the newest API that it speaks. */
  readonly newestApi: number;
  readonly isPodman: boolean;
  #agent: Agent;
  #info: Promise<Record<string, unknown>> | undefined;
  #silent = false;

  constructor(endpoint: Endpoint, agent: Agent, version: Docker.DockerVersion) {
    const [newest, oldest] = [version.ApiVersion, version.MinAPIVersion ?? '1.0'].map((api) =>
      Number(api.split('.')[1]),
    );
    this.docker = client(agent, `v1.${Math.min(newest as number, Math.max(API_MINOR, oldest as number))}`);
    this.isPodman = version.Components?.some(({ Name }) => /podman/i.test(Name)) ?? false;
    this.description = `${this.isPodman ? 'Podman' : 'Docker'} ${version.Version} at ${endpoint.url}`;
    this.platform = `${version.Os}/${version.Arch}`;
    this.newestApi = newest as number;
    this.#agent = agent;
  }

  /** `doing` completes "Docker failed while ...". A long call is given up early if the engine stops answering. */
  async call<T>(doing: string, work: (abortSignal: AbortSignal) => Promise<T>, options: CallOptions = {}): Promise<T> {
    const { deadlineMs = CALL_MS, signal } = options;
    const finished = new AbortController();
    try {
      if (this.#silent) throw new Error('the engine stopped answering');
      return await withDeadline(
        (each) => Promise.race([work(each), this.#heartbeat(finished.signal)]),
        deadlineMs,
        signal,
      );
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof FaultcaseError || error instanceof ContentError) throw error;
      const hint =
        'Check the engine with `docker info` and `docker system df`, then try again. The bundle was not judged.';
      throw infrastructureError(`Docker failed while ${doing}: ${messageOf(error).trim()}`, hint, error);
    } finally {
      finished.abort();
    }
  }

  /** For within `call`: a request that dockerode has no method for. Unless the path names one, it is in the newest API. */
  dial(request: { path: string } & Record<string, unknown>): Promise<unknown> {
    const { modem } = client(this.#agent);
    return promisify(modem.dial.bind(modem))({ method: 'GET', statusCodes: { 200: true }, ...request });
  }

  async hasContainerdStore(signal?: AbortSignal): Promise<boolean> {
    if (this.isPodman || this.newestApi < CONTAINERD_SINCE) return false;
    return String((await this.#about(signal)).DriverStatus).includes('io.containerd.snapshotter');
  }

  /** Rootless Podman on cgroup v1 cannot, and fails every step of a build that asks it to. */
  async limitsMemory(signal?: AbortSignal): Promise<boolean> {
    if (!this.isPodman) return true;
    const { CgroupVersion, SecurityOptions } = await this.#about(signal);
    return !(CgroupVersion === '1' && String(SecurityOptions).includes('rootless'));
  }

  #about(signal?: AbortSignal): Promise<Record<string, unknown>> {
    this.#info ??= this.call('describing itself', () => this.docker.info(), { signal });
    return this.#info.catch((error) => {
      this.#info = undefined;
      throw error;
    });
  }

  close(): void {
    this.#agent.destroy();
  }

  async #heartbeat(finished: AbortSignal): Promise<never> {
    for (;;) {
      await sleep(HEARTBEAT_MS, undefined, { signal: finished });
      try {
        await withDeadline(() => this.docker.ping(), SILENCE_MS, finished);
      } catch (error) {
        // An error is an answer. Only silence ends the call that is waiting.
        if (!(error instanceof DeadlineError)) continue;
        this.#silent = true;
        throw new Error('the engine stopped answering');
      }
    }
  }
}

export class DeadlineError extends Error {}

export async function connectEngine(signal?: AbortSignal, endpoints?: Endpoint[]): Promise<Engine> {
  const tried: string[] = [];
  const absent: string[] = [];
  let hint = WAY_OUT;
  for (const endpoint of endpoints ?? findEndpoints(process.env)) {
    let agent: Agent | undefined;
    try {
      agent = agentFor(endpoint);
      const docker = client(agent);
      const version = await withDeadline(() => docker.version(), CONNECT_MS, signal);
      if (typeof version.ApiVersion !== 'string') throw new Error('what answers there is not a Docker engine');
      if (version.Os !== 'linux') throw new Error(`it runs ${version.Os} containers; switch it to Linux containers`);
      return new Engine(endpoint, agent, version);
    } catch (error) {
      agent?.destroy();
      signal?.throwIfAborted();
      const denied = ['EACCES', 'EPERM'].includes(codeOf(error) ?? '');
      if (denied)
        hint = 'Add your user to the docker group and log in again. On Linux, `--runner sandbox` needs no engine.';
      if (codeOf(error) === 'ENOENT') absent.push(endpoint.url.replace('unix://', ''));
      else
        tried.push(`${endpoint.url} (${endpoint.origin}): ${denied ? 'permission denied' : messageOf(error).trim()}`);
    }
  }
  if (absent.length > 0) tried.push(`no socket at ${absent.join(', ')}`);
  throw infrastructureError(`No Docker engine answered: ${tried.join('; ')}.`, hint);
}

/** Podman calls it `stopped` until it has cleaned up after it. */
export function hasEnded(state: { Status?: string } | undefined): boolean {
  return state?.Status === 'exited' || state?.Status === 'stopped';
}

/** The HTTP status with which the engine refused a call, if it did. */
export function statusOf(error: unknown): number | undefined {
  const { statusCode, cause } = (error ?? {}) as { statusCode?: number; cause?: unknown };
  return statusCode ?? (cause ? statusOf(cause) : undefined);
}

function client(agent: Agent, version?: string): Docker {
  // Given this variable, dockerode reads certificates by rules of its own, and throws if one is absent.
  const { DOCKER_HOST } = process.env;
  delete process.env.DOCKER_HOST;
  try {
    // The agent does the dialling, so the address here is only a placeholder.
    return new Docker({ agent, version, socketPath: 'engine' } as Docker.DockerOptions);
  } finally {
    if (DOCKER_HOST !== undefined) process.env.DOCKER_HOST = DOCKER_HOST;
  }
}

async function withDeadline<T>(work: (signal: AbortSignal) => Promise<T>, ms: number, outer?: AbortSignal): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const cancel = (): void => controller.abort(outer?.reason);
  const timer = setTimeout(() => controller.abort(new DeadlineError(`no answer in ${Math.round(ms / 1000)} s`)), ms);
  const aborted = new Promise<never>((_, reject) =>
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason)),
  );
  outer?.addEventListener('abort', cancel);
  try {
    return await Promise.race([aborted, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', cancel);
  }
}
