// What the recorder costs a program, in time and in memory.   node bench/recorder.mjs [PYTHON]
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const PAIRS = 7;
const python = process.argv[2] ?? 'python3';
const template = (path) => fileURLToPath(new URL(`../templates/${path}`, import.meta.url));

// Each prints the seconds that its requests took, and the megabytes that it then holds.
const PROGRAMS = {
  'fetch.mjs': {
    plain: [process.execPath, '--expose-gc'],
    recorder: ['--require', template('node/recorder/faultcase-record.cjs')],
    code: `const [url, count] = process.argv.slice(2);
const start = performance.now();
for (let n = 0; n < count; n++) for await (const _ of (await fetch(url)).body);
const seconds = (performance.now() - start) / 1000;
gc();
await new Promise((resolve) => setTimeout(resolve, 100));
gc();
const { heapUsed, external } = process.memoryUsage();
console.log(seconds, (heapUsed + external) / 1e6);`,
  },
  'pool.py': {
    plain: [python],
    recorder: [template('python/recorder/faultcase_record.py')],
    code: `import resource, sys, time, urllib3
pool, start = urllib3.PoolManager(), time.perf_counter()
for _ in range(int(sys.argv[2])):
    for _ in pool.request("GET", sys.argv[1], preload_content=False).stream():
        pass
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)`,
  },
};

const megabyte = Buffer.alloc(1024 * 1024, 'x');
const server = createServer(({ url }, response) => {
  if (url === '/large') Readable.from(Array(1024).fill(megabyte)).pipe(response);
  else response.setHeader('content-type', 'application/json').end('{"id":7,"total":40}');
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const cwd = mkdtempSync(join(tmpdir(), 'faultcase-bench-'));

async function pair(name, path, count, isRecorderFirst) {
  const { plain, recorder } = PROGRAMS[name];
  const measure = async (more) => {
    const args = [...plain.slice(1), ...more, name, `http://127.0.0.1:${server.address().port}${path}`, `${count}`];
    return (await execa(plain[0], args, { cwd })).stdout.split(' ').map(Number);
  };
  const first = await measure(isRecorderFirst ? recorder : []);
  const second = await measure(isRecorderFirst ? [] : recorder);
  const [recorded, bare] = isRecorderFirst ? [first, second] : [second, first];
  return { ratio: recorded[0] / bare[0], megabytes: recorded[1] - bare[1] };
}

for (const [name, { code }] of Object.entries(PROGRAMS)) {
  writeFileSync(join(cwd, name), code);
  const ratios = [];
  for (let n = 0; n < PAIRS; n++) ratios.push((await pair(name, '/', 10_000, n % 2)).ratio);
  const percents = ratios.sort((a, b) => a - b).map((ratio) => (100 * ratio - 100).toFixed(1));
  console.log(`${name}: 10,000 requests take ${percents[PAIRS >> 1]}% longer (${percents.join(', ')})`);
  console.log(`  it holds ${(await pair(name, '/', 100_000)).megabytes.toFixed(1)} MB more after 100,000 requests`);
  console.log(`  and ${(await pair(name, '/large', 1)).megabytes.toFixed(1)} MB more after a 1 GB download`);
}
server.close();
rmSync(cwd, { recursive: true });
