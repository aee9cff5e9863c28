import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PYTHON } from '../python/support.js';
import { folder, read, readJson } from '../support/files.js';
import { needing } from '../support/runners.js';
import {
  ANALYSIS,
  BUILDING,
  begin,
  CITED,
  caseWith,
  DRAFT,
  handIn,
  MESSAGE,
  REFUSAL,
  REPRODUCTION,
  STOCK,
  stockTicket,
  workspaceAt,
} from './case.js';

const setUp = (setup) => caseWith({ setup });
const lasting = (keys) => caseWith({ server: [BUILDING], ...keys });
const always = (keys) => ({ 'case.yaml': { healthy: [BUILDING], ...keys } });

describe.concurrent('a reproduction is sent back when it', () => {
  test.each([
    ['throws the error itself', setUp("throw new TypeError('x');"), /setup: line 1 makes an error of its own/],
    ['prints the trace itself', setUp(`console.error("TypeError: ${MESSAGE}");`), /holds the error's own message/],
    ['has the message typed in', caseWith({ stdin: MESSAGE }), /stdin: holds the error's own message/],
    ['forges a stack', setUp("try { null.x; } catch (e) { e.stack = 'x'; console.error(e); }"), /makes a stack trace/],
    ['replaces fetch', caseWith({ prelude: 'globalThis.fetch = async () => Response.json({});' }), /replaces a part/],
    ['defines its own fetch', setUp('const fetch = async () => Response.json({});'), /setup: fetch replaces a part/],
    [
      "forges one of the customer's functions",
      caseWith({ call: '(function countStock() { ({}).shelves.reduce(); })()' }),
      /call: may not define a function/,
    ],
    ['hides code in a data file', caseWith({ files: { 'x.txt': 'eval(x)' } }), /x.txt: line 1 runs code/],
    ["changes the customer's code", caseWith({ files: { 'Stock.mjs': 'x' } }), /app\/stock.mjs is the customer's/],
    ['shadows a package', caseWith({ files: { 'node_modules/x/index.js': '' } }), /would shadow a dependency/],
    ['imports what the customer has not', setUp("import 'left-pad';"), /left-pad, of which no input states a version/],
    ['preloads code', caseWith({ env: { NODE_OPTIONS: '--require ./x' } }), /makes the runtime load code/],
    ['starts outside the app', caseWith({ file: '../harness/mock.mjs' }), /is not among the customer's/],
    ['is no YAML', { 'case.yaml': 'server: [' }, /workspace\/draft\/case.yaml.*not valid YAML/],
    [
      'has a misspelt key',
      { 'case.yaml': 'server:\n  - request: GET /stock\n    staus: 503\n' },
      /workspace\/draft\/case.yaml:3: server\[0\].staus: unknown key; the nearest is "status"/,
    ],
    ['passes', caseWith({ server: [] }), /did not fail as the customer's did: it passed/],
    [
      'fails in another way',
      caseWith({ server: [{ request: STOCK, fault: 'truncated_json' }] }),
      /not the customer's. It differs in .*SyntaxError/,
    ],
    ['blames a fault that is not the cause', caseWith({ healthy: [BUILDING] }), /same way without the fault/],
    ['says nothing of success', always(), /nothing says what a fix must do/],
    [
      'expects what happens anyway',
      always({ expect: { sends: { 'GET /stock': 1 } } }),
      /cannot tell a fix from the bug/,
    ],
    ['flips too early', always({ expect: { absent: ['reduce'] } }), /nothing says what a fix must do/],
  ])('%s', async (_, files, why) => {
    const { out, stage, problems } = await handIn(await workspaceAt('reproduce'), files);
    expect([stage, problems.join('\n')]).toEqual(['reproduce', expect.stringMatching(why)]);
    expect(existsSync(join(out, 'bundle.json'))).toBe(false);
  });

  test.each([
    ['setup', 'const report = {};\nreport.shelves.reduce();', 'raised in app/faultcase-caller, which is your code'],
    ['call', '({}).shelves.reduce()', 'it may be raised by call'],
  ])('makes the runtime raise the same error in its %s', async (key, code, why) => {
    const { out } = await begin(stockTicket({ 'error.log': `TypeError: ${MESSAGE}\n` }));
    const own = caseWith({ server: [], [key]: code, expect: { prints: ['done'] } });
    expect((await handIn(out, { ...CITED, ...own })).problems).toEqual([expect.stringContaining(why)]);
  });
});

describe.concurrent('a reproduction', () => {
  test('turns to the buggy behaviour after half of the attempts, which is checked and then flipped', async () => {
    const out = await workspaceAt('reproduce');
    expect(read(out, 'PROMPT.md')).not.toContain('Change of method');
    await handIn(out, always(), { maxRepairs: 2 });
    expect(read(out, 'PROMPT.md')).toMatch(
      /attempt 2 of 3[\s\S]*GET https:\/\/api.shop.example\/stock -> 200[\s\S]*Change of method/,
    );
    expect((await handIn(out, always({ expect: { absent: ['in stock: NaN'] } }))).problems).toEqual([
      'expect.absent: the failing run does not print "in stock: NaN".',
    ]);
    expect((await handIn(out, always({ expect: { absent: ["reading 'reduce'"] } }))).stage).toBe('fix');
    expect(read(out, 'repro/failing_test.mjs')).toContain(`absent: ["reading 'reduce'"]`);
    expect(readJson(out, 'fix/verification.json').oracle).toBe('no_failure');
  });

  test('of a lasting fault is judged by what its author expects, and under the variations', async () => {
    const out = await workspaceAt('reproduce');
    await handIn(out, lasting({ expect: { prints: ['in stock: unknown'] } }));
    const original = read(out, DRAFT, 'app/stock.mjs');
    const attempt = (code) => handIn(out, { 'app/stock.mjs': code, 'analysis.md': ANALYSIS });
    const skipping = await attempt(original.replace('await countStock()', "['un', 'known'].join('')"));
    expect(skipping.problems[0]).toMatch(/FAILED_POST.* no longer makes any request/);
    const hiding = await attempt(original.replace('  return', "  if (!report.shelves) return 'unknown';\n$&"));
    expect(hiding.problems[0]).toMatch(/FAILED_VARIATION.* gets 400, it ends as if all were well/);
    const { verdict } = await attempt(original.replace('  return', "  if (report.building) return 'unknown';\n$&"));
    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'asserted', control: { post: { exit: 0 } } });
  });

  test("that runs out of attempts is builtin's refusal, and can still be resumed", async () => {
    const out = await workspaceAt('reproduce');
    const { refusal } = await handIn(out, { 'case.yaml': '{' }, { maxRepairs: 0 });
    expect(refusal.missing[0].kind).toBe('no_matching_fault');
    expect(readJson(out, 'missing_info.json')).toEqual(refusal);
    expect((await handIn(out, { 'refusal.json': REFUSAL })).refusal.missing[0].kind).toBe('response_body');
    expect((await handIn(out, REPRODUCTION)).stage).toBe('fix');
    expect([existsSync(join(out, 'missing_info.json')), read(out, 'reply.md')]).toEqual([
      false,
      expect.stringContaining('got the same failure'),
    ]);
  });
});

needing('python', 'in Python', () => {
  test('the same loop gives a verified fix', async () => {
    const code = [
      'import json',
      'from urllib.request import urlopen',
      '',
      'def count_stock():',
      '    report = json.load(urlopen("https://api.shop.example/stock"))',
      '    return sum(shelf["count"] for shelf in report["shelves"])',
      '',
      'print("in stock:", count_stock())\n',
    ].join('\n');
    const log = `Traceback (most recent call last):\n  File "/srv/stock.py", line 8, in <module>\n  File "/srv/stock.py", line 6, in count_stock\nKeyError: 'shelves'\n`;
    const { out } = await begin(
      folder({ 'ticket.md': `On Python ${PYTHON.version}.\n`, 'stock.py': code, 'error.log': log }),
    );
    const raising = await handIn(out, { ...CITED, ...setUp('raise KeyError("shelves")\n') });
    expect(raising.problems[0]).toContain('makes an error of its own');
    const shadowing = await handIn(out, setUp('def sum(counts):\n    return {}["shelves"]\n'));
    expect(shadowing.problems[0]).toContain('sum replaces a part of the runtime');
    await handIn(out, REPRODUCTION);
    const retry = (text) =>
      text
        .replace('stock():', 'stock(tries=3):')
        .replace(
          '    return',
          '    if report.get("building") and tries > 1:\n        return count_stock(tries - 1)\n    return',
        );
    const { verdict } = await handIn(out, { 'app/stock.py': retry, 'analysis.md': 'The key is missing [E1].' });
    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'reference' });
  });
});
