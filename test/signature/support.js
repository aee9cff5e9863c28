import { readdirSync, readFileSync } from 'node:fs';
import { decodeText } from '../../src/core/text.ts';
import { BlockCutter } from '../../src/signature/blocks.ts';
import { rankFailures } from '../../src/signature/choose.ts';
import { LogReader } from '../../src/signature/log-reader.ts';
import { Tally } from '../../src/signature/tally.ts';
import { fixture, readJson } from '../support/files.js';

/** The logs in fixtures/logs, each with its model-labelled truth. */
export const SAMPLES = readdirSync(fixture('logs'))
  .filter((file) => file.endsWith('.log'))
  .map((file) => ({
    name: file.slice(0, -4),
    path: fixture('logs', file),
    text: decodeText(readFileSync(fixture('logs', file))),
    truth: readJson(fixture('logs', file.replace(/log$/, 'json'))),
  }));

export const sample = (name) => SAMPLES.find((each) => each.name === name).text;

/** The failures in a text, which may come in chunks, the likeliest first. */
export function failuresIn(text, prose = '') {
  const tally = new Tally();
  const reader = new LogReader((sighting) => tally.add(sighting, 'log'));
  const cutter = new BlockCutter();
  for (const chunk of [text].flat()) for (const block of cutter.push(chunk)) reader.push(block);
  for (const block of cutter.end()) reader.push(block);
  reader.end();
  return rankFailures(tally.candidates, { files: ['log'], tickets: [], prose });
}

export const traceIn = (text) => failuresIn(text)[0]?.trace;
export const fingerprintIn = (text) => failuresIn(text)[0].fingerprint;
export const namesIn = (trace) => trace.frames.map(({ name }) => name);

export const noise = (count) =>
  Array.from(
    { length: count },
    (_, i) => `2026-11-03T14:00:00.897Z INFO GET /static/ErrorBoundary.js 200 ${i}ms\n`,
  ).join('');
