import type { Server } from '../../../bundle/fixture.ts';
import type { JournalEntry, RunReport } from '../../../bundle/run-report.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import { codeSpan } from '../../../core/text.ts';
import type { ScenarioRun } from '../../../trials/scenario-runs.ts';
import type { Lab } from '../lab.ts';
import { causesAgree, type Match, tryToMatch } from '../match.ts';
import type { Clues } from './clues.ts';
import { withoutWrapping } from './errors.ts';
import type { Guess } from './guesses.ts';
import { describe, place, type Times } from './place.ts';
import { isSameRequest, type Position } from './positions.ts';

const ALWAYS = /\b(always|consistently|(every|each) (single )?(time|call|request|run))\b/i;
// A timeout or a backoff that the error itself speaks of is worth waiting for.
const PATIENCE_MS = 45_000;

export interface Candidate extends Guess {
  position: Position;
}

/** A candidate with which the code failed as the customer's did. */
export interface Hit extends Candidate {
  match: Match;
  server: Server;
  times: Times;
}

/** Tries candidates against one healthy server, and learns on the way which faults the client retries. */
export class Tester {
  #lab: Lab;
  #scenario: Scenario;
  #healthy: Server;
  #clues: Clues;
  #retried = new Set<string>();

  constructor(lab: Lab, scenario: Scenario, healthy: Server, clues: Clues) {
    this.#lab = lab;
    this.#scenario = scenario;
    this.#healthy = healthy;
    this.#clues = clues;
  }

  applies({ fault, position }: Candidate): boolean {
    return place(this.#healthy, fault, position, 1) !== undefined;
  }

  /** Once, and for as long as the client asks where once was not enough. */
  async test(candidate: Candidate, signal?: AbortSignal, mayEcho = true): Promise<Hit | undefined> {
    const { fault, echo, position } = candidate;
    const kind = fault.family === 'answer' ? fault.name : fault.family;
    const stays = this.#stays(candidate) || this.#retried.has(kind);
    let { hit, run } = await this.#run(candidate, stays ? 'always' : 1, signal);
    if (!hit && !stays && attemptsIn(run?.report).length > 1) {
      this.#retried.add(kind);
      ({ hit, run } = await this.#run(candidate, 'always', signal));
    }
    const text =
      !hit && mayEcho && echo && withoutWrapping(echo.text, run?.failure?.message ?? '', this.#clues.message);
    return text ? this.test({ ...echo.with(text), position }, signal, false) : hit;
  }

  /** The same hit with a server that recovers as soon as the failure allows, so that a right fix can pass. */
  async recovering(hit: Hit): Promise<Hit> {
    if (hit.times !== 'always' || this.#stays(hit)) return hit;
    const faulted = (requests: JournalEntry[]): number => requests.filter(({ fault }) => fault).length;
    const { report } = hit.match;
    // Requests that are made side by side share the faults between them.
    for (const times of new Set([faulted(attemptsIn(report)), faulted(report.requests)])) {
      const recovered = (await this.#run(hit, times)).hit;
      if (recovered) return recovered;
    }
    return hit;
  }

  #stays({ fault, position }: Candidate): boolean {
    // Credentials that worked for an earlier request have expired, and new ones will work.
    if (fault.name === 'http_401') return position.index === 0;
    return fault.lasting === true || (fault.family === 'slow' && 'usable' in fault && ALWAYS.test(this.#clues.prose));
  }

  async #run(candidate: Candidate, times: Times, signal?: AbortSignal): Promise<{ hit?: Hit; run?: ScenarioRun }> {
    const { position, waitMs = 0, weight } = candidate;
    const fault = { ...candidate.fault, lasting: this.#stays(candidate) };
    const server = place(this.#healthy, fault, position, times);
    if (!server) return {};
    const settings = { isSearch: true, extraMs: 3 * waitMs + (weight >= 4 ? PATIENCE_MS : 0), signal };
    const { trial, match } = await tryToMatch(
      this.#lab,
      `when ${codeSpan(describe(fault, position, times))}`,
      this.#scenario,
      server,
      settings,
    );
    const { run } = trial;
    const isCaused = match?.report.requests.some((request) => request.fault);
    const agrees = run.failure && causesAgree(this.#lab.draft, run.failure);
    return { run, hit: match && isCaused && agrees ? { ...candidate, match, server, times } : undefined };
  }
}

/** The first request that met a fault, and each time that it was made again. */
function attemptsIn(report: RunReport | undefined): JournalEntry[] {
  const requests = report?.requests ?? [];
  const first = requests.find(({ fault }) => fault);
  // A failed connection shows no request, so any later one may be its retry.
  return first
    ? requests.slice(requests.indexOf(first)).filter((each) => first.method === 'CONNECT' || isSameRequest(each, first))
    : [];
}
