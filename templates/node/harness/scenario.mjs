// Runs a scenario. This process is the mock and the judge; the code under test runs in a child process.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { judge } from './judge.mjs';
import { startMock } from './mock.mjs';
import { runProgram } from './program.mjs';

const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
const DEFAULT_DEADLINE_SECONDS = 170;
const REQUESTS_IN_FULL = 200;
const BODY_REPORTED = 8192;
const OUTPUT_REPORTED = 2 * 1024 * 1024;

/**
 * Exits 0 when the scenario passes, 1 when it fails and 2 when the harness itself broke.
 *
 *   entry      the file to run
 *   args, env  its arguments and variables
 *   stdin      what is typed to it
 *   expect     what a fixed program does: { prints, sends, writes }
 *   reference  the same, where it may also log errors on the way
 *   control    the same, against the fixture's control routes
 *   throws     the error with which it must end, or false for none
 *   absent     texts that it must no longer print
 *   mustRun    [module, function] pairs that must still execute
 *   tolerate   logged errors that are not this failure
 *   plainErrors  a line of the form `Type: message`, with no stack, is a logged error
 *   clock      the program's time: { start, skew, frozen }
 *   seed       makes Math.random repeat itself
 *   stallSeconds  with no progress for this long, the program has hung
 *   heartbeats  a line that holds one of these texts is no progress
 *   check      your own assertions, given { stdout, stderr, requests, files }; it throws to fail
 */
export async function scenario(spec) {
  // Without a listener, this signal would let the code under test open a debugger in its judge.
  process.on('SIGUSR1', () => {});
  process.on('uncaughtException', broke);
  process.on('unhandledRejection', broke);
  // A check that never settles empties the event loop, and that must not look like a pass.
  process.exitCode = 2;
  const passed = await play(spec, process.env.FAULTCASE_SCENARIO === 'control').catch(broke);
  process.stdout.write('', () => process.stderr.write('', () => process.exit(passed ? 0 : 1)));
}

async function play(spec, isControl) {
  const fixture = JSON.parse(readFileSync(join(ROOT, 'fixture.json'), 'utf8').replace(/^\ufeff/, ''));
  if (isControl && !(fixture.control && spec.control)) throw new Error('this scenario has no control');
  const expected = isControl ? { reference: spec.control } : spec;
  const server = isControl ? fixture.control : fixture;
  const { deliveries = [] } = server;
  // The verifier adds this file when it runs the program against another server.
  const settings = join(ROOT, 'variation.json');
  const variation = existsSync(settings) ? JSON.parse(readFileSync(settings, 'utf8')) : undefined;
  const mock = await startMock(server, join(ROOT, 'tls'), variation?.most_tries);
  const deadlineSeconds = Number(process.env.FAULTCASE_DEADLINE_SECONDS) || DEFAULT_DEADLINE_SECONDS;
  const run = await runProgram(spec, { root: ROOT, mock, deliveries, deadlineSeconds, variation });
  const { oracle, failure, unmet, ran, logged, stated } = await judge({ ...expected, deliveries }, run, mock.journal);

  const { FAULTCASE_OBSERVED, FAULTCASE_REPORT } = process.env;
  const requests = mock.journal.map(({ headers, body, ...request }, index) =>
    index < REQUESTS_IN_FULL && body.length <= BODY_REPORTED ? { ...request, headers, body } : request,
  );
  const { files, executed, exitedAt = null, skipped } = run;
  const stdout = run.stdout.slice(0, OUTPUT_REPORTED);
  const ended = run.stopped ? 'stopped' : run.thrown.length > 0 || run.code !== 0 ? 'failed' : 'cleanly';
  const seen = { requests, stdout, files, logged, ran, executed, exited_at: exitedAt, ended, skipped };
  if (run.stopped) seen.timer_due_in = run.timerDueIn;
  const report = { oracle, ...seen, unmet, ...stated };
  if (deliveries.length > 0) report.deliveries = deliveries.map((_, index) => run.answers[index]?.status ?? null);
  publish(FAULTCASE_OBSERVED, failure);
  publish(FAULTCASE_REPORT, { ...report, runtime_version: process.versions.node });
  printSummary(mock.journal, failure, unmet, oracle);
  return !failure;
}

/** Whatever the program may have put at the path goes first. */
function publish(path, value) {
  if (!path) return;
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // A file that is mounted there can still be written.
  }
  if (value) writeFileSync(path, JSON.stringify(value));
}

function printSummary(journal, failure, unmet, oracle) {
  const say = (line) => console.error(`[faultcase] ${line}`);
  for (const { method, url, status, fault, source, nearest_route } of journal) {
    if (source === 'unscripted') say(`${method} ${url} -> no route (nearest: ${nearest_route ?? 'none'})`);
    else say(`${method} ${url} -> ${status ?? 'no response'} (${fault ? `fault ${fault}, ` : ''}${source})`);
  }
  if (!failure) return say(`PASS (oracle: ${oracle})`);
  if (failure.exception_type === 'faultcase.CheckFailed') unmet.slice(1).forEach(say);
  say(`FAIL ${failure.exception_type}: ${failure.message.split(/[\r\n]/)[0]}`);
}

function broke(error) {
  console.error(`[faultcase] the harness broke: ${error?.stack ?? error}`);
  process.exit(2);
}
