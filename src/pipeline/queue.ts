import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { classify, codeOf, type ErrorKind, usageError } from '../core/errors.ts';
import { step } from '../core/options.ts';
import { excerpt, stem } from '../core/text.ts';
import { ModelUnusable } from './assist/models/model.ts';
import { readLogFailure } from './log-failure.ts';
import { runPipeline } from './run.ts';
import { type RunOptions, type RunResult, requireCoherent } from './run-options.ts';
import { isSkipped } from './ticket/files.ts';

export interface QueuedTicket {
  name: string;
  /** Absent where nothing was decided. */
  result?: RunResult;
  error?: { kind: ErrorKind; message: string; hint?: string };
  /** The adapter failed an earlier ticket as it would this one. */
  notStarted?: boolean;
  bug?: { fingerprint: string; headline: string };
}

/** Runs every folder and file in `folder` as a ticket of its own, into `OUT/NAME`. One that goes wrong stops no other, unless the adapter is at fault. */
export async function runQueue(folder: string, options: RunOptions): Promise<QueuedTicket[]> {
  if (options.patch !== undefined || options.pick !== undefined)
    throw usageError('--patch and --pick are for one ticket, so they cannot go with --each.');
  if (options.dryRun) throw usageError('--dry-run is for one ticket, so it cannot go with --each.');
  requireCoherent(options);
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
    throw ['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '') ? usageError(`--each ${folder} is not a folder.`) : error;
  });
  const queued = entries
    .filter(({ name }) => !isSkipped(name) && resolve(folder, name) !== resolve(options.out))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  if (queued.length === 0) throw usageError(`--each ${folder} holds no tickets.`);
  const shortNames = queued.map((entry) => (entry.isDirectory() ? entry.name : stem(entry.name)));
  const tickets: QueuedTicket[] = [];
  let unusable: ModelUnusable | undefined;
  for (const [i, { name }] of queued.entries()) {
    if (unusable) {
      const hint = 'Mend the adapter, and give the same command with --resume.';
      tickets.push({
        name,
        notStarted: true,
        error: { kind: 'usage', message: `Not started: ${unusable.message}`, hint },
      });
      continue;
    }
    step(options, `Ticket ${i + 1} of ${queued.length}: ${name}`);
    const short = shortNames[i] as string;
    const out = join(
      options.out,
      shortNames.filter((each) => each.toLowerCase() === short.toLowerCase()).length > 1 ? name : short,
    );
    const input = join(folder, name);
    // Also of a ticket that is refused: it may be about a bug that another reproduces.
    const bug = await bugIn(input, options);
    try {
      tickets.push({ name, bug, result: await runOne(input, { ...options, out }) });
    } catch (thrown) {
      options.signal?.throwIfAborted();
      const { kind, message, hint } = classify(thrown);
      tickets.push({ name, bug, error: { kind, message, hint } });
      if (thrown instanceof ModelUnusable) unusable = thrown;
    }
  }
  return tickets;
}

async function bugIn(input: string, options: RunOptions): Promise<QueuedTicket['bug']> {
  const found = await readLogFailure(input, { ...options, onProgress: undefined }).catch(() => undefined);
  const headline = found && excerpt(`${found.failure.exception_type}: ${found.failure.message}`, 100);
  return headline ? { fingerprint: found.fingerprint, headline } : undefined;
}

async function runOne(input: string, options: RunOptions): Promise<RunResult> {
  // A queue that is resumed has tickets that were never started.
  const isStarted = (await readdir(options.out).catch(() => [])).length > 0;
  return runPipeline([input], { ...options, resume: options.resume && isStarted });
}
