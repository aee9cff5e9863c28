// What the recorder costs a program, in time and in memory.   node bench/recorder.mjs [PYTHON]
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const PAIRS = 5;
const python = process.argv[2] ?? 'python3';
const template = (path) => fileURLToPath(new URL(`../templates/${path}`, import.meta.url));

// For each line `URL COUNT`, they print the seconds that the requests took. For an empty one, the megabytes held.
const PROGRAMS = {
  'fetch.mjs': {
    plain: [process.execPath, '--expose-gc'],
    recorder: ['--require', template('node/recorder/faultcase-record.cjs')],
    code: `import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
for await (const line of createInterface(process.stdin)) {
  const [[url, count], start] = [line.split(' '), performance.now()];
  for (let n = 0; n < count; n++) for await (const _ of (await fetch(url)).body);
  if (!line) await setTimeout(100, gc()).then(() => gc());
  const { heapUsed, external } = process.memoryUsage();
  console.log(line ? (performance.now() - start) / 1000 : (heapUsed + external) / 1e6);
}`,
  },
  'pool.py': {
    plain: [python, '-u'],
    recorder: [template('python/recorder/faultcase_record.py')],
    code: `import resource, sys, time, urllib3
pool = urllib3.PoolManager()
for line in sys.stdin:
    (url, count), start = line.split() or ("", 0), time.perf_counter()
    for _ in range(int(count)):
        for _ in pool.request("GET", url, preload_content=False).stream():
            pass
    print(time.perf_counter() - start if url else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)`,
  },
};

const megabyte = Buffer.alloc(1024 * 1024, 'x');
const server = createServer(({ url }, response) => {
  if (url === '/large') Readable.from(Array(1024).fill(megabyte)).pipe(response);
  else response.setHeader('content-type', 'application/json').end('{"id":7,"total":40}');
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const cwd = mkdtempSync(join(tmpdir(), 'faultcase-bench-'));

/** How the program differs under the recorder. The two take turns, so that the machine's moods hit both alike. */
async function compare(name, path, turns, count) {
  const { plain, recorder } = PROGRAMS[name];
  const sides = [[], recorder].map((more) => {
    const child = execa(plain[0], [...plain.slice(1), ...more, name], { cwd });
    const lines = child[Symbol.asyncIterator]();
    const ask = async (line) => {
      child.stdin.write(`${line}\n`);
      return Number((await lines.next()).value);
    };
    return { child, ask, seconds: 0 };
  });
  for (let turn = 0; turn < turns; turn++)
    for (const side of turn % 2 ? sides : sides.toReversed())
      side.seconds += await side.ask(`http://127.0.0.1:${server.address().port}${path} ${count}`);
  const [bare, recorded] = sides;
  const megabytes = (await recorded.ask('')) - (await bare.ask(''));
  for (const { child } of sides) child.stdin.end();
  return { percent: (100 * recorded.seconds) / bare.seconds - 100, megabytes: megabytes.toFixed(1) };
}

for (const [name, { code }] of Object.entries(PROGRAMS)) {
  writeFileSync(join(cwd, name), code);
  const percents = [];
  for (let n = 0; n < PAIRS; n++) percents.push((await compare(name, '/', 200, 50)).percent);
  const sorted = percents.sort((a, b) => a - b).map((each) => each.toFixed(1));
  console.log(`${name}: 10,000 requests take ${sorted[PAIRS >> 1]}% longer (${sorted.join(', ')})`);
  console.log(`  it holds ${(await compare(name, '/', 1, 100_000)).megabytes} MB more after 100,000 requests`);
  console.log(`  and ${(await compare(name, '/large', 1, 1)).megabytes} MB more after a 1 GB download`);
}
server.close();
rmSync(cwd, { recursive: true });
