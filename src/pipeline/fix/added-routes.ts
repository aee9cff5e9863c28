import { certifiedHosts } from '../../bundle/certificates.ts';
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
import { Hosts } from '../reproduce/hosts.ts';
import { probeFiles } from '../reproduce/baseline/probe.ts';
import type { Subject } from './subject.ts';
import type { Vendor } from '../reproduce/baseline/vendor.ts';
import { World } from '../reproduce/baseline/baseline.ts';

export interface Patched {
  /** `repro/` with the fix in it, and its build. */
  repro: Tree;
  prepared: Prepared;
  manifest: Manifest;
  authoring: Authoring;
}

export interface Gain {
  routes: Route[];
  fixture: Fixture;
  /** The fixture and `tls/`, to lay over `repro/`. */
  files: Tree;
}

/**
 * Adds healthy routes for what only patched code asks for. Undefined where that does not make it pass, or where it
 * leaves the request that failed for an address that nothing vouches for: any address would do then.
 */
export async function gainRoutes(
  patched: Patched,
  vendor: Vendor,
  options: ExecutionOptions,
): Promise<Gain | undefined> {
  const { repro, prepared, manifest, authoring } = patched;
  const fixture = await readVersioned(repro, 'fixture.json', fixtureSchema);
  const hosts = new Hosts((await certifiedHosts(repro, 'tls/')) ?? []);
  const deadline = Date.now() + (options.searchTimeoutMs ?? DEFAULT_SEARCH_TIMEOUT_MS);
  const filesFor = async (changed: Fixture): Promise<Tree> =>
    mergeTrees(treeOf({ 'fixture.json': formatJson(changed) }), await hosts.certificatesFor(fixture));
  const subject: Subject = {
    hasTime: () => Date.now() < deadline,
    async run(routes, probe) {
      const overlay = mergeTrees(
        await filesFor({ ...fixture, routes }),
        probe ? await probeFiles(authoring, repro, probe) : new Map(),
      );
      const repeat = (count: number): Promise<ScenarioRun[]> =>
        runScenario(prepared, { count, limits: limitsFor(manifest, options), overlay }, options);
      return { id: '', run: (await repeat(1))[0] as ScenarioRun, repeat };
    },
    // Code that failed before its first request has shown no host. Otherwise a new one may be a slip of the patch's.
    learnHosts: (report) => fixture.routes.length === 0 && hosts.learn(report),
    isTheFailure: () => false,
  };
  const sources = [...repro.keys()].filter(
    (path) => path.startsWith('app/') && authoring.extensions.some((end) => path.endsWith(end)),
  );
  const world = new World((await Promise.all(sources.map((path) => readText(repro, path)))).join('\n'), vendor);
  const { exit, report } = (await world.learn(subject, fixture.routes)).run;
  const requests = report?.requests ?? [];
  const isGained = ({ route }: JournalEntry): boolean => (route ?? -1) >= fixture.routes.length;
  const isVouchedFor = ({ route, method, url }: JournalEntry): boolean =>
    (route ?? 0) < fixture.routes.length + vendor.routes.length || vendor.responsesFor(method, new URL(url)).length > 0;
  const hasFault = fixture.routes.some(({ script }) => script.some(({ fault }) => fault));
  const dodges = hasFault && !requests.some(({ fault }) => fault) && !requests.filter(isGained).every(isVouchedFor);
  if (exit !== 0 || !requests.some(isGained) || dodges) return undefined;

  const routes = world.routes.map((route): Route => {
    const why = route.source.kind === 'inferred' ? route.source.why : '';
    return { ...route, source: { kind: 'inferred', why: `${why}; only the patched code asks for it` } };
  });
  const { control } = fixture;
  const gained = {
    ...fixture,
    routes: [...fixture.routes, ...routes],
    ...(control && { control: { ...control, routes: [...control.routes, ...routes] } }),
  };
  return { routes, fixture: gained, files: await filesFor(gained) };
}
