import { isDeepStrictEqual } from 'node:util';
import { quotes } from '../../../bundle/faults/fields.ts';
import type { Route } from '../../../bundle/fixture.ts';
import type { JournalEntry, RunReport } from '../../../bundle/run-report.ts';
import type { Failure } from '../../../signature/failure.ts';
import { HANG } from '../../../signature/trace.ts';
import { isServer } from '../webhooks/sender.ts';
import type { Trial } from '../lab.ts';
import { readsFromResults } from './chains.ts';
import { type Endpoint, endpointFor, type Format, nextFormat, routeOf } from './endpoints.ts';
import { headersRead } from './headers.ts';
import { MOST_BODIES, markedRoutes, type ProbedRead, readsIn } from './probe.ts';
import { type Literals, literalsIn } from './samples.ts';
import { graft, type Read } from './shape.ts';
import type { Subject } from './subject.ts';
import { readsInComplaint } from './validation.ts';
import type { Vendor } from './vendor.ts';

const MOST_ROUNDS = 12;
const MOST_PROMOTED = 4;
// Names under which a client finds what it hands on to the program.
const ENVELOPE = /^(data|results?|items|records|value|payload|response)$/;

/** A healthy server for the requests that no input answers, worked out by running the code against it. */
export class World {
  readonly vendor: Vendor;
  #code: string;
  #literals: Literals;
  #endpoints: Endpoint[] = [];
  #promoted: ProbedRead[] = [];
  #parsed = new Set<Endpoint>();
  #formerFormats = new Map<Endpoint, Format>();

  constructor(code: string, vendor: Vendor) {
    this.vendor = vendor;
    this.#code = code;
    this.#literals = literalsIn(this.#code);
  }

