import { appendFileSync, writeFileSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseVersioned } from '../../bundle/format.ts';
import {
  isMeasurement,
  MEASUREMENT,
  type Measurement,
  measurementSchema,
  type Planned,
  plannedSchema,
  type TrialRecord,
  trialSchema,
} from '../../bundle/measurement.ts';
import { sha256 } from '../../bundle/tree.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { ContentError, usageError } from '../../core/errors.ts';
import { formatJson, parseJson, tryParseJson } from '../../core/json.ts';
import { MB } from '../../core/limits.ts';
import { decodeText, excerpt, gist, toLf } from '../../core/text.ts';
import type { Scrubber } from '../../scrub/scrubber.ts';
import { scrubWords } from '../../scrub/words.ts';
import { EXIT } from '../../signature/trace.ts';
import { isTarget, outcomeOf, type Sighting, type Trial } from '../../trials/trial.ts';

/** Characters of one stream, from its two ends. Once all that is kept passes `inAll`, only `later` are. */
const KEPT = { each: 64 * 1024, inAll: 256 * MB, later: 1024 };
const MOST_FAILURES = 20;

/** A measurement's folder as it stands. */
export interface Saved {
  folder: string;
  planned: Planned;
  records: TrialRecord[];
}

/** Writes each trial as it ends, so that even a killed run keeps what it had. */
export class Evidence implements Saved {
  readonly folder: string;
  readonly planned: Planned;
  readonly records: TrialRecord[] = [];
  readonly #files = new Map<string, string>();
  readonly #scrubber: Scrubber;
  #size = 0;

  private constructor(folder: string, planned: Planned, scrubber: Scrubber) {
    this.#scrubber = scrubber;
    this.folder = folder;
    this.planned = planned;
  }

  /** All that is written passes `scrubber`, but the question, which a later measurement asks again. */
  static async start(folder: string, given: Planned, scrubber: Scrubber): Promise<Evidence> {
    const planned = { ...given, command: given.command && scrubWords(given.command, (word) => scrubber.conceal(word)) };
    await mkdir(join(folder, MEASUREMENT.output), { recursive: true });
    // No pattern finds every secret.
    writeFileSync(join(folder, '.gitignore'), '*\n');
    writeFileSync(join(folder, MEASUREMENT.summary), formatJson(planned));
    writeFileSync(join(folder, MEASUREMENT.trials), '');
    return new Evidence(folder, planned, scrubber);
  }

  /** `target` is the failure in question so far. */
  add(number: number, trial: Trial, variables: Record<string, string>, target: string | undefined): void {
    const requests = (trial.requests ?? []).map(
      ({ method, url, status, fault }) =>
        `${method} ${url} -> ${status ?? 'no response'}${fault ? ` (${fault})` : ''}\n`,
    );
    const assignments = Object.entries(variables).map(([name, value]) => this.#scrubber.conceal(`${name}=${value}`));
    for (const text of [trial.stdout, trial.stderr, requests.join('')]) this.#scrubber.learn(text);
    const record: TrialRecord = {
      trial: number,
      outcome: outcomeOf(trial, target),
      exit: trial.exit,
      duration_ms: trial.durationMs,
      failures: trial.failures
        .filter(({ key }, at) => at < MOST_FAILURES || isTarget(key, target))
        .map((each) => ({ key: each.key, headline: headlineOf(each, this.#scrubber), eligible: each.eligible })),
      variables: Object.fromEntries(assignments.map((each) => each.split(/=(.*)/s, 2))),
      stdout: this.#keep(`${number}.stdout`, trial.stdout),
      stderr: this.#keep(`${number}.stderr`, trial.stderr),
      requests: this.#keep(`${number}.requests`, requests.join('')),
    };
    this.records.push(record);
    appendFileSync(join(this.folder, MEASUREMENT.trials), `${JSON.stringify(record)}\n`);
  }

  /** Which failure is in question may have changed since the first lines were written. */
  async finish(measurement: Measurement): Promise<void> {
    const outcome = (record: TrialRecord): string => outcomeOf(record, measurement.failure?.key);
    const lines = this.records.map((record) => `${JSON.stringify({ ...record, outcome: outcome(record) })}\n`);
    await writeAtomically(join(this.folder, MEASUREMENT.trials), lines.join(''), 0o644);
    await writeAtomically(join(this.folder, MEASUREMENT.summary), formatJson(measurement), 0o644);
  }

  #keep(name: string, whole: string): string | null {
    if (whole === '') return null;
    // Scrubbed before it is cut, since half of a secret is not recognised.
    const text = ends(this.#scrubber.conceal(whole), this.#size < KEPT.inAll ? KEPT.each : KEPT.later);
    const hash = sha256(text);
    const known = this.#files.get(hash);
    if (known) return known;
    const path = `${MEASUREMENT.output}/${name}.txt`;
    writeFileSync(join(this.folder, path), text);
    this.#files.set(hash, path);
    this.#size += text.length;
    return path;
  }
}

export async function readSaved(folder: string): Promise<Saved> {
  if (!isMeasurement(folder))
    throw usageError(`${folder} is not a measurement.`, 'Give the folder that `faultcase measure` wrote.');
  const [summary, trials] = [join(folder, MEASUREMENT.summary), join(folder, MEASUREMENT.trials)];
  try {
    const planned = parseVersioned(summary, await readFile(summary), plannedSchema);
    const lines = toLf(decodeText(await readFile(trials))).split('\n');
    // A kill may have cut the last line short.
    if (planned.status === 'interrupted' && !/\}\s*$/.test(lines.at(-1) ?? '')) lines.pop();
    const records = lines.flatMap((line, at) =>
      line.trim() ? [parseJson(`${trials}:${at + 1}`, line, trialSchema)] : [],
    );
    if (planned.status === 'complete' && records.length !== planned.runs)
      throw new ContentError(`${trials}: holds ${records.length} of the ${planned.runs} trials`);
    return { folder, planned, records };
  } catch (error) {
    throw error instanceof ContentError ? usageError(error.problems[0] ?? '', 'Measure again.') : error;
  }
}

/** Undefined where the run was killed before it could write one. */
export async function readSummary({ folder }: Saved): Promise<Measurement | undefined> {
  return tryParseJson(decodeText(await readFile(join(folder, MEASUREMENT.summary))), measurementSchema);
}

/** Empty where nothing was kept, or the file has gone. */
export async function readKept({ folder }: Saved, path: string | null): Promise<string> {
  return path ? readFile(join(folder, path), 'utf8').catch(() => '') : '';
}

function headlineOf({ failure }: Sighting, scrubber: Scrubber): string {
  const { exception_type: type, code } = failure;
  const message = scrubber.conceal(failure.message);
  // The exit code may be all that tells two of these apart.
  if (type === EXIT && code) return `${type}: ${gist(message)} (${code})`;
  return /^faultcase\.(?:Stopped|NotStarted)$/.test(type) ? excerpt(message, 300) : `${type}: ${gist(message)}`;
}

function ends(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length / 2)}\n[faultcase left out ${text.length - length} characters]\n${text.slice(-length / 2)}`;
}
