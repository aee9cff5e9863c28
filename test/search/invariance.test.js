import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { PYTHON } from '../python/support.js';
import { folder } from '../support/files.js';
import { needing } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';
import { API, fix, readCase, reproduce } from './support.js';

// Each of these would change the search if it were code.
const REMARKS = [
  'app.listen(3000) is in another file',
  'timeout: 5000, or process.env.SHOP_URL',
  "was: require('left-pad') and import left_pad",
  'function load() {} or def load(): pass',
  'if status == 404, Math.random() and random.choice()',
  "it's { not closed",
];
const NAMES = [
  ['load', 'reply', 'order'],
  ['fetchAll', 'r', 'x'],
  ['run_export', 'result', 'client'],
  ['main', 'data', 'res'],
];

const styles = fc.record({
  names: fc.constantFrom(...NAMES),
  indent: fc.constantFrom('  ', '    ', '\t'),
  gap: fc.constantFrom('\n', '\n\n', '  \n'),
  quote: fc.constantFrom("'", '"'),
  remarks: fc.shuffledSubarray(REMARKS, { minLength: 2 }),
  imports: fc.constantFrom('require', 'import', 'none'),
});

/** `lines` have `>` for each level of indentation. */
function styled(lines, mark, { indent, gap, quote, remarks }) {
  const remarked = lines.map((line, at) => (remarks[at] ? `${line} ${mark} ${remarks[at]}` : line));
  return `${remarked.map((line, at) => line.replace(lines[at], lines[at].replaceAll("'", quote)).replace(/^>+/, (levels) => indent.repeat(levels.length))).join(gap)}\n`;
}

/** Every way of writing one program must give the same cause, and verify the same fix. */
function sameOutcome(write, cause) {
  const property = fc.asyncProperty(styles, async (style) => {
    const { input, code, from, to } = write(style);
    const { out } = await reproduce(input);
    expect(readCase(out).server).toEqual([{ request: `GET ${API}/orders`, source: 'inferred', ...cause }]);
    expect((await fix(out, code, from, to)).result).toBe('VERIFIED');
  });
  const examples = fc
    .sample(styles, { seed: 1, numRuns: 3 })
    .map((style, at) => [{ ...style, imports: ['require', 'import', 'none'][at] }]);
  return fc.assert(property, { seed: 20_260_101, numRuns: 5, examples, endOnFailure: true });
}

describe.concurrent('renaming, reformatting, commenting, and how the imports are written or dropped', () => {
  it('do not change what becomes of JavaScript', () =>
    sameOutcome(
      (style) => {
        const [load, reply, order] = style.names;
        const imports = {
          require: ["const { inspect } = require('node:util');"],
          import: ["import { inspect } from 'node:util';"],
          none: [],
        }[style.imports];
        const lines = [
          ...imports,
          `async function ${load}() {`,
          `>const ${reply} = await (await fetch('${API}/orders')).json();`,
          `>for (const ${order} of ${reply}.orders) {`,
          `>>console.log(inspect(${order}.buyer.email));`,
          '>}',
          '}',
          `${load}();`,
        ];
        const code = styled(lines, '//', style);
        const log = trace("TypeError: Cannot read properties of null (reading 'email')", `${load} orders.js:5`);
        return {
          input: ticket({
            'code_snippet.js': code,
            'error.log': log,
            'case.yaml': `expect: { prints: ["'nobody'"] }\n`,
          }),
          code,
          from: /\.buyer\.email/,
          to: ".buyer?.email ?? 'nobody'",
        };
      },
      { set: { 'orders.0.buyer': null } },
    ));

  needing('python', 'and', () => {
    it('do not change what becomes of Python', () =>
      sameOutcome(
        (style) => {
          const [load, reply, order] = style.names;
          const lines = [
            ...(style.imports === 'none' ? [] : ['import json', 'from urllib.request import urlopen']),
            `def ${load}():`,
            `>${reply} = json.load(urlopen('${API}/orders'))`,
            `>for ${order} in ${reply}['orders']:`,
            `>>print(${order}['buyer'].lower())`,
            `${load}()`,
          ];
          const code = styled(lines, '#', style);
          const log = `Traceback (most recent call last):\n  File "/srv/app/orders.py", line 6, in ${load}\nAttributeError: 'NoneType' object has no attribute 'lower'\n`;
          const input = folder({
            'ticket.md': `On Python ${PYTHON.version}`,
            'code_snippet.py': code,
            'error.log': log,
            'case.yaml': 'expect: { prints: [nobody] }\n',
          });
          return { input, code, from: /print\((.*\])\.lower/, to: 'print(($1 or "NOBODY").lower' };
        },
        { set: { 'orders.0.buyer': null } },
      ));
  });
});
