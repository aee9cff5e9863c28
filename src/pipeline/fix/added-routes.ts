import { posix } from 'node:path';
import { certifiedHosts } from '../../bundle/certificates.ts';
import { isTransient } from '../../bundle/faults/catalogue.ts';
import { type Fixture, fixtureSchema, type Route } from '../../bundle/fixture.ts';
import { readVersioned } from '../../bundle/format.ts';
import type { Manifest } from '../../bundle/manifest.ts';
import type { JournalEntry } from '../../bundle/run-report.ts';
import { mergeTrees, readText, type Tree, treeOf } from '../../bundle/tree.ts';
import { formatJson } from '../../core/json.ts';
import { DEFAULT_SEARCH_TIMEOUT_MS } from '../../core/limits.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';
import type { Prepared } from '../../runner/runner.ts';
import { limitsFor, runScenario, type ScenarioRun } from '../../trials/scenario-runs.ts';
import { Baseline, type Subject } from '../reproduce/baseline/baseline.ts';
import { endpointOfRoute } from '../reproduce/baseline/endpoints.ts';
import { probeFiles } from '../reproduce/baseline/probe.ts';
import type { Vendor } from '../reproduce/baseline/vendor.ts';
import { Hosts } from '../reproduce/hosts.ts';

/** Faults that are about the address, so that a right fix may use another. */
const OF_ADDRESS = /^(http_[34]\d\d|http_500|unexpected_response|refused|dns_not_found|\w+_certificate|redirect_\w+)$/;

export interface Patched {
  /** `repro/` with the fix in it, and its build. */
  repro: Tree;
  prepared: Prepared;
  manifest: Manifest;
  authoring: Authoring;
}

export interface Gain {
  /** Those that are new or changed. */
  routes: Route[];
  fixture: Fixture;
  /** The fixture and `tls/`, to lay over `repro/`. */
  files: Tree;
}

/**
 * Works out healthy answers for what only patched code asks for or reads. Undefined where that does not make it pass,
 * or where it walks away from a fault that any address could meet: any address would do then.
 */
export async function gainRoutes(
  patched: Patched,
  vendor: Vendor,
  options: ExecutionOptions,
): Promise<Gain | undefined> {
  const { repro, manifest, authoring } = patched;
  const fixture = await readVersioned(repro, 'fixture.json', fixtureSchema);
  const hosts = new Hosts((await certifiedHosts(repro, 'tls/')) ?? []);
  const filesFor = async (changed: Fixture): Promise<Tree> =>
    mergeTrees(treeOf({ 'fixture.json': formatJson(changed) }), await hosts.certificatesFor(changed));
  // With a control, the unpatched code has shown that an answer will do as it is.
  const open = fixture.routes.filter((route) => !manifest.control && endpointOfRoute(route));
  const kept = [...fixture.routes.filter((route) => !open.includes(route)), ...vendor.routes];
  const sources = [...repro.keys()].filter(
    (path) => path.startsWith('app/') && authoring.extensions.includes(posix.extname(path)),
  );
  const outlines = await Promise.all(
    sources.map(async (path) => authoring.calling.outline(await readText(repro, path))),
  );
  const baseline = new Baseline(
    outlines,
    vendor,
    open.flatMap((route) => endpointOfRoute(route) ?? []),
  );
  const subject = subjectOf(patched, hosts, (routes) => filesFor({ ...fixture, routes }), options);
  const { exit, report } = (await baseline.learn(subject, kept)).trial.run;

  const requests = report?.requests ?? [];
  const isKnown = (route: Route): boolean =>
    fixture.routes.some(
      ({ match, script }) => JSON.stringify([match, script]) === JSON.stringify([route.match, route.script]),
    );
  const all = [...kept, ...baseline.routes].map((route) => (isKnown(route) ? route : forTheFix(route)));
  const routes = all.filter((route) => !isKnown(route));
  const isVouchedFor = ({ route, method, url }: JournalEntry): boolean =>
    (route ?? 0) < kept.length + open.length || vendor.responsesFor(method, new URL(url)).length > 0;
  const dodges = hasFaultOfServer(fixture) && !requests.some(({ fault }) => fault) && !requests.every(isVouchedFor);
  if (exit !== 0 || routes.length === 0 || dodges) return undefined;
  const { control } = fixture;
  const gained = {
    ...fixture,
    routes: all,
    ...(control && { control: { ...control, routes: [...control.routes, ...routes] } }),
  };
  return { routes, fixture: gained, files: await filesFor(gained) };
}

function subjectOf(
  { repro, prepared, manifest, authoring }: Patched,
  hosts: Hosts,
  filesFor: (routes: Route[]) => Promise<Tree>,
  options: ExecutionOptions,
): Subject {
  const deadline = Date.now() + (options.searchTimeoutMs ?? DEFAULT_SEARCH_TIMEOUT_MS);
  return {
    hasTime: () => Date.now() < deadline,
    async run(routes, probe) {
      const overlay = mergeTrees(await filesFor(routes), probe ? await probeFiles(authoring, repro, probe) : new Map());
      const repeat = (count: number): Promise<ScenarioRun[]> =>
        runScenario(prepared, { count, limits: limitsFor(manifest, options), overlay }, options);
      return { id: '', run: (await repeat(1))[0] as ScenarioRun, repeat };
    },
    learnHosts: (report) => hosts.learn(report),
    isTheFailure: () => false,
    isHopeless: ({ report }) => Boolean(report?.requests.at(-1)?.fault),
  };
}

function forTheFix(route: Route): Route {
  const { source } = route;
  return source.kind === 'inferred'
    ? { ...route, source: { ...source, why: `${source.why}; only the patched code needs it` } }
    : route;
}

function hasFaultOfServer({ routes, connections = [] }: Fixture): boolean {
  const isOfServer = (fault: string | undefined, lasts: boolean): boolean =>
    fault !== undefined && !(lasts && OF_ADDRESS.test(fault) && (!isTransient(fault) || !fault.startsWith('http_4')));
  return (
    routes.some(({ script, repeat }) => script.some(({ fault }) => isOfServer(fault, repeat === true))) ||
    connections.some(({ fault, times }) => isOfServer(fault, times === undefined))
  );
}
