// Texts that would make a careless regex go back and forth. Exit 1 if a reader's time grows faster than its input.
//   node bench/readers.mjs
import { AUTHORINGS } from '../dist/ecosystem/authorings.js';
import { readTraffic } from '../dist/pipeline/ticket/traffic/traffic.js';
import { Catalogue } from '../dist/pipeline/ticket/versions/catalogue.js';
import { restateVersions } from '../dist/pipeline/ticket/versions/sentences.js';
import { seconds } from './speed/timing.mjs';

const [SMALL, LARGE] = [10_000, 50_000];
/** Linear is 5 times, and quadratic 25. Shorter times are mostly noise. */
const MOST = { growth: 15, ignoredSeconds: 0.3 };

const traffic = (text) => readTraffic([{ file: 'f', text: `${text}\nHTTP/2` }], [], undefined);
function versions(text) {
  for (const authoring of AUTHORINGS) {
    const restate = restateVersions('f');
    const lines = text.split('\n').flatMap((line) => restate(line).map((text) => ({ text, file: 'f', line: 1 })));
    const found = new Catalogue(authoring, [{ file: 'f', text }], lines);
    for (const ask of ['versionOf', 'foreign', 'against']) found[ask]('shop');
  }
}
const CASES = [
  [traffic, ['    at f {\n', 'interactions:\n- ', '[{"scope":'], [' ', '{', '[', "'", '"\\', '\n', '    at f {\n']],
  [traffic, ['curl ', '> GET / HTTP/2\n>\nHTTP/2 200\n\n'], [' ', '> ', '{', "'", '0 ', '\n', ' \\\n', 'HTTP/2 200\n']],
  [
    versions,
    ['# yarn lockfile v1\n', 'lockfileVersion: 9\npackages:\n  ', 'version = 1\n', 'a==1\n'],
    [' ', 'a', 'a@', '"', '/a', '_', 'a@_', 'user-agent:', '\n', '1', 'works from a1 '],
  ],
];

let slowest = 0;
for (const [read, starts, pieces] of CASES) {
  for (const [start, piece] of starts.flatMap((each) => pieces.map((other) => [each, other]))) {
    const [small, large] = [SMALL, LARGE].map((count) => seconds(() => read(start + piece.repeat(count))));
    slowest = Math.max(slowest, large);
    if (large < MOST.ignoredSeconds || large / small < MOST.growth) continue;
    console.log(`${JSON.stringify([start, piece])}: ${small.toFixed(2)} s, then ${large.toFixed(2)} s`);
    process.exitCode = 1;
  }
}
console.log(`The slowest text took ${slowest.toFixed(2)} s.`);
