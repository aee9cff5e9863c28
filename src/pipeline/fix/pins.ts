import { isInfrastructure } from '../../core/errors.ts';
import { DEFAULT_SEARCH_TIMEOUT_MS } from '../../core/limits.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { codeSpan, excerpt } from '../../core/text.ts';
import type { Release } from '../../ecosystem/authoring.ts';
import { openRunner } from '../../runner/open.ts';
import type { Vendor } from '../reproduce/baseline/vendor.ts';
import type { ListedRun } from '../reproduce/lab.ts';
import type { Reproduction } from '../reproduce/reproduction.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { readInput } from '../ticket/files.ts';
import { roleOf } from '../ticket/roles.ts';
import { type Candidate, candidatesFor, type Suspect } from './order.ts';
import { type Patience, searchVersions } from './search.ts';
import { implicated } from './suspects.ts';
import { versionThatWorked } from './ticket-word.ts';
import { type Bench, type Outcome, tryPin } from './trial.ts';

const MOST_SUSPECTS = 4;
// Most failures are no package's fault. Both grow with a search timeout above the default.
const PATIENCE = { misses: 4, ms: 25_000 };

export interface PinSearch {
  suspects: Release[];
  /** In order. The last that passed is the pin. */
  tried: (ListedRun & Outcome & Candidate)[];
  /** Why it ended with versions still to try. */
  stopped?: string;
}

type Lead = Pick<Suspect, 'release' | 'worked'>;

/** Looks for a version of one package with which the reproduced failure is gone. `leftMs` is all that it may take. */
export async function searchPins(
  draft: Draft,
  reproduction: Reproduction,
  vendor: Vendor,
  leftMs: number,
  options: ExecutionOptions,
): Promise<PinSearch> {
  const locked = await draft.evidence.authoring.lockedPackages(draft.files);
  const leads = await findLeads(draft, reproduction, locked);
  const search: PinSearch = { suspects: leads.map(({ release }) => release), tried: [] };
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
  }
  return search;
}

async function explore(setting: Omit<Bench, 'runner'>, leads: Lead[], search: PinSearch): Promise<void> {
  const { draft, reproduction, options } = setting;
  const nature = draft.evidence.authoring.natureOf(draft.evidence.failure);
  // An older version may only lack the check that raised the error. It takes a known right result to tell.
  const mayGoBack = nature === 'crash' || reproduction.scenario.reference !== undefined;
  const reach = nature === 'load' ? 'older_majors' : mayGoBack ? 'same_major' : 'none';
  const { misses, isOver } = patienceFor(options, nature === 'load');
  // With no route at all, any version that gets as far would end the same way.
  const lacksServer = (): boolean =>
    reproduction.fixture.routes.length === 0 && search.tried.at(-1)?.result === 'unanswered';
  step(options, `Looking for a version of ${leads.map(({ release }) => release.name).join(' or ')} that passes`);
  const candidates = candidatesFor(await listVersions(setting, leads), reach);
  if (candidates.length === 0) return;
  const runner = await openRunner(options.runner ?? 'auto', options, draft.base.reference);
  const attempt = async (candidate: Candidate): Promise<boolean> => {
    const pin = `${candidate.name} ${candidate.version}`;
    const outcome = await tryPin({ ...setting, runner }, candidate);
    step(options, `With ${pin}, the code ${outcome.ending}`);
    const id = `R${reproduction.experiments.length + search.tried.length + 1}`;
    search.tried.push({ ...candidate, ...outcome, id, setting: `with ${codeSpan(pin)}` });
    return outcome.result === 'passed';
  };
  const patience = { misses, isOver: () => isOver() || lacksServer() };
  if (await searchVersions(candidates, attempt, patience).finally(() => runner.close()))
    search.stopped = lacksServer()
      ? 'No input holds a response to that request.'
      : 'A longer --search-timeout tries more.';
}

async function findLeads({ evidence }: Draft, { found }: Reproduction, locked: Release[]): Promise<Lead[]> {
  const tickets = evidence.files.filter((file) => roleOf(file) === 'ticket');
  const ticket = (await Promise.all(tickets.map((file) => readInput(file, undefined)))).join('\n\n');
  const direct = locked.filter(({ isDirect }) => isDirect);
  // A package that spoils a sound response is off the stack by the time that the code trips over it.
  const blamed = [...new Set([...implicated(evidence, locked), ...(found?.isSound ? direct : [])])];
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
  const pending = leads.map(async ({ release, worked }) => {
    const { newer, older } = await otherVersions(release, runtimeVersion, options);
    // A version that a dependent does not accept would be refused, or installed beside the one that fails.
    const ranges = locked.flatMap(({ needs }) => (Object.hasOwn(needs, release.name) && needs[release.name]) || []);
    const binding = release.isDirect ? [] : ranges.filter((range) => admits(range, release.version));
    const isAccepted = (version: string): boolean => binding.every((range) => admits(range, version));
    return { release, worked, newer: newer.filter(isAccepted), older: older.filter(isAccepted) };
  });
  await Promise.allSettled(pending);
  return Promise.all(pending);
}

function patienceFor({ searchTimeoutMs = 0 }: ExecutionOptions, failsToLoad: boolean): Patience {
  // A package that will not load nearly always has a version that will.
  const scale = Math.max(1, searchTimeoutMs / DEFAULT_SEARCH_TIMEOUT_MS) * (failsToLoad ? 1.5 : 1);
  const end = performance.now() + PATIENCE.ms * scale;
  return { misses: Math.round(PATIENCE.misses * scale), isOver: () => performance.now() > end };
}
