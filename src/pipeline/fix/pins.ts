import { isInfrastructure } from '../../core/errors.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { codeSpan, excerpt } from '../../core/text.ts';
import type { Release } from '../../ecosystem/authoring.ts';
import { openRunner } from '../../runner/open.ts';
import type { Vendor } from '../reproduce/baseline/vendor.ts';
import type { ListedRun } from '../reproduce/lab.ts';
import { runIdAfter } from '../reproduce/lab.ts';
import type { Reproduction } from '../reproduce/reproduction.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { readInput } from '../ticket/files.ts';
import { roleOf } from '../ticket/roles.ts';
import type { Candidate, Suspect } from './order.ts';
import { type Effect, searchVersions } from './search.ts';
import { isServersOwn } from './server-fault.ts';
import { implicated } from './suspects.ts';
import { versionThatWorked } from './ticket-word.ts';
import { type Bench, type Outcome, tryPin } from './trial.ts';

const MOST_SUSPECTS = 4;

export interface PinSearch {
  suspects: Release[];
  /** In order. The last that passed is the pin. */
  tried: (ListedRun & Outcome & Candidate)[];
  /** Why it ended with versions still to try. */
  stopped?: string;
  /** A clock or the registry ended it, so what passed by then depends on luck, and is no pin. */
  isInterrupted?: boolean;
  /** The package only reported a fault of the server's, so no version was tried for that. */
  isServersOwn?: boolean;
}

type Lead = Pick<Suspect, 'release' | 'worked'>;

/** Looks for a version of one package with which the reproduced failure is gone. `leftMs` only stops a runaway. */
export async function searchPins(
  draft: Draft,
  reproduction: Reproduction,
  vendor: Vendor,
  leftMs: number,
  options: ExecutionOptions,
): Promise<PinSearch> {
  const locked = await draft.evidence.authoring.lockedPackages(draft.files);
  const blamesServer = isServersOwn(reproduction.report, draft.evidence.authoring.natureOf(draft.evidence.failure));
  const leads = (await findLeads(draft, reproduction, locked)).filter(({ worked }) => worked || !blamesServer);
  const search: PinSearch = { suspects: leads.map(({ release }) => release), tried: [], isServersOwn: blamesServer };
  if (leads.length === 0) return search;
  const deadline = leftMs >= 1 ? AbortSignal.timeout(Math.floor(leftMs)) : AbortSignal.abort();
  const bounded = { ...options, signal: AbortSignal.any([deadline, ...(options.signal ? [options.signal] : [])]) };
  const stated = draft.evidence.runtime?.version ?? '';
  const runtimeVersion = stated.split('.').length === 3 ? stated : reproduction.runtimeVersion;
  try {
    deadline.throwIfAborted();
    await explore({ draft, reproduction, vendor, locked, runtimeVersion, options: bounded }, leads, search);
  } catch (error) {
    options.signal?.throwIfAborted();
    // The reproduction stands, whatever became of the search.
    if (deadline.aborted) search.stopped = 'The --search-timeout was reached.';
    else if (isInfrastructure(error)) search.stopped = excerpt(error.message.replace(/\b\w+:\/\/\S+/g, '...'));
    else throw error;
    search.isInterrupted = true;
  }
  return search;
}

