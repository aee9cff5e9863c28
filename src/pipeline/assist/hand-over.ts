import { randomUUID } from 'node:crypto';
import { readTree } from '../../bundle/disk.ts';
import type { Scrubbed } from '../../bundle/evidence.ts';
import { FORMAT_VERSION } from '../../bundle/format.ts';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { hashTree, mergeTrees, treeOf, underFolder } from '../../bundle/tree.ts';
import type { WorkspaceState } from '../../bundle/workspace.ts';
import { ContentError, classify, FaultcaseError, infrastructureError, usageError } from '../../core/errors.ts';
import type { GivenFile } from '../../core/given-file.ts';
import { formatJson } from '../../core/json.ts';
import { DEFAULT_MODEL_LIMITS } from '../../core/limits.ts';
import { notice, placeFlags } from '../../core/options.ts';
import { quoteForUser } from '../../core/shell.ts';
import { composeEvidence } from '../emit/bundle.ts';
import { publish } from '../emit/output.ts';
import { scrubberFor, scrubFix } from '../emit/secrets.ts';
import type { Lab } from '../reproduce/lab.ts';
import type { NotReproduced } from '../reproduce/reproduce.ts';
import { ADAPTERS, type RunOptions, type RunResult, requireIsolation } from '../run-options.ts';
import { chooseAdapter } from './consent.ts';
import { beginFix } from './fix.ts';
import { runLoop } from './loop.ts';
import { meterFor } from './meter.ts';
import { ModelUnusable, totalOf, toUsage } from './models/model.ts';
import { MODELS } from './models/models.ts';
import { DRAFT, Workspace } from './workspace.ts';
import { renderDraftCase } from './written-case.ts';

export interface Unreproduced {
  lab: Lab;
  refused: NotReproduced;
  scrubbed: Scrubbed[];
  /** The user's own fix, scrubbed, for when there is something to try it on. */
  fix: GivenFile | undefined;
}

/** Writes a workspace in which `builtin`'s evidence, runs and draft wait for a judge. */
export async function prepareToReproduce(
  { lab, refused, scrubbed, fix }: Unreproduced,
  options: RunOptions,
): Promise<void> {
  const { draft } = lab;
  const state: WorkspaceState = {
    ...newState(options),
    given_fix: fix && { name: fix.name, text: fix.bytes.toString() },
    include_input: options.includeInput,
    manifest: draft.manifest,
    stopped: { missing: refused.missing, hypotheses: refused.hypotheses },
    first_draft: { [DRAFT.case]: renderDraftCase(refused.furthest) },
    runs: lab.experiments,
  };
  const own = treeOf({ [PATHS.signature]: formatJson(draft.signature), [WORKSPACE.state]: formatJson(state) });
  await publish(
    mergeTrees(await composeEvidence(draft, scrubbed), underFolder(PATHS.repro, draft.files), own),
    options.out,
    options.force ?? false,
  );
  await new Workspace(options.out, state).begin('judge', new Map());
}

/** Adds a workspace to the bundle in `options.out`, which reproduces and has no fix. */
export async function prepareToFix(options: RunOptions): Promise<void> {
  await beginFix(new Workspace(options.out, newState(options)));
}

/** Keeps the user's own fix until there is a reproduction to try it on. */
export async function keepFix(patch: GivenFile, options: RunOptions): Promise<void> {
  const workspace = await Workspace.open(options.out);
  const { name, bytes } = scrubFix(patch, await scrubberFor(await readTree(options.out), patch, options));
  workspace.state.given_fix = { name, text: bytes.toString() };
  await workspace.save();
}

/** Ends an author's work on a bundle that the user has taken back. What the author wrote stays in the draft. */
export async function dismiss({ out }: RunOptions): Promise<void> {
  const workspace = await Workspace.open(out);
  const draft = await workspace.readDraft().catch(() => undefined);
  const isUntouched =
    workspace.state.attempts.every(({ stage }) => stage !== 'fix') &&
    draft &&
    hashTree(draft) === workspace.state.draft_sha256;
  await workspace.close({ keepsDraft: !isUntouched });
}

/** Goes on with the workspace in `options.out`. Whatever stops it, the work so far is kept. */
export async function handOver(options: RunOptions): Promise<RunResult> {
  const workspace = await Workspace.open(options.out);
  const { state } = workspace;
  requireCase(workspace);
  const name = await chooseAdapter(state, options.adapter, options.dryRun ?? false);
  requireIsolation(name, options);
  Object.assign(state, {
    adapter: name,
    // One adapter's name for a model may mean nothing to another.
    model: name === 'manual' ? state.model : (options.model ?? (name === state.adapter ? state.model : undefined)),
    max_repairs: options.maxRepairs ?? state.max_repairs,
    repro_only: options.reproOnly || state.repro_only,
  });
  await workspace.save();
  const { maxTokens = DEFAULT_MODEL_LIMITS.tokens, adapterTimeoutMs = DEFAULT_MODEL_LIMITS.timeoutMs } = options;
  const model = await MODELS.get(name)?.({ model: state.model, meter: meterFor(workspace, maxTokens) });
  const deadline = model && AbortSignal.timeout(adapterTimeoutMs);
  const signal = AbortSignal.any([options.signal, deadline].filter((each) => each !== undefined));
  try {
    const result = await runLoop(workspace, model, { ...options, reproOnly: false, signal });
    return {
      ...result,
      adapter: { name, model: state.model ?? null, attempts: state.attempts.length, usage: state.usage },
    };
  } catch (thrown) {
    options.signal?.throwIfAborted();
    if (thrown instanceof ContentError) throw thrown;
    const late = `The job was not done after ${adapterTimeoutMs / 1000} s (--adapter-timeout).`;
    const { kind, message, hint, cause } = deadline?.aborted ? infrastructureError(late) : classify(thrown);
    if (model && totalOf(state.usage) > 0) notice(options, `${totalOf(state.usage)} tokens have been used so far.`);
    const resume = ['faultcase', 'run', '-o', quoteForUser(options.out), '--resume', ...placeFlags(options)].join(' ');
    const next = `${hint ? `${hint} ` : ''}The work so far is kept. Go on with: ${resume}`;
    throw thrown instanceof ModelUnusable
      ? new ModelUnusable(message, next, cause)
      : new FaultcaseError(kind, message, next, { cause });
  }
}

/** A draft from before `case.yaml` cannot be read. One that waits for a fix holds nothing of the kind. */
function requireCase({ state, out }: Workspace): void {
  if (state.stage === 'fix' || state.first_draft?.[DRAFT.case] !== undefined) return;
  throw usageError(
    `${out} was begun by an earlier version of faultcase, in which an author wrote scenario.json and fixture.json. An author now writes ${DRAFT.case}.`,
    `Its files are left as they are. Start again from its ticket with: faultcase run ${quoteForUser(out)} -o NEW_FOLDER --adapter ${ADAPTERS.find((name) => name === state.adapter) ?? 'manual'}`,
  );
}

function newState({ adapter = 'manual', pick }: RunOptions): WorkspaceState {
  const blank = { runs: [], attempts: [], usage: toUsage({}), draft_sha256: '', frozen: {} };
  return { format_version: FORMAT_VERSION, id: randomUUID(), adapter, stage: 'judge', pick, ...blank };
}
