// Runs the code under test in a child process, from a scratch copy that it may write to.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseStack } from './failure.mjs';
import { createWorkspace } from './workspace.mjs';

const OUTPUT_KEPT = 2 * 1024 * 1024;
const ERRORS_KEPT = 100;
const DRAIN_MS = 1000;

/** Resolves, once the program has ended or been stopped, to all that was seen of it. */
export async function runProgram({ root, entry, args = [], env = {}, mock, deadlineSeconds }) {
  const workspace = createWorkspace(root);
  const preload = (name) => join(root, 'harness', name);
  const command = ['--require', preload('recorder.cjs'), ...loaderFor(entry), join(workspace.root, entry), ...args];
  const child = spawn(process.execPath, command, {
    cwd: workspace.app,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    env: {
      PATH: process.env.PATH,
      HOME: workspace.home,
      TMPDIR: workspace.home,
      TZ: 'UTC',
      ...env,
      NODE_EXTRA_CA_CERTS: join(root, 'tls', 'ca.pem'),
      NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(preload('redirect.cjs'))}`,
      FAULTCASE_MOCK: JSON.stringify({ ports: mock.ports, hosts: mock.hosts, gated: mock.gated }),
      FAULTCASE_RECORD: workspace.appPrefix,
    },
  });
  const run = { workspace, stdout: '', stderr: '', thrown: [], logged: [], exitedAt: null };
  for (const name of ['stdout', 'stderr']) {
    child[name].pipe(process[name], { end: false });
    child[name].setEncoding('utf8').on('data', (text) => {
      // The end of stderr holds the failure; the start of stdout holds what the reference compares.
      if (name === 'stderr') run.stderr = run.stderr.slice(-OUTPUT_KEPT) + text;
      else if (run.stdout.length < OUTPUT_KEPT) run.stdout += text;
    });
  }
  const mark = randomBytes(16).toString('hex');
  child.stdio[3].write(mark);
  createInterface({ input: child.stdio[3].on('error', () => {}) })
    .on('line', (line) => line.startsWith(mark) && note(run, line.slice(mark.length)))
    .on('error', () => {});

  const stop = (type, message) => {
    run.stopped = run.stopped ?? { type, message };
    child.kill('SIGKILL');
  };
  const watchdog = setTimeout(
    stop,
    deadlineSeconds * 1000,
    'faultcase.Hang',
    `still running after ${deadlineSeconds} s`,
  );
  mock.gaveUp.then((reason) => stop('faultcase.CheckFailed', reason));
  const closed = once(child, 'close').catch(() => {});
  [run.code, run.signal] = await once(child, 'exit');
  clearTimeout(watchdog);
  // A process that it left behind may hold the pipes open for ever.
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);

  run.files = workspace.writtenFiles();
  run.executed = executedRanges(run);
  workspace.remove();
  return run;
}

function loaderFor(entry) {
  if (!/\.([cm]?ts|[jt]sx)$/.test(entry)) return [];
  const [major, minor] = process.versions.node.split('.').map(Number);
  const hasImportHooks = major > 20 || (major === 20 && minor >= 6) || (major === 18 && minor >= 19);
  return [hasImportHooks ? '--import' : '--loader', 'tsx'];
}

/** The recorder shares a process with the program, so nothing here may trust an event's shape. */
function note(run, line) {
  try {
    const { thrown, logged, finished, exitStack } = JSON.parse(line);
    if (thrown && run.thrown.length < ERRORS_KEPT) run.thrown.push(thrown);
    if (logged && run.logged.push(logged) > ERRORS_KEPT) run.logged.shift();
    if (
      finished &&
      Object.values(finished).every(({ called, lines }) => Array.isArray(called) && Array.isArray(lines))
    ) {
      run.coverage = finished;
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
