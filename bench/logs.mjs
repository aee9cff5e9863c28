// Times `faultcase signature` on generated logs: node bench/logs.mjs [megabytes] [kind...]
import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const MB = 1024 ** 2;
const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const sample = (name) => readFileSync(inProject(`fixtures/logs/${name}.log`), 'utf8');
const CRASH = sample('node-cause-chain');
const LOGGED = sample('python-logging-exception');
const PATHS = ['/api/products', '/api/search?q=TypeError', '/static/ErrorBoundary.js', '/api/orders?status=error'];
const USAGE = 'process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

const requests = (count) =>
  Array.from(
    { length: count },
    (_, i) => `${new Date(1.8e12 + i * 137).toISOString()} INFO GET ${PATHS[i % 4]} 200 ${i % 190}ms\n`,
  ).join('');
const docker = (text) =>
  text.replace(
    /.*\n/g,
    (log) => `${JSON.stringify({ log, stream: 'stdout', time: '2026-12-25T08:53:19.023182868Z' })}\n`,
  );
const oneLine = (text) => text.replaceAll('\n', '\\n');

/** What repeats, and what ends the log. */
const KINDS = {
  noise: () => [requests(15_000), CRASH],
  'docker-json': () => [docker(requests(8000)), docker(CRASH)],
  'one-line': () => [oneLine(requests(15_000)), oneLine(CRASH)],
  'trace-every-5000': () => [requests(5000) + LOGGED, CRASH],
  'trace-every-100': () => [(requests(100) + LOGGED).repeat(100), CRASH],
};

const [size = '1024', ...named] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'faultcase-bench-'));
try {
  console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`);
  console.table((named.length > 0 ? named : Object.keys(KINDS)).map(measure));
} finally {
  rmSync(folder, { recursive: true });
}

function measure(kind) {
  const path = join(folder, 'big.log');
  const [body, end] = KINDS[kind]();
  const file = openSync(path, 'w');
  let bytes = 0;
  while (bytes < Number(size) * MB) bytes += writeSync(file, body);
  writeSync(file, end);
  closeSync(file);
  const args = [
    '--import',
    `data:text/javascript,${USAGE}`,
    inProject('bin/faultcase.js'),
    'signature',
    path,
    '--json',
  ];
  const started = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  const seconds = (performance.now() - started) / 1000;
  if (JSON.parse(stdout).exception_type !== 'StartupError')
    throw new Error(`${kind}: the crash was not found: ${stdout}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1));
  const round = (value) => Number(value.toFixed(1));
  return {
    kind,
    seconds: round(seconds),
    'CPU seconds': round((userCPUTime + systemCPUTime) / 1e6),
    'MB/s': Math.round(bytes / MB / seconds),
    'peak MB': Math.round(maxRSS / 1024),
    load: round(loadavg()[0]),
  };
}
