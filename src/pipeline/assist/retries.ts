import { isTransient } from '../../bundle/faults/catalogue.ts';
import { fixtureSchema, type Route, type Server } from '../../bundle/fixture.ts';
import { FORMAT_VERSION, readVersioned } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import type { JournalEntry } from '../../bundle/run-report.ts';
import { mergeTrees, type Tree, treeOf } from '../../bundle/tree.ts';
import { formatJson } from '../../core/json.ts';
import { limitsFor, runScenario, type ScenarioRun } from '../../trials/scenario-runs.ts';
import type { Desk } from './desk.ts';
import { accountOf } from './run-account.ts';
import { SentBack } from './stage.ts';

const MOST_TRIES = 50;
/** A retry that backs off is not waited for. */
const PATIENCE_MS = 6000;

/**
 * A script ends its fault after so many requests, so code passes it by asking for ever, or by always asking twice.
 * Servers that the author has not seen tell those from a retry. `patched` is `unpatched` with its patch applied.
 */
export async function requireSoundRetries(desk: Desk, unpatched: Tree, patched: Tree): Promise<void> {
  if (!patched.has(PATHS.fixture)) return;
  const { control, ...server } = await readVersioned(patched, PATHS.fixture, fixtureSchema);
  if (!server.routes.some((route) => lastPassingFault(route) >= 0)) return;

  const lasting = await runAgainst(desk, patched, { ...server, routes: server.routes.map(neverCured) }, PATIENCE_MS);
  const endless = [...tally(lasting, ({ fault }) => fault !== null).values()].find(({ times }) => times > MOST_TRIES);
  if (endless)
    throw new SentBack(
      accountOf(desk, 'A run in which the fault never ends', lasting),
      `A retry needs a bound. Where the fault never ends, ${endless.name} is sent more than ${MOST_TRIES} times.`,
    );

  const healthy = withoutFaults(server);
  const after = await runAgainst(desk, patched, healthy);
  const repeated = [...tally(after, ({ route }) => route !== null)].filter(([, { times }]) => times > 1);
  if (repeated.length === 0) return;
  const before = tally(await runAgainst(desk, unpatched, healthy), ({ route }) => route !== null);
  const needless = repeated.find(([key, { times }]) => times > (before.get(key)?.times ?? times));
  if (needless)
    throw new SentBack(
      accountOf(desk, 'A run with the faults taken out', after),
      `Ask again only after a fault. With none, ${needless[1].name} is sent more often than the customer's code sends it.`,
    );
}

/** A route that has only faults is left to a later one. */
function withoutFaults({ routes, deliveries }: Server): Server {
  const healthy = routes.map((route) => ({ ...route, script: route.script.filter(({ fault }) => !fault) }));
  return { routes: healthy.filter(({ script }) => script.length > 0), deliveries };
}

function lastPassingFault({ script }: Route): number {
  return script.findLastIndex(({ fault }) => fault && isTransient(fault));
}

function neverCured(route: Route): Route {
  const last = lastPassingFault(route);
  return last < 0 ? route : { ...route, script: route.script.slice(0, last + 1), repeat: true };
}

/** How often the very same request got the very same reply. */
function tally(
  { report }: ScenarioRun,
  counts: (request: JournalEntry) => boolean,
): Map<string, { name: string; times: number }> {
  const found = new Map<string, { name: string; times: number }>();
  // Of a request without its headers, too little was kept to compare it.
  for (const { method, url, headers, body, route, reply } of report?.requests.filter(counts) ?? []) {
    if (!headers) continue;
    const key = JSON.stringify([method, url, headers.range, body, route, reply]);
    found.set(key, { name: `${method} ${url}`, times: (found.get(key)?.times ?? 0) + 1 });
  }
  return found;
}

async function runAgainst(desk: Desk, bundle: Tree, server: Server, mostMs = Infinity): Promise<ScenarioRun> {
  const { manifest, options } = desk;
  const fixture = treeOf({ [PATHS.fixture]: formatJson({ format_version: FORMAT_VERSION, ...server }) });
  const prepared = await desk.prepare(mergeTrees(bundle, fixture));
  const limits = limitsFor(manifest, options);
  limits.timeoutMs = Math.min(limits.timeoutMs, mostMs);
  return (await runScenario(prepared, { count: 1, limits, keepOutput: true }, options))[0] as ScenarioRun;
}
