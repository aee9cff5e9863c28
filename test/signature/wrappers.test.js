import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { failuresIn, noise, SAMPLES, sample } from './support.js';
import { BY_LINE, WRAPPERS } from './wrap.js';

const PLAIN = SAMPLES.filter(({ truth }) => truth.wrapper === 'none');
const ONE_EACH = [
  'node-cause-chain',
  'python-chained-from',
  'java-suppressed',
  'go-nil-deref',
  'ruby-nomethod',
  'php-next-chain',
  'rust-full-backtrace',
];

function reading(text) {
  const [{ language, trace, fingerprint } = {}] = failuresIn(text);
  return { language: language?.id, type: trace?.type, frames: trace?.frames.map(({ name }) => name), fingerprint };
}

describe('a wrapper changes nothing that is read', () => {
  test.each(Object.entries(WRAPPERS))('%s', (_, wrap) => {
    for (const { name, text } of PLAIN) expect.soft(reading(wrap(text)), name).toEqual(reading(text));
  });
});

describe('wrappers nest', () => {
  const OUTER = ['docker json', 'cri', 'compose', 'syslog', 'github actions', 'mail', 'markdown', 'crlf'];
  const INNER = [
    'timestamps and levels',
    'colour',
    'pino',
    'winston',
    'escaped newlines',
    'interleaved services',
    'docker json',
  ];
  test.each(OUTER)('inside %s', (outer) => {
    for (const inner of INNER) {
      for (const name of ONE_EACH) {
        const text = sample(name);
        expect.soft(reading(WRAPPERS[outer](WRAPPERS[inner](text))), `${name} in ${inner}`).toEqual(reading(text));
      }
    }
  });
});

test.each(Object.entries(BY_LINE))('line numbers survive %s', (_, wrap) => {
  for (const name of ONE_EACH) {
    const [{ trace }] = failuresIn(sample(name));
    expect(failuresIn(wrap(`one\ntwo\n${sample(name)}`))[0].trace.line, name).toBe(trace.line + 2);
  }
});

test('every sample is found deep in a long log, at its line', () => {
  const failing = SAMPLES.filter(({ truth }) => !truth.no_failure);
  const gap = noise(500);
  const head = noise(16_000);
  const found = failuresIn([head, ...failing.flatMap(({ text }) => [text.replace(/\n?$/, '\n'), gap])]);
  for (const { name, text } of failing)
    expect
      .soft(
        found.map(({ fingerprint }) => fingerprint),
        name,
      )
      .toContain(reading(text).fingerprint);
  expect(failuresIn([head, gap, sample('go-nil-deref'), gap])[0].trace.line).toBe(16_502);
});

test('a batch of records on one huge line is read', () => {
  const text = WRAPPERS['cloudwatch export on one line'](noise(9000) + sample('python-plain') + noise(9000));
  expect(reading(text)).toEqual(reading(sample('python-plain')));
});

test('two processes that crash at once are read apart', () => {
  const [a, b] = ['node-cjs-typeerror', 'python-plain'].map((name) => sample(name).split('\n'));
  const mixed = a.flatMap((line, i) => [`web-1  | ${line}`, `job-1  | ${b[i] ?? ''}`]).join('\n');
  expect(
    failuresIn(mixed)
      .map(({ fingerprint }) => fingerprint)
      .sort(),
  ).toEqual([a, b].map((lines) => reading(lines.join('\n')).fingerprint).sort());
});

test.each(ONE_EACH.slice(0, 3))('routine records in the middle of %s are passed over', (name) => {
  const text = sample(name).replace(/^(?=\s+(?:at|File) )/gm, noise(1));
  expect(reading(text)).toEqual(reading(sample(name)));
});

test('a failure at the end of one huge line is found', () => {
  const text = WRAPPERS['escaped newlines'](noise(20_000) + sample('java-suppressed'));
  expect(reading(text)).toEqual(reading(sample('java-suppressed')));
});

test.each(PLAIN)('$name is read after mail has wrapped it', ({ text }) => {
  const wrap = (line) => {
    const fits = line.lastIndexOf(' ', 72);
    const at = line.slice(0, Math.max(0, fits)).trim() ? fits : line.indexOf(' ', Math.max(73, line.search(/\S/)));
    return line.length > 72 && at > 0 ? `${line.slice(0, at)}\n${wrap(line.slice(at + 1))}` : line;
  };
  expect(reading(WRAPPERS.mail(text.replace(/.+/g, wrap)))).toEqual(reading(text));
});

test('a CSV export of a traceback is read', () => {
  const text = sample('python-plain');
  expect(reading(`timestamp,message\n1798188799124,"${text.trimEnd().replaceAll('"', '""')}"\n`)).toEqual(
    reading(text),
  );
});

test("a plain object's stack is read as console.log prints it", () => {
  const stack = sample('node-esm-async').split('\n\n')[1];
  expect(reading(inspect({ level: 'error', stack }))).toEqual(reading(stack));
});
