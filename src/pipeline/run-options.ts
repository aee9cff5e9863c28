import type { Refusal } from '../bundle/refusal.ts';
import type { Verdict } from '../bundle/verdict.ts';
import type { StageName, Usage } from '../bundle/workspace.ts';
import { usageError } from '../core/errors.ts';
import { type ExecutionOptions, type ModelSettings, requireValid } from '../core/options.ts';
import { MODELS } from './assist/models/models.ts';
import type { Hints } from './ticket/hints.ts';
import type { Listing } from './transcript/read/failures.ts';

export const ADAPTERS = ['builtin', 'anthropic', 'claude-cli', 'manual'] as const;

/** What an output folder may hold, from worst to best. */
export const STANDINGS = [
  'a refusal',
  'unfinished work',
  'a reproduction',
  'an unproven fix',
  'a verified fix',
] as const;
export type Standing = (typeof STANDINGS)[number];

export interface RunOptions extends ExecutionOptions, ModelSettings, Hints {
  /** The folder to write. */
  out: string;
  /** A file that holds the fix: a diff against the customer's paths, or a corrected copy of the snippet. */
  patch?: string;
  /** Which of several failures to reproduce, from 1, as `faultcase signature` numbers them, or `--list` a transcript's. */
  pick?: number;
  /** For a transcript: the project's folder, at any state. It is only read. */
  repo?: string;
  force?: boolean;
  resume?: boolean;
  /** With `resume`: where the fix is unproven, state what the patched code does as the right result. */
  accept?: boolean;
  /** Who goes on where `builtin` stops. `anthropic` and `claude-cli` send scrubbed text to a model. */
  adapter?: (typeof ADAPTERS)[number];
  /** End once it is decided whether the inputs suffice. */
  stopAfter?: 'judge';
  /** Send nothing and write nothing, and resolve to what would be sent. */
  dryRun?: boolean;
  /** Put all of the ticket in the bundle as `input/`, scrubbed, and leave its recorded values as they are. */
  includeInput?: boolean;
  /** Let the author read packages from a private registry. */
  includePrivate?: boolean;
}

/** What an adapter other than `builtin` has done so far, over all resumptions. */
export interface AdapterReport {
  name: string;
  model: string | null;
  attempts: number;
  usage: Usage;
}

/** What went wrong in an agent's session, and what was made of it. */
export interface TranscriptReport extends Listing {
  formats: string[];
  /** The `pick` of the failure that the result is about. */
  picked: number | null;
  /** The tests and test settings that the agent changed, where its changes to the code do not pass without that. */
  tests_changed: string[];
  /** What the transcript does not settle about the files. */
  assumed: string[];
}

/** Later versions may add outcomes. */
export type RunResult = {
  out: string;
  /** `out` was left as it was, since it holds this, which is better than the new result. */
  kept?: Standing;
  adapter?: AdapterReport;
  /** It is of a command, and so has no customer to answer. */
  captured?: boolean;
  transcript?: TranscriptReport;
} & (
  | { outcome: 'bundle'; verdict: Verdict /** As its analysis starts, in Markdown. */; cause?: string }
  | { outcome: 'refusal'; refusal: Refusal }
  /** The bundle is in `out` without the fix, which could not be used or added. */
  | { outcome: 'rejected'; problems: string[] }
  /** `out` waits for an outside author. `problems` say why what was left there was sent back. */
  | { outcome: 'workspace'; stage: StageName; problems: string[] }
  /** With `stopAfter`: the inputs suffice. */
  | { outcome: 'judged'; why: string }
  /** `request` is the first, or null where none is needed. Its tools could then send the `readable` files. */
  | { outcome: 'dry_run'; request: object | null; readable: { path: string; bytes: number }[] }
);

/** Refuses options that contradict one another, before any work is done. */
export function requireCoherent(options: RunOptions): void {
  const { force, resume, stopAfter, dryRun, adapter = resume ? undefined : 'builtin' } = options;
  requireValid(options);
  if (force && resume) throw usageError('--force replaces the output and --resume keeps it.', 'Give one of them.');
  if (options.accept && (!resume || dryRun || options.reproOnly))
    throw usageError(
      '--accept approves a result that you have seen.',
      'Give it with --resume, and with neither --dry-run nor --repro-only.',
    );
  if (adapter !== undefined && !ADAPTERS.includes(adapter))
    throw usageError(`There is no adapter "${adapter}".`, `The adapters are ${ADAPTERS.join(', ')}.`);
  if (stopAfter !== undefined && stopAfter !== 'judge')
    throw usageError(`--stop-after is "${stopAfter}"; expected judge.`);
  if (stopAfter && adapter === 'builtin')
    throw usageError('--stop-after judge needs an adapter that has a judge.', 'Add --adapter, or use --repro-only.');
  if (dryRun && adapter && !MODELS.has(adapter))
    throw usageError(
      `--dry-run shows what would go to a model, and --adapter ${adapter} sends nothing.`,
      `Name ${[...MODELS.keys()].join(' or ')}.`,
    );
  if (adapter) requireIsolation(adapter, options);
}

/** On the host, a model's code would have all that a shell has. */
export function requireIsolation(adapter: string, { runner }: RunOptions): void {
  if (MODELS.has(adapter) && runner === 'host')
    throw usageError(
      `--adapter ${adapter} runs code that a model wrote, and --runner host has no isolation.`,
      'Use docker or the sandbox.',
    );
}
