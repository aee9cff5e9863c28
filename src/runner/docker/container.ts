import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import { extract } from 'tar-stream';
import { ContentError, infrastructureError, messageOf } from '../../core/errors.ts';
import { GB } from '../../core/limits.ts';
import { OutputBuffer, readUpTo } from '../output.ts';
import {
  type Limit,
  OBSERVED_FILE,
  REPORT_FILE,
  RESULT_BYTES,
  type RunRecord,
  type RunRequest,
  scenarioVariables,
} from '../runner.ts';
import { isBadCommand } from './build.ts';
import { demultiplex } from './demultiplex.ts';
import { type Engine, statusOf } from './engine.ts';
import { labelsFor, removeContainer } from './sweep.ts';

const DRAIN_MS = 3000;
const KILL_MS = 30_000;

export interface Image {
  id: string;
  user: string;
  /** In place of the image's own. */
  command?: string[];
}

/** One run in a fresh container, which is gone afterwards whatever happened. */
export async function runContainer(engine: Engine, image: Image, request: RunRequest): Promise<RunRecord> {
  // Named by us, so that it can be removed even if the answer to `create` is lost.
  const name = `faultcase-${randomBytes(8).toString('hex')}`;
  try {
    // Not cancelled by Ctrl-C: a removal sent before the container exists would miss it.
    const container = await engine.call('creating a container', () =>
      engine.docker.createContainer(settingsFor(name, image, request)),
    );
    return await watch(engine, container, request);
  } catch (error) {
    if (!isBadCommand(messageOf(error))) throw error;
    throw new ContentError(`repro/Dockerfile: its command cannot start: ${messageOf(error).replace(/^.*? - /, '')}`);
  } finally {
    await removeContainer(engine, name);
  }
}

function settingsFor(name: string, { id, user, command }: Image, request: RunRequest): Docker.ContainerCreateOptions {
  const { memoryBytes, processes, timeoutMs } = request.limits;
  const body: Docker.ContainerCreateOptions = {
    Image: id,
    ...(command && { Entrypoint: command, Cmd: [] }),
    User: /^(root|\+?0*)(:|$)/.test(user) ? '1000:1000' : user,
    Env: Object.entries(scenarioVariables(request, '/tmp/')).map(([variable, value]) => `${variable}=${value}`),
    Labels: labelsFor(timeoutMs),
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      NetworkMode: 'none',
      CapDrop: ['ALL'],
      SecurityOpt: ['no-new-privileges'],
      Memory: memoryBytes,
      MemorySwap: memoryBytes,
      PidsLimit: processes,
      Ulimits: [
        { Name: 'fsize', Soft: GB, Hard: GB },
        { Name: 'core', Soft: 0, Hard: 0 },
      ],
      // Output is read as it comes, so a flood never reaches the engine's disk.
      LogConfig: { Type: 'none', Config: {} },
    },
  };
  return { _query: { name }, _body: body } as Docker.ContainerCreateOptions;
}

async function watch(engine: Engine, container: Docker.Container, { limits, signal }: RunRequest): Promise<RunRecord> {
  let reachLimit: (limit: Limit) => void = () => {};
  const limitReached = new Promise<Limit>((resolve) => {
    reachLimit = resolve;
  });
  const output = new OutputBuffer(limits.outputBytes, () => reachLimit('output'));
  const attach = () =>
    container.attach({
      _query: { stream: true, stdout: true, stderr: true },
      _body: {},
    } as Docker.ContainerAttachOptions);
  const stream = (await engine.call('attaching to a container', attach, { signal })) as unknown as Readable;
  const drained = once(
    stream.on('data', demultiplex(output)).on('error', () => {}),
    'close',
  ).catch(() => {});
  let timer: NodeJS.Timeout | undefined;
  try {
    await engine.call('starting a container', () => container.start(), { signal });
    const started = performance.now();
    timer = setTimeout(reachLimit, limits.timeoutMs, 'timeout');
    const deadlineMs = limits.timeoutMs + 2 * KILL_MS;
    const ended = engine.call('waiting for a container', (abortSignal) => container.wait({ abortSignal }), {
      signal,
      deadlineMs,
    });
    let stopped = await Promise.race([ended.then(() => undefined), limitReached]);
    const durationMs = Math.round(performance.now() - started);
    if (stopped) await kill(engine, container);
    const { Error: failure } = await ended;
    const { State, Created } = await engine.call('inspecting a container', () => container.inspect(), { signal });
    if (failure?.Message || State.Error || State.Running) {
      throw infrastructureError(
        `Docker lost a container in mid-run: ${failure?.Message || State.Error || 'it has not ended'}`,
      );
    }
    if (State.ExitCode > 1)
      await requireUndisturbed(engine, container, [Created, State.FinishedAt], stopped !== undefined);
    await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
    stopped ??= await Promise.race([limitReached, undefined]);
    if (State.OOMKilled) stopped = 'memory';
    const [observed, report] = await Promise.all(
      [OBSERVED_FILE, REPORT_FILE].map((file) => readResult(engine, container, file, signal)),
    );
    return { exit: stopped ? null : State.ExitCode, stopped, ...output.text(), observed, report, durationMs };
  } finally {
    clearTimeout(timer);
    stream.destroy();
  }
}

async function kill(engine: Engine, container: Docker.Container): Promise<void> {
  try {
    await engine.call('stopping a container', () => container.kill(), { deadlineMs: KILL_MS });
  } catch (error) {
    // It ended by itself in the meantime.
    if (statusOf(error) !== 409) throw error;
  }
}

/** A scenario can exit 137 by itself. Only the engine's record of events shows that someone else ended it. */
async function requireUndisturbed(
  engine: Engine,
  container: Docker.Container,
  times: string[],
  weKilled: boolean,
): Promise<void> {
  const [since, until] = times.map((time) => Date.parse(time) / 1000) as [number, number];
  const filters = { container: [container.id], event: ['kill', 'pause'] };
  const read = async (abortSignal: AbortSignal): Promise<string> =>
    (await readUpTo(
      await engine.docker.getEvents({ since, until: until + 0.001, filters, abortSignal }),
      RESULT_BYTES,
    )) ?? '';
  const events = (await engine.call("reading a container's events", read))
    .split('\n')
    .filter((line) => line.trim() !== '');
  if (events.length > (weKilled ? 1 : 0)) {
    throw infrastructureError('A container was stopped, paused or removed from outside in mid-run.', 'Try again.');
  }
}

async function readResult(
  engine: Engine,
  container: Docker.Container,
  file: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const read = async (abortSignal: AbortSignal): Promise<string | undefined> => {
    const archive = (await container.getArchive({ path: `/tmp/${file}`, abortSignal } as { path: string })) as Readable;
    const entries = extract();
    archive.on('error', (error) => entries.destroy(error)).pipe(entries);
    try {
      for await (const entry of entries)
        return entry.header.type === 'file' ? await readUpTo(entry, RESULT_BYTES) : undefined;
      throw new Error('the archive is empty');
    } finally {
      archive.destroy();
    }
  };
  try {
    return await engine.call("reading a run's result", read, { signal });
  } catch (error) {
    // The scenario chooses what is at that path, so a link that leads nowhere is its own doing.
    if (statusOf(error) !== 404 && !/too many links|not a directory/.test(messageOf(error))) throw error;
    // The same status means "no such container", and that one is not the scenario's doing.
    const { State } = await engine.call("reading a run's result", () => container.inspect(), { signal });
    if (State.Status !== 'exited')
      throw infrastructureError('A container was removed from outside before its result was read.');
    return undefined;
  }
}