  get routes(): Route[] {
    return [...this.vendor.routes, ...this.#endpoints.map(routeOf)];
  }

  /**
   * Adds to the server until the code passes against `stated` and it, or nothing more can be learned. Resolves to
   * the last run. Where the code asked for nothing new, that is the probed one, and `isProbed` says so.
   */
  async learn(subject: Subject, stated: Route[]): Promise<Trial & { isProbed?: boolean }> {
    this.#formerFormats.clear();
    const last = await this.#refine(subject, stated);
    // A format that did not help is a worse guess than the one before it.
    for (const [endpoint, format] of last.run.exit === 0 ? [] : this.#formerFormats) endpoint.format = format;
    return last;
  }

  async #refine(subject: Subject, stated: Route[]): Promise<Trial & { isProbed?: boolean }> {
    const given = [...stated, ...this.vendor.routes];
    for (let round = 1; ; round++) {
      const before = JSON.stringify(this.#endpoints);
      const probed = await this.#probe(subject, given);
      const { report } = probed.run;
      const mayGoOn = round < MOST_ROUNDS && subject.hasTime();
      if (report && subject.learnHosts(report) && mayGoOn) continue;
      const reads = report ? this.#absorb(report, given.length) : [];
      if (this.#endpoints.length === 0) return { ...probed, isProbed: true };
      const hasGrown = JSON.stringify(this.#endpoints) !== before;
      const last = await subject.run([...stated, ...this.routes]);
      const { exit, failure, report: real } = last.run;
      const isUnanswered = real?.requests.some(({ source }) => source === 'unscripted');
      const isTheFailure = subject.isTheFailure(last.run) && !isAboutShape(failure);
      if ((exit === 0 && !isUnanswered) || !mayGoOn || isTheFailure || failure?.exception_type === HANG) return last;
      const latest = this.#endpoints[(real?.requests.at(-1)?.route ?? -1) - given.length];
      // A run that stopped at its first body has not shown the later ones, and one more round may.
      if (hasGrown && (isUnanswered || probed.run.exit !== 0) && !readsInComplaint(failure).length && round <= 3)
        continue;
      if (!(latest && this.#repair(latest, failure, reads)) && !hasGrown) return last;
    }
  }

  #probe(subject: Subject, given: Route[]): Promise<Trial> {
    const local = isServer(this.#code)
      ? []
      : (this.#code.match(/(?<=https?:\/\/)(localhost|127\.0\.0\.1)(:\d{1,5})?/g) ?? []);
    const routes = [...given, ...markedRoutes(this.#endpoints, [...new Set(local)], headersRead(this.#code))];
    return subject.run(routes, { literals: this.#literals, promoted: this.#promoted });
  }

  /** Takes in the requests and the reads of a probed run. The reads that it returns name their endpoints. */
  #absorb(report: RunReport, offset: number): ProbedRead[] {
    const anyRequest = offset + this.#endpoints.length;
    const named = new Map<number | null, string>();
    for (const request of report.requests.filter(({ route }) => route === anyRequest)) {
      named.set(request.reply, `e${this.#endpoints.indexOf(this.#endpointOf(request))}`);
    }
    const reads = readsIn(report).map((read) => ({ ...read, body: named.get(read.body as number) ?? read.body }));
    for (const [i, endpoint] of this.#endpoints.entries()) {
      const own = reads.filter(({ body }) => body === `e${i}`);
      if (own.length > 0) this.#parsed.add(endpoint);
      if (own.length > 0 && endpoint.format === 'text') endpoint.format = 'json';
      this.#grow(
        endpoint,
        own.filter(({ withheld, path, type }) => !withheld && (path.length > 0 || type)),
      );
    }
    if (report.requests.length > MOST_BODIES) {
      const repeated = report.requests.slice(-MOST_BODIES / 10).filter(({ route }) => (route ?? -1) >= offset);
      for (const request of repeated)
        this.#endpointOf(request).isPaged ||= /[?&]\w*(page|offset|skip|after|start|since)/i.test(request.url);
    }
    return reads;
  }

  #endpointOf(request: JournalEntry): Endpoint {
    const endpoint = endpointFor(request, headersRead(this.#code));
    const known = this.#endpoints.find(({ match }) => isDeepStrictEqual(match, endpoint.match));
    if (known) return known;
    const [described] = this.vendor.responsesFor(request.method, new URL(request.url));
    this.#endpoints.push({ ...endpoint, ...(described && described.response.status < 300 && { described }) });
    return this.#endpoints.at(-1) as Endpoint;
  }

  #grow(endpoint: Endpoint, reads: Read[]): boolean {
    const before = JSON.stringify(endpoint.body);
    if (reads.length > 0 && !endpoint.described) endpoint.body = graft(endpoint.body, reads, this.#literals);
    return JSON.stringify(endpoint.body) !== before;
  }

  /** Makes the likeliest change to the response after which the code failed. False where there is none left. */
  #repair(endpoint: Endpoint, failure: Failure | undefined, reads: ProbedRead[]): boolean {
    if (endpoint.described) return false;
    if (this.#grow(endpoint, readsInComplaint(failure))) return true;
    // A field that holds JSON as text is parsed out of the probe's sight.
    const parsed = readsFromResults(this.#code).filter(({ type }) => type === 'json');
    if (/JSON/.test(`${failure?.exception_type} ${failure?.message}`) && this.#grow(endpoint, parsed)) return true;
    const isShape = isAboutShape(failure);
    const withheld = reads.filter(({ body, withheld }) => withheld && body === `e${this.#endpoints.indexOf(endpoint)}`);
    const promote = (read: ProbedRead | undefined): boolean =>
      read !== undefined && isShape && this.#promoted.length < MOST_PROMOTED && this.#promoted.push(read) > 0;
    const nameOf = ({ path }: ProbedRead): string => String(path.at(-1));
    if (
      promote(withheld.findLast((read) => quotes(failure?.message ?? '', nameOf(read)) || ENVELOPE.test(nameOf(read))))
    )
      return true;
    const isCopied = isShape && failure?.frames.at(-1)?.[0].startsWith('app/');
    if (isCopied && !Array.isArray(endpoint.body) && this.#grow(endpoint, readsFromResults(this.#code))) return true;
    if (promote(withheld.at(-1))) return true;
    const format = nextFormat(endpoint, this.#parsed.has(endpoint));
    if (format && !this.#formerFormats.has(endpoint)) this.#formerFormats.set(endpoint, endpoint.format);
    endpoint.format = format ?? endpoint.format;
    return format !== undefined;
  }
}

/** Whether a failure is what a body with the wrong fields would cause. */
function isAboutShape(failure: Failure | undefined): boolean {
  return (
    /Type|Key|Attribute|Index|Syntax|Zod|Validation|JSON|Pars/.test(failure?.exception_type ?? '') ||
    /is not iterable|of (undefined|null)\b/.test(failure?.message ?? '')
  );
}
