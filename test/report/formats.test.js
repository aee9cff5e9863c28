import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { inlinesOf, sectionsOf } from '../../src/report/analysis.ts';
import { renderAnnotations } from '../../src/report/ci/annotations.ts';
import { renderMarkdown } from '../../src/report/ci/markdown.ts';
import { renderSarif } from '../../src/report/ci/sarif.ts';
import { timelineOf } from '../../src/verify/timeline.ts';
import { CASE, FETCH, stockTicket } from '../models/case.js';
import { suiteIn, tiny } from '../suite/support.js';
import { faultcase, NO_ENGINE } from '../support/cli.js';
import { copyOf, folder, read, readJson, write } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { LOCAL } from '../support/runners.js';
import { diffOf, reproduced } from '../support/tickets.js';
import { HOSTILE } from './support.js';

const ALL = ['--junit', 'r.xml', '--markdown', 'r.md', '--sarif', 'r.sarif', '--github'];
const ONCE = ['--runner', LOCAL, '--runs', '1'];

/** Runs a command with every report on, in a folder that holds the reports of an earlier, green run. */
async function reported(args, last = [], cwd = folder()) {
  write(cwd, { 'r.xml': 'green', 'r.md': 'green', 'r.sarif': 'green', summary: 'Earlier.\n' });
  const env = { ...NO_ENGINE, GITHUB_STEP_SUMMARY: join(cwd, 'summary') };
  const result = await faultcase([...args, ...ALL, ...last], { cwd, env });
  const markdown = read(cwd, 'r.md');
  expect(read(cwd, 'summary')).toBe(`Earlier.\n${markdown}\n`);
  const [failures, errors] = /failures="(\d+)" errors="(\d+)"/.exec(read(cwd, 'r.xml')).slice(1).map(Number);
  const [{ results, invocations }] = readJson(cwd, 'r.sarif').runs;
  expect([results.length, invocations[0].executionSuccessful, invocations[0].exitCode]).toEqual([
    failures,
    errors === 0,
    result.exit,
  ]);
  for (const { locations } of results)
    expect(locations[0].physicalLocation.artifactLocation.uri).toMatch(/^[\w%./-]+$/);
  const annotations = result.stderr.match(/^::.*/gm) ?? [];
  expect(annotations).toHaveLength(failures + errors);
  return {
    ...result,
    counts: [result.exit, failures, errors],
    markdown,
    results,
    annotations,
    junit: read(cwd, 'r.xml'),
  };
}

