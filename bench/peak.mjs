import { spawnSync } from 'node:child_process';
import { loadavg } from 'node:os';
import { fileURLToPath } from 'node:url';

// Linux starts a child's maxRSS at its parent's size, and writing an input makes this process large.
const USAGE = 'import fs from "node:fs";process.on("exit",()=>fs.writeSync(2,fs.readFileSync("/proc/self/status")))';
const PROGRAM = fileURLToPath(new URL('../bin/faultcase.js', import.meta.url));

/** The time and the peak memory of `faultcase run` with these arguments, which must end in `result`. */
export function measureRun(args, result) {
  const started = performance.now();
  const command = ['--import', `data:text/javascript,${USAGE}`, PROGRAM, 'run', ...args, '--json'];
  const { stdout, stderr } = spawnSync(process.execPath, command, { encoding: 'utf8', maxBuffer: 64 * 1024 ** 2 });
  const seconds = Math.round((performance.now() - started) / 1000);
  if (JSON.parse(stdout).result !== result) throw new Error(`${args[0]} is not ${result}: ${stdout.slice(0, 2000)}`);
  const [, peak] = /^VmHWM:\s+(\d+)/m.exec(stderr);
  return { seconds, 'peak MB': Math.round(peak / 1024), load: Number(loadavg()[0].toFixed(1)) };
}
