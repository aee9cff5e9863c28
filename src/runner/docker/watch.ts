import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import { infrastructureError } from '../../core/errors.ts';
import { OutputBuffer } from '../output.ts';
import type { Limit, RunRecord, RunRequest } from '../runner.ts';
import { demultiplex } from './demultiplex.ts';
import { type Engine, hasEnded, statusOf } from './engine.ts';
import { eventsIn } from './progress.ts';

const KILL_MS = 30_000;
const END_TRIES = 100;
const END_PAUSE_MS = 50;

/** Starts a container and follows it to its end. It resolves only if the engine's account of the run is whole. */
export async function watch(engine: Engine, container: Docker.Container, request: RunRequest): Promise<RunRecord> {
  const { limits, signal } = request;
  const call = <T>(doing: string, work: (abortSignal: AbortSignal) => Promise<T>, deadlineMs?: number): Promise<T> =>
    engine.call(doing, work, { signal, deadlineMs });
  const streams: Readable[] = [];
  const open = async (doing: string, work: () => Promise<unknown>): Promise<Readable> => {
    const stream = (await call(doing, work)) as Readable;
    // Whoever reads it reports its error.
    streams.push(stream.on('error', () => {}));
    return stream;
  };
  let reachLimit: (limit: Limit) => void = () => {};
  const limitReached = new Promise<Limit>((resolve) => {
    reachLimit = resolve;
  });
  const output = new OutputBuffer(limits.outputBytes, () => reachLimit('output'), request.tailOnly);
  let timer: NodeJS.Timeout | undefined;
  try {
    const filters = { container: [container.id], event: ['kill', 'pause', 'die'] };
    const events = await open("following a container's events", () => engine.docker.getEvents({ filters }));
    const interventions = awaitedLater(countInterventions(events));
    const attach = { _query: { stream: true, stdout: true, stderr: true }, _body: {} } as Docker.ContainerAttachOptions;
    const attached = await open('attaching to a container', () => container.attach(attach));
    const drained = awaitedLater(drain(engine, attached, container, output));

    await call('starting a container', () => container.start());
    const started = performance.now();
    timer = setTimeout(reachLimit, limits.timeoutMs, 'timeout');
    const wait = (abortSignal: AbortSignal) => container.wait({ abortSignal });
    const ended = call('waiting for a container', wait, limits.timeoutMs + 2 * KILL_MS);
    // A stream that breaks ends the wait at once. One that ends well decides nothing yet.
    const cut = Promise.all([interventions, drained]).then(
      () => ended,
      (error) => call('following a container', () => Promise.reject(error)),
    );
    const limit = await Promise.race([Promise.race([ended, cut]).then(() => undefined), limitReached]);
    const durationMs = Math.round(performance.now() - started);
    const killed = limit !== undefined && (await kill(engine, container));
    const { StatusCode, Error: failure } = await ended;
    const { State } = await call('inspecting a container', () => container.inspect());
    const problem = failure?.Message || State?.Error;
    if (problem || !hasEnded(State) || State.ExitCode !== StatusCode)
      throw infrastructureError(`Docker lost a container in mid-run: ${problem || 'its end is unclear'}`, 'Try again.');
    if ((await call('following a container', () => interventions)) > Number(killed))
      throw infrastructureError('A container was stopped, paused or removed from outside in mid-run.', 'Try again.');
    await call('following a container', () => drained);

    // One that ended before we could stop it was not slow: the engine's answer was.
    const stopped = State.OOMKilled ? 'memory' : killed ? limit : output.overflowed ? 'output' : undefined;
    return { exit: stopped ? null : State.ExitCode, stopped, ...output.text(), durationMs };
  } finally {
    clearTimeout(timer);
    for (const stream of streams) stream.destroy();
  }
}

/** A scenario can exit 137 by itself, or exit 1 on a signal. Only the engine's events show that someone sent one. */
async function countInterventions(events: Readable): Promise<number> {
  let count = 0;
  for await (const { Action } of eventsIn(events)) {
    if (Action === 'die') return count;
    count++;
  }
  throw new Error('its events ended before it did');
}

/** The stream has no length and no last frame, so a cut shows only in that the container outlives it. */
async function drain(
  engine: Engine,
  stream: Readable,
  container: Docker.Container,
  output: OutputBuffer,
): Promise<void> {
  await finished(stream.on('data', demultiplex(output)));
  if (hasEnded((await container.inspect()).State)) return;
  if (!engine.isPodman || !(await isAboutToEnd(container))) throw new Error('its output ended before it did');
}

/** Podman notes an end a moment after it has closed the output. By then the container has no process to list. */
async function isAboutToEnd(container: Docker.Container): Promise<boolean> {
  const listing = await container.top().catch(() => undefined);
  if (listing?.Processes?.length > 0) return false;
  for (let tries = 0; tries < END_TRIES; tries++) {
    if (hasEnded((await container.inspect()).State)) return true;
    await sleep(END_PAUSE_MS);
  }
  return false;
}

/** False if it ended by itself in the meantime. */
async function kill(engine: Engine, container: Docker.Container): Promise<boolean> {
  try {
    await engine.call('stopping a container', () => container.kill(), { deadlineMs: KILL_MS });
    return true;
  } catch (error) {
    if (statusOf(error) !== 409) throw error;
    return false;
  }
}

function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