describe.concurrent('in every format', () => {
  test('a verdict that holds is neither a failure nor an error', async () => {
    const { counts, markdown } = await reported(['verify', await tiny(), ...ONCE]);
    expect([counts, markdown]).toEqual([[0, 0, 0], expect.stringMatching(/^## ✅ faultcase verify: VERIFIED/)]);
  });

  test('a failure says what was expected, what was observed and what to run', async () => {
    const cwd = await tiny({}, { after: 'process.exit(3)' });
    const { counts, markdown, junit, results, annotations, stdout } = await reported(['verify', '.', ...ONCE], [], cwd);
    expect(counts).toEqual([1, 1, 0]);
    for (const text of [markdown, junit, results[0].message.text, annotations[0], stdout])
      expect(text).toMatch(
        /expected:? +With the patch, every run passes[\s\S]*observed:? +It exited 3[\s\S]*next:? +faultcase replay \. --patched/,
      );
    expect(results[0].locations[0].physicalLocation.artifactLocation.uri).toBe('repro/failure_signature.json');
  });

  test.each([
    ['a dead engine', async () => ['verify', await tiny()]],
    ['a bundle that is not there', () => ['verify', 'none']],
    ['a suite that is not there', () => ['suite', 'check']],
  ])('%s is an error, and no failure', async (_, args) => {
    expect((await reported(await args())).counts).toEqual([2, 0, 1]);
  });

  test('an empty suite is an error, and a failure that the baseline had is a warning', async () => {
    const empty = folder({ '.faultcase/suite/suite.json': { format_version: 1 } });
    expect((await reported(['suite', 'check'], [], empty)).counts).toEqual([2, 0, 1]);
    const cwd = folder({ 'tree/state': 'broken\n' });
    await suiteIn(cwd)('add', await tiny());
    const check = ['suite', 'check', '--source', 'tree', ...ONCE];
    const first = await reported([...check, '-o', 'base.json'], [], cwd);
    expect([first.counts, first.results[0].ruleId]).toEqual([[1, 1, 0], 'REOPENED']);
    const { counts, results, annotations } = await reported(
      ['suite', 'merge', 'base.json', '--baseline', 'base.json'],
      [],
      cwd,
    );
    expect([counts, results[0].level]).toEqual([[0, 1, 0], 'warning']);
    expect(annotations[0]).toMatch(/^::warning file=.faultcase\/suite\/cases\/tiny\/case.json,title=/);
  });

  test('a command that ran no tests is a failure, and one that cannot start is an error', async () => {
    const idle = await reported(['prove'], ['--', process.execPath, '-e', '0']);
    expect([idle.counts, idle.markdown]).toEqual([
      [1, 1, 0],
      expect.stringContaining('It exited 0, with nothing to count'),
    ]);
    expect((await reported(['prove'], ['--', 'no-such-program-here'])).counts).toEqual([2, 0, 1]);
  });

  test('a folder is refused before any work', async () => {
    const bundle = await tiny();
    const { exit, stderr } = await faultcase(['verify', bundle, ...ONCE, '--junit', '.']);
    expect([exit, stderr, existsSync(join(bundle, 'fix/verification.json'))]).toEqual([
      2,
      expect.stringMatching(/needs a file/),
      false,
    ]);
  });
});

describe("the judge's findings are in every format", () => {
  let bundle;
  beforeAll(async () => {
    bundle = await reproduced(stockTicket({ 'case.yaml': CASE }));
  });

  /** The reports on a patch that does this with a report that is being built, and the page of its saved verdict. */
  async function reportsOn(statement) {
    const edit = (code) => code.replace(FETCH, `${FETCH}  if (report.building) ${statement}\n`);
    const cwd = copyOf(bundle, {
      'fix/candidate.patch': diffOf(bundle, { 'repro/app/stock.mjs': edit }),
      'fix/patch_target': 'customer_code\n',
    });
    const { counts, markdown, junit, results } = await reported(['verify', '.', ...ONCE], [], cwd);
    await faultcase(['report', '.', '--html', 'r.html'], { cwd });
    return { counts, rule: results[0].ruleId, texts: [markdown, junit], html: read(cwd, 'r.html') };
  }

  test.concurrent('each variation, with the one that failed', async () => {
    const { counts, rule, texts, html } = await reportsOn('return countStock();');
    expect([counts, rule]).toEqual([[1, 1, 0], 'FAILED_VARIATION']);
    for (const text of texts) {
      expect(text).toMatch(/varied:? +passed: when the server is healthy/);
      expect(text).toMatch(/varied:? +failed: when the fault never clears, it never stops trying/);
    }
    expect(html).toContain('<li><b>failed:</b> when the fault never clears, it never stops trying</li>');
    expect([...texts, html].join()).not.toContain('settle');
  });

  test.concurrent('the lines that would settle an unproven fix, and the command that writes them', async () => {
    const { counts, rule, texts, html } = await reportsOn("throw new Error('<not> yet');");
    expect([counts, rule]).toEqual([[1, 1, 0], 'FAILED_UNPROVEN']);
    for (const text of texts) {
      expect(text).toMatch(
        /settle:? +expect:\n[ |]+throws: "Error: <not> yet"\nnext:? +faultcase run -o \. --resume --accept/,
      );
      expect(text).toMatch(/observed:? +With the patch, it failed with Error: <not> yet/);
    }
    expect(html).toMatch(
      /What would settle it.*--accept writes it to case.yaml.*<pre>expect:\n +throws: .*&(lt|#60);not/,
    );
  });
});

describe("a customer's text stays text", () => {
  const texts = soup(...HOSTILE, '`', '``', '\n', '\n\n', '\\', ' ', ',', '::', '%');
  const summaryOf = (text) => {
    const check = {
      name: text,
      rule: 'X',
      reason: text,
      expected: text,
      observed: text,
      next: text,
      flags: [text],
      varied: [text],
      settle: text,
      file: text,
    };
    const checks = ['failed', 'error', 'passed', 'skipped'].map((status) => ({ ...check, status }));
    return { command: 'verify', result: 'FAILED', exit: 1, reason: text, checks };
  };

  test('in Markdown', () =>
    holds(texts, (text) => {
      const outside = renderMarkdown(summaryOf(text))
        .replace(/^(`{3,})text\n[\s\S]*?^\1`*$/gm, '')
        .replace(/(?<!`)(`+)(?!`)[^\n]*?(?<!`)\1(?!`)/g, '');
      expect(outside.replace(/[\s#,-]|faultcase verify: FAILED|flagged/g, '')).toBe('❌❌⚠️✅⏭️');
    }));

  test("in GitHub's workflow commands", () =>
    holds(texts, (text) => {
      const lines = renderAnnotations(summaryOf(text)).split(/\r|\n/);
      const command = expect.stringMatching(/^::error (file=[^:,]+,)?title=[^:,]+::(?!.*##\[)[^\p{Cc}]*$/u);
      expect(lines.map((line) => line.replaceAll('\t', ' '))).toEqual([command, command, '']);
    }));

  test('in SARIF', () =>
    holds(texts, (text) => {
      const [{ message }] = JSON.parse(renderSarif(summaryOf(text))).runs[0].results;
      expect(message.text.replace(/\\.|\{\{|\}\}/g, '')).not.toMatch(/[[\]{}]/);
    }));

  test('in an analysis, of which no word is lost', () =>
    holds(soup('[E1]', '`', '``', '\\[', '\n', '\n- ', '\n## ', 'word', ' ', '<b>'), (text) => {
      const shown = sectionsOf(`${text}\n\n.`).flatMap(({ heading, items }) => [
        heading,
        ...items.flatMap(inlinesOf).map((each) => each.text),
      ]);
      const body = text.replace(/^#+ .*/gm, '');
      expect(shown.join().split('word').length).toBeGreaterThanOrEqual(body.split('word').length);
    }));
});

test('Markdown for a large suite fits in a comment, with the failures first', () => {
  const checks = Array.from({ length: 5000 }, (_, i) => ({
    name: `case-${i}`,
    status: i === 4999 ? 'failed' : 'passed',
    reason: 'x',
  }));
  const markdown = renderMarkdown({ command: 'suite check', result: 'FAILED', exit: 1, reason: 'y', checks });
  expect([markdown.length < 65_536, markdown]).toEqual([
    true,
    expect.stringMatching(/^[^✅]*case-4999[\s\S]*more cases did not fit/),
  ]);
});

test('a verdict keeps the ends of a long run, and the requests around its fault', () => {
  const requests = Array.from({ length: 500 }, (_, i) => ({
    method: 'GET',
    url: '/',
    fault: i === 99 ? 'reset' : null,
    body: 'private',
  }));
  const kept = timelineOf({ requests });
  expect(kept.map(({ n }) => n).slice(9, 16)).toEqual([10, 98, 99, 100, 101, 102, 491]);
  expect(JSON.stringify(kept)).not.toContain('private');
});
