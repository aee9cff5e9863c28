// Runs the code under test in a child process, from a scratch copy that it may write to.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseStack } from './failure.mjs';
import { supervise } from './supervise.mjs';
import { Watchdog } from './watchdog.mjs';
import { createWorkspace } from './workspace.mjs';

const ERRORS_KEPT = 100;
const DRAIN_MS = 1000;
const TYPING_MS = 600;
const UNSETTLED_AWAIT = 13;

/** Resolves, once the program has ended or been stopped, to all that was seen of it. */
export async function runProgram(spec, { root, mock, deliveries, deadlineSeconds, variation }) {
  const { entry, args = [], env = {}, stdin, seed, heartbeats } = spec;
  const stallSeconds = variation?.stall_seconds ?? spec.stallSeconds;
  const clock = variation ? { ...spec.clock, skew: (spec.clock?.skew ?? 0) + variation.skew } : spec.clock;
  const { ports, hosts, gated } = mock;
  const getsDeliveries = deliveries.length > 0;
  const workspace = createWorkspace(root);
  const preload = (name) => join(root, 'harness', name);
  const command = ['--require', preload('recorder.cjs'), ...loaderFor(entry), join(workspace.root, entry), ...args];
  const child = spawn(process.execPath, ['--trace-sigint', '--use-openssl-ca', ...command], {
    cwd: workspace.app,
    stdio: [stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', 'pipe'],
    env: {
      PATH: process.env.PATH,
      HOME: workspace.home,
      TMPDIR: workspace.home,
      TZ: 'UTC',
      ...env,
      // Only the mock can be reached, so the public authorities are not worth loading.
      SSL_CERT_FILE: join(root, 'tls', 'ca.pem'),
      SSL_CERT_DIR: workspace.home,
      NODE_EXTRA_CA_CERTS: join(root, 'tls', 'ca.pem'),
      NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(preload('redirect.cjs'))}`,
      FAULTCASE_MOCK: JSON.stringify({ ports, hosts, gated, clock: clock && resolveClock(clock), seed }),
      FAULTCASE_RECORD: JSON.stringify({
        appFolder: workspace.appPrefix,
        watchesTimers: getsDeliveries || stallSeconds !== undefined,
        getsDeliveries,
        skipsPauses: variation !== undefined,
      }),
    },
  });
  if (stdin !== undefined) type(child, stdin);
  const ignoresTimers = variation?.stall_seconds !== undefined;
  const watchdog = new Watchdog(child.pid, mock.traffic, { deadlineSeconds, stallSeconds, heartbeats, ignoresTimers });
  // `judged` is the output, less what was printed about a delivery that ought to be rejected.
  const judged = { stdout: '', stderr: '' };
  const run = { workspace, stdout: '', stderr: '', judged, thrown: [], logged: [], answers: [], skipped: [] };
  for (const name of ['stdout', 'stderr']) {
    child[name].pipe(process[name], { end: false });
    child[name].setEncoding('utf8').on('data', (text) => {
      watchdog.sawOutput(name, text);
      for (const output of isRejecting(run) ? [run] : [run, judged]) output[name] += text;
    });
  }
  const mark = randomBytes(16).toString('hex');
  child.stdio[3].write(mark);
  createInterface({ input: child.stdio[3].on('error', () => {}) })
    .on('line', (line) => line.startsWith(mark) && note(run, watchdog, line.slice(mark.length)))
    .on('error', () => {});

  const closed = once(child, 'close').catch(() => {});
  await supervise(child, run, { mock, watchdog, deliveries });
  // A process that it left behind may hold the pipes open for ever.
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  if (run.code === UNSETTLED_AWAIT && run.choseCode === false) run.stopped = watchdog.hang();

  run.timerDueIn = watchdog.timerDueIn;
  run.files = workspace.writtenFiles();
  run.executed = executedRanges(run);
  workspace.remove();
  return run;
}

/** A line at a time, as a person types, since `readline` drops the lines that come before it asks. */
async function type({ stdin, stdout }, text) {
  stdin.on('error', () => {});
  for (const line of text.split(/(?<=\n)/)) {
    await Promise.race([once(stdout, 'data'), sleep(TYPING_MS, undefined, { ref: false })]);
    await sleep(TYPING_MS / 2, undefined, { ref: false });
    stdin.write(line);
  }
  stdin.end();
}

/** Worked out once, so that every process that the program starts has the same time. */
function resolveClock({ start, skew = 0, frozen }) {
  const now = Date.now();
  // A time with no zone is in UTC.
  const time = (start ? Date.parse(start.replace(/T[\d:.]+$/, '$&Z')) : now) + Math.round(skew * 1000);
  if (Number.isNaN(time)) throw new Error(`the clock cannot start at ${start}`);
  return frozen ? { frozenAt: time } : { offset: time - now };
}

function isRejecting({ delivering }) {
  return delivering?.expect === 'rejected';
}

function loaderFor(entry) {
  if (!/\.([cm]?ts|[jt]sx)$/.test(entry)) return [];
  const [major, minor] = process.versions.node.split('.').map(Number);
  const hasImportHooks = major > 20 || (major === 20 && minor >= 6) || (major === 18 && minor >= 19);
  return [hasImportHooks ? '--import' : '--loader', 'tsx'];
}

/** The recorder shares a process with the program, so nothing here may trust an event's shape. */
function note(run, watchdog, line) {
  try {
    const { thrown, logged, finished, choseCode, exitStack, pulse, listening, skipped } = JSON.parse(line);
    if (pulse) watchdog.sawPulse(pulse);
    if (skipped) run.skipped.push([Number(skipped[0]), Number(skipped[1])]);
    if (listening) run.listening = run.listening ?? listening;
    if (thrown && run.thrown.length < ERRORS_KEPT) run.thrown.push(thrown);
    if (logged && !isRejecting(run) && run.logged.push(logged) > ERRORS_KEPT) run.logged.shift();
    if (
      finished &&
      Object.values(finished).every(({ called, lines }) => Array.isArray(called) && Array.isArray(lines))
    ) {
      run.coverage = finished;
      run.choseCode = choseCode;
    }
    if (exitStack) {
      // The innermost frame of the app; a bare `setTimeout(process.exit)` has none.
      const frames = parseStack(exitStack).filter(({ path }) => /^\//.test(path) && !path.includes('/harness/'));
      const own = frames.find(({ path }) => path.startsWith(run.workspace.appPrefix));
      if (own) run.exitedAt = { file: run.workspace.relative(own.path), line: own.line };
      else if (frames.length === 0) run.exitedAt = { file: '', line: 0 };
    }
  } catch {
    // Not one of the recorder's events.
  }
}

function executedRanges({ coverage = {}, workspace }) {
  const executed = {};
  for (const [path, { lines }] of Object.entries(coverage)) {
    if (!path.startsWith(workspace.appPrefix)) continue;
    const ranges = [];
    for (const line of [...new Set(lines.filter(Number.isInteger))].sort((a, b) => a - b)) {
      const last = ranges[ranges.length - 1];
      if (last?.[1] === line - 1) last[1] = line;
      else ranges.push([line, line]);
    }
    executed[workspace.relative(path)] = ranges;
  }
  return executed;
}
