import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { readTree, writeTree } from '../../bundle/disk.ts';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { hashTree, type Tree } from '../../bundle/tree.ts';
import type { Attempt, StageName } from '../../bundle/workspace.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { ContentError, infrastructureError } from '../../core/errors.ts';
import { notice, step } from '../../core/options.ts';
import { remove } from '../../core/paths.ts';
import { excerpt } from '../../core/text.ts';
import type { RunOptions, RunResult } from '../run-options.ts';
import { requireShowable } from './consent.ts';
import { Desk } from './desk.ts';
import { fix } from './fix.ts';
import { giveUp, runOut } from './give-up.ts';
import { judge } from './judge.ts';
import type { Model, Task } from './models/model.ts';
import { briefFor, newsFor, reference, rulesFor } from './prompt.ts';
import { reproduce } from './reproduce.ts';
import { SentBack, type Stage } from './stage.ts';
import { readable, toolsFor } from './tools.ts';
import { DRAFT, isWorkspace, type Workspace } from './workspace.ts';

const STAGES: Record<StageName, Stage> = { judge, reproduce, fix };

/** Takes a workspace through its stages. With no model, the author is outside, and it stops whenever it is their turn. */
export async function runLoop(workspace: Workspace, model: Model | undefined, options: RunOptions): Promise<RunResult> {
  const { out, state } = workspace;
  for (;;) {
    if (options.stopAfter === 'judge' && state.stage !== 'judge')
      return { outcome: 'judged', out, why: state.judgement ?? 'The failure was reproduced without a model.' };
    await takeLoosePatch(workspace);
    const tree = await readTree(out);
    const departures = workspace.departures(tree);
    if (departures.length > 0)
      return { outcome: 'workspace', out, stage: state.stage, problems: departures.slice(0, 20) };
    const desk = await Desk.open(workspace, tree, options);
    const result = await (model ? workWith(model, desk) : workByHand(desk)).finally(() => desk.close());
    if (result) return result;
  }
}

/** One stage. Like `workByHand`, it resolves to undefined where the next has begun. */
async function workWith(model: Model, desk: Desk): Promise<RunResult | undefined> {
  const { workspace, state, options } = desk;
  const stage = STAGES[state.stage];
  requireShowable(desk);
  const fixed = { rules: rulesFor(desk), brief: await briefFor(desk), tools: toolsFor(desk, stage) };
  const taskNow = async (): Promise<Task> => ({ ...fixed, news: await newsFor(desk, await workspace.readDraft()) });
  while (desk.failed.length <= desk.maxRepairs) {
    if (options.dryRun) return preview(desk, model.describe(await taskNow()));
    // Before anything is paid for.
    await desk.runner();
    step(
      options,
      `Asking ${state.adapter} to ${stage.job} (attempt ${desk.failed.length + 1} of ${desk.maxRepairs + 1})`,
    );
    await model.work(await taskNow(), options.signal as AbortSignal);
    const ruling = await rule(desk, stage);
    if (!('problems' in ruling)) return ruling.result;
  }
  if (state.stage !== 'judge') return runOut(desk);
  throw infrastructureError(
    `The judge gave no answer that could be used. ${desk.failed.at(-1)?.problems[0]}.`,
    'Raise --max-repairs, or try another --model.',
  );
}

async function workByHand(desk: Desk): Promise<RunResult | undefined> {
  const { workspace, state } = desk;
  const draft = await workspace.readDraft().catch(() => undefined);
  const isUntouched = draft && hashTree(draft) === state.draft_sha256;
  const ruling = isUntouched ? { problems: desk.failed.at(-1)?.problems ?? [] } : await rule(desk, STAGES[state.stage]);
  const isOver = 'problems' in ruling && state.stage !== 'judge' && desk.failed.length > desk.maxRepairs;
  if (!('problems' in ruling)) return ruling.result;
  await writePrompt(desk, draft ?? new Map());
  return isOver
    ? runOut(desk)
    : { outcome: 'workspace', out: workspace.out, stage: state.stage, problems: ruling.problems };
}

/** Judges the draft as it is, and records the attempt. */
async function rule(desk: Desk, stage: Stage): Promise<{ result: RunResult | undefined } | { problems: string[] }> {
  const { workspace, state, options } = desk;
  const attempt: Attempt = { stage: state.stage, problems: [] };
  const isLast = desk.failed.length >= desk.maxRepairs;
  let draft: Tree = new Map();
  try {
    draft = await workspace.readDraft();
    const result = await (draft.has(DRAFT.refusal) ? giveUp(desk, draft) : stage.accept(desk, draft, isLast));
    await record(workspace, attempt);
    return { result };
  } catch (error) {
    // Once the workspace is gone, it is about the user's own --patch.
    if (!(error instanceof ContentError) || !isWorkspace(workspace.out)) throw error;
    attempt.problems = error.problems.map((problem) => desk.scrub(problem).slice(0, 2000));
    attempt.run = error instanceof SentBack ? error.run : undefined;
    state.draft_sha256 = hashTree(draft);
    await record(workspace, attempt);
    if (state.adapter !== 'manual') notice(options, `Sent back: ${excerpt(attempt.problems[0] ?? '', 300)}`);
    return { problems: attempt.problems };
  }
}

async function record(workspace: Workspace, attempt: Attempt): Promise<void> {
  const { state, out } = workspace;
  state.attempts = [...state.attempts.map(({ run, ...rest }) => rest), attempt];
  if (isWorkspace(out)) await workspace.save();
}

async function preview(desk: Desk, request: object): Promise<RunResult> {
  const files = [...(await readable(desk))].map(([path, { size }]) => ({ path, bytes: size }));
  return { outcome: 'dry_run', out: desk.workspace.out, request, readable: files };
}

async function writePrompt(desk: Desk, draft: Tree): Promise<void> {
  const { workspace } = desk;
  const prompt = [rulesFor(desk), await briefFor(desk), await newsFor(desk, draft)].join('\n');
  await writeAtomically(workspace.at(WORKSPACE.prompt), prompt, 0o644);
  await writeAtomically(workspace.at(WORKSPACE.reference), reference(), 0o644);
  await workspace.unpack(await desk.sources());
}

/** An author who knows bundles may put the patch where a bundle has it. There it would count as unproven work of ours. */
async function takeLoosePatch(workspace: Workspace): Promise<void> {
  const [from, to] = [workspace.at(PATHS.patch), workspace.at(WORKSPACE.draft + DRAFT.patch)];
  if (!existsSync(from)) return;
  await writeTree(new Map(), workspace.at(WORKSPACE.draft));
  await rename(from, to);
  await remove(workspace.at(PATHS.patchTarget));
}