async function explore(setting: Omit<Bench, 'runner'>, leads: Lead[], search: PinSearch): Promise<void> {
  const { draft, reproduction, options } = setting;
  const nature = draft.evidence.authoring.natureOf(draft.evidence.failure);
  // An older version may only lack the check that raised the error. It takes a known right result to tell.
  const mayGoBack = nature === 'crash' || reproduction.fixture.control !== undefined;
  const reach = nature === 'load' ? 'older_majors' : mayGoBack ? 'same_major' : 'none';
  const hasPassed = (): boolean => search.tried.some(({ result }) => result === 'passed');
  // With no route at all, any version that gets as far would end the same way.
  const lacksServer = (): boolean =>
    reproduction.fixture.routes.length === 0 && !hasPassed() && search.tried.at(-1)?.result === 'unanswered';
  step(options, `Looking for a version of ${leads.map(({ release }) => release.name).join(' or ')} that passes`);
  const suspects = await listVersions(setting, leads);
  const runner = await openRunner(options.runner ?? 'auto', options, draft.base.reference);
  const attempt = async (candidate: Candidate): Promise<Effect> => {
    if (lacksServer()) return 'other';
    const pin = `${candidate.name} ${candidate.version}`;
    const outcome = await tryPin({ ...setting, runner }, candidate);
    step(options, `With ${pin}, the code ${outcome.ending}`);
    const id = runIdAfter([...reproduction.experiments, ...search.tried]);
    search.tried.push({ ...candidate, ...outcome, id, setting: `with ${codeSpan(pin)}` });
    return outcome.result === 'passed' || outcome.result === 'unchanged' ? outcome.result : 'other';
  };
  // An error that a package raises on purpose is far more often the caller's mistake than its own.
  const plan = { suspects, reach, looksBetween: nature !== 'raised' } as const;
  const gaveUp = await searchVersions(plan, attempt).finally(() => runner.close());
  if (lacksServer()) search.stopped = 'No input holds a response to that request.';
  else if (gaveUp) search.stopped = `It ends once ${search.tried.length} versions have not passed.`;
}

async function findLeads({ evidence }: Draft, { found }: Reproduction, locked: Release[]): Promise<Lead[]> {
  const tickets = evidence.files.filter((file) => roleOf(file) === 'ticket');
  const ticket = (await Promise.all(tickets.map((file) => readInput(file, undefined)))).join('\n\n');
  const direct = locked.filter(({ isDirect }) => isDirect);
  // A package that spoils a sound response is off the stack by the time that the code trips over it.
  // Nor is one that lacks a member which the code asks of it.
  const lacksMember = /is not a (function|constructor)|^module .* has no attribute/.test(evidence.failure.message);
  const offStack = found?.isSound ? direct : lacksMember ? direct.filter(({ name }) => evidence.versionOf(name)) : [];
  const blamed = [...new Set([...implicated(evidence, locked), ...offStack])];
  const likeliest = blamed[0] ?? (direct.length === 1 ? direct[0] : undefined);
  // The registry's package of that name may be a stranger's.
  const isElsewhere = ({ name }: Release): boolean =>
    (evidence.builds ?? []).some((build) => build.name === name && build.archive) ||
    ['local', 'git', 'url'].includes(evidence.versions?.foreign(name)?.origin ?? '');
  return [...new Set([...blamed, ...direct])]
    .map((release) => ({ release, worked: versionThatWorked(ticket, release, release === likeliest) }))
    .filter(({ release, worked }) => (worked || blamed.includes(release)) && !isElsewhere(release))
    .slice(0, MOST_SUSPECTS);
}

async function listVersions(
  { draft, locked, runtimeVersion, options }: Omit<Bench, 'runner'>,
  leads: Lead[],
): Promise<Suspect[]> {
  const { otherVersions, admits } = draft.evidence.authoring;
  const imported = draft.app.files.flatMap(({ program }) => program.packages);
  const pending = leads.map(async ({ release, worked }) => {
    const { newer, older } = await otherVersions(release, runtimeVersion, options);
    // A version that a dependent does not accept would be refused, or installed beside the one that fails.
    const ranges = locked.flatMap(({ needs }) => (Object.hasOwn(needs, release.name) && needs[release.name]) || []);
    const binding = imported.includes(release.name) ? [] : ranges.filter((range) => admits(range, release.version));
    const isAccepted = (version: string): boolean => binding.every((range) => admits(range, version));
    return { release, worked, newer: newer.filter(isAccepted), older: older.filter(isAccepted) };
  });
  await Promise.allSettled(pending);
  return Promise.all(pending);
}
