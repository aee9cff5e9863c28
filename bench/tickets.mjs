// How long `faultcase run` takes on a ticket with warm caches. See docs/figures.md.
import { join } from 'node:path';
import { withScratch } from '../dist/core/scratch.js';
import { readCases } from './evaluation/cases.mjs';
import { decided } from './evaluation/faultcase.mjs';

const TARGET_SECONDS = { median: 15, refusal: 60 };
const [root = 'fixtures/reports', ...flags] = process.argv.slice(2);

/** To a proven reproduction, or to a refusal. The search for a pin is the registry's time as much as ours. */
function time(input) {
  return withScratch(async (scratch) => {
    const start = performance.now();
    const { outcome } = await decided('run', input, '-o', join(scratch, 'bundle'), '--repro-only', ...flags);
    return { outcome, seconds: (performance.now() - start) / 1000 };
  });
}

const rows = [];
for (const { name, input } of readCases(root)) {
  await time(input);
  rows.push(await time(input));
  console.log(`${name.padEnd(45)} ${rows.at(-1).outcome.padEnd(8)} ${rows.at(-1).seconds.toFixed(1).padStart(6)} s`);
}
const sorted = rows.map(({ seconds }) => seconds).sort((a, b) => a - b);
const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
const refusal = Math.max(0, ...rows.filter(({ outcome }) => outcome === 'refusal').map(({ seconds }) => seconds));
console.log(`Median ${median.toFixed(1)} s (target ${TARGET_SECONDS.median}).`);
console.log(`Slowest refusal ${refusal.toFixed(1)} s (target ${TARGET_SECONDS.refusal}).`);
process.exitCode = median <= TARGET_SECONDS.median && refusal <= TARGET_SECONDS.refusal ? 0 : 1;
