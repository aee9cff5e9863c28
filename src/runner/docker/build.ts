import { randomBytes } from 'node:crypto';
import { tarOf } from '../../bundle/archive/write.ts';
import { fileOf, type Tree, treeOf } from '../../bundle/tree.ts';
import { ContentError, infrastructureError, isInfrastructure } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { lastLines } from '../../core/text.ts';
import { DeadlineError, type Engine } from './engine.ts';
import { adoptLayers } from './kept-images.ts';
import { type Outcome, readProgress } from './progress.ts';
import { removeImage, temporaryTag } from './sweep.ts';

const BUILD_MS = 15 * 60_000;
const MOST_STAGES = 20;
const BUILD_MEMORY = 2048 * MB;
const NO_SPACE = /no space left|quota exceeded/i;
const LOST_LAYER = /sha256:[0-9a-f]{64}|no such image|layer does not exist|(image|layer) not known/i;

export interface BuildRequest {
  context: Tree;
  tag: string;
  /** An image that the engine has, for the trial build that tells its faults from the context's. */
  base: string | undefined;
  network?: boolean;
}

/**
 * Resolves to the image's id. What a failed build printed is the bundle's own text, so it decides nothing:
 * the context is blamed only if it fails twice and a build of ours, as large, succeeds in between.
 */
export async function buildImage(engine: Engine, request: BuildRequest, options: ExecutionOptions): Promise<string> {
  const first = await attempt(engine, request, options);
  if (first.imageId && !first.error) return first.imageId;
  await proveEngineBuilds(engine, request, options);
  // Another process can remove a cached layer from under a build, and could do so again.
  const second = await attempt(engine, request, options, LOST_LAYER.test(first.error ?? ''));
  if (second.imageId && !second.error) return second.imageId;
  const broken = second.broken ?? first.broken;
  if (broken) throw broken;
  throw new ContentError(`repro/Dockerfile: does not build: ${accountOf(second)}`);
}

/** Podman's error names only the step, and the reason is in the log. */
function accountOf({ error = '', log }: Outcome): string {
  const printed = log.replace(/^( ---> |--> |Removing intermediate).*\n/gm, '');
  return `${error.trim()}\n${lastLines(printed, 8)}`.trim();
}

interface Attempt extends Outcome {
  /** The call itself failed, as opposed to a step of the build. */
  broken?: Error;
}

async function attempt(
  engine: Engine,
  request: BuildRequest,
  { signal, platform }: ExecutionOptions,
  nocache = false,
): Promise<Attempt> {
  let begun = false;
  const stages: string[] = [];
  const memory = (await engine.limitsMemory(signal)) ? BUILD_MEMORY : undefined;
  const build = async (abortSignal: AbortSignal): Promise<Outcome> => {
    const networkmode = request.network ? undefined : 'none';
    const settings = {
      t: request.tag,
      networkmode,
      platform,
      nocache,
      forcerm: true,
      memory,
      abortSignal,
    };
    const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
    const progress = await engine.docker.buildImage(tarOf(request.context), given);
    begun = true;
    const outcome = await readProgress(progress, (text) => followStages(stages, text));
    if (!outcome.error) stages.pop();
    if (!outcome.error && !outcome.imageId) throw new Error('the build ended with neither an image nor an error');
    return outcome;
  };
  try {
    return await engine.call('building the image', build, { signal, deadlineMs: BUILD_MS });
  } catch (error) {
    if (!isInfrastructure(error)) throw error;
    const { cause } = error;
    if (begun && cause instanceof DeadlineError)
      return { log: '', error: `still building after ${BUILD_MS / 60_000} minutes` };
    // The engine refuses a Dockerfile that it cannot parse before the stream starts.
    const syntax = /dockerfile parse error.*|.*no build stage.*|.*unknown instruction.*/i.exec(error.message)?.[0];
    return syntax ? { log: '', error: syntax } : { log: '', error: error.message, broken: error };
  } finally {
    await adoptLayers(engine, stages.slice(-MOST_STAGES).filter(Boolean));
  }
}

/** Keeps the newest layer of each stage in `stages`. */
function followStages(stages: string[], text: string): void {
  if (/^(\[\d+\/\d+\] )?Step \d+\/\d+ ?: FROM /i.test(text)) stages.push('');
  const layer = /^(?: -)?--> ([0-9a-f]{12})$/m.exec(text)?.[1];
  if (layer) stages.splice(-1, 1, layer);
}

async function proveEngineBuilds(
  engine: Engine,
  { context, base }: BuildRequest,
  options: ExecutionOptions,
): Promise<void> {
  const bytes = [...context.values()].reduce((sum, file) => sum + file.size, 0);
  // Archives grow as they unpack.
  const megabytes = Math.min(256, 16 + Math.ceil((bytes * 4) / MB));
  const filler = fileOf(randomBytes(MB));
  const trial = new Map(
    treeOf({ Dockerfile: `FROM ${base ?? 'scratch'}\nCOPY . /faultcase-trial\n${base ? 'RUN true\n' : ''}` }),
  );
  for (let i = 0; i < megabytes; i++) trial.set(`filler-${i}`, filler);
  const tag = temporaryTag();
  const outcome = await attempt(engine, { context: trial, tag, base }, options, true);
  await removeImage(engine, tag);
  if (outcome.broken) throw outcome.broken;
  const account = accountOf(outcome);
  // A base with no shell cannot run the last step, and has shown enough by reaching it.
  if (outcome.error === undefined || isAbsentCommand(account)) return;
  const hint = NO_SPACE.test(account)
    ? 'Free some of its disk. `docker system df` says what fills it.'
    : 'Check the engine with a `docker build` of your own. The bundle was not judged.';
  throw infrastructureError(`Docker cannot build even a trivial image: ${account}`, hint);
}

/** The engine's own words for an image whose command or user does not exist. */
export function isBadCommand(message: string): boolean {
  return /exec: \\?".*(not found|no such file|permission denied|is a directory)|executable file `.*` not found|unable to find (user|group)|unknown user error|no command specified/i.test(
    message,
  );
}

/** Of those, the ones that no fault of the engine's can explain. */
export function isAbsentCommand(message: string): boolean {
  return isBadCommand(message) && !/permission denied|is a directory/i.test(message);
}
