import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runPipeline } from '../../dist/index.js';
import { renderJUnit } from '../../src/report/ci/junit.ts';
import { suiteIn } from '../suite/support.js';
import { faultcase, NO_ENGINE } from '../support/cli.js';
import { copyOf, editJson, file, fixture, folder, freshPath, read } from '../support/files.js';
import { LOCAL, needing } from '../support/runners.js';
import { shippedTicket, ticket, trace } from '../support/tickets.js';
import { HOSTILE } from './support.js';

const SAID = HOSTILE.join(' ');
const VARIED = 'section:has(> h2:text-is("Variations")) li';
const SETTLING = 'section:has(> h2:text-is("What would settle it")) pre';
const report = (...args) => faultcase(['report', ...args], { env: NO_ENGINE });

let bundle;
beforeAll(async () => {
  const patch = fixture('tickets/fetch-html-502/fix.patch');
  bundle = (await runPipeline([shippedTicket('fetch-html-502')], { out: freshPath(), patch, runner: LOCAL, runs: 2 }))
    .out;
});

/** With that text in every place that a report shows. */
function hostileBundle() {
  const failure = { exception_type: SAID, message: SAID, frames: [[SAID, SAID]] };
  const requests = [{ n: 1, method: SAID, url: SAID, status: 502, fault: SAID, source: 'observed' }];
  return copyOf(bundle, {
    'bundle.json': editJson((manifest) => Object.assign(manifest, { id: SAID, title: SAID })),
    'input/error.log': `${SAID}\n`.repeat(9),
    'fix/candidate.patch': (text) => `${text}+${SAID}\n`,
    'analysis/likely_root_causes.md': `## Cause\n\n${SAID}\n\n## ${SAID}\n\n- ${SAID} [E1] \`${HOSTILE[0]}\`\n\n## Runs\n\n- R1: ${SAID}\n`,
    'analysis/evidence.json': editJson(({ facts }) => Object.assign(facts[0], { summary: SAID })),
    'fix/verification.json': editJson((verdict) => {
      const guards = [{ name: SAID, status: 'flagged', detail: SAID }];
      Object.assign(verdict, { result: 'FAILED_PRE', reason: SAID, runner: SAID, guards, bundle_sha256: null });
      Object.assign(verdict, {
        variations: [{ name: SAID, status: 'unproven', detail: SAID }],
        unproven: { expect: { prints: [HOSTILE[0]], throws: SAID } },
      });
      Object.assign(verdict.pre[0], { reason: SAID, observed: failure, requests });
    }),
  });
}

describe('report', () => {
  test('explains the saved verdict with no engine, and writes nothing', async () => {
    const saved = read(bundle, 'fix/verification.json');
    const { exit, stdout } = await report(bundle);
    expect([exit, read(bundle, 'fix/verification.json')]).toEqual([0, saved]);
    expect(stdout).toMatch(
      /\nVERIFIED [\s\S]*-> 502 {2}fault http_502[\s\S]*\| \+ {2}if \(!res.ok\)[\s\S]*E1 {2}input\/error.log:6/,
    );
  });

  test.each([
    ['its code has changed', { 'repro/app/more.js': '' }, /has changed since its verdict/],
    ['its patch has changed', { 'fix/candidate.patch': (text) => `${text}\n` }, /has changed since its verdict/],
    ['it was never verified', { 'fix/verification.json': null }, /has no saved verdict/],
  ])('claims nothing where %s', async (_, changes, why) => {
    const page = freshPath();
    const { exit, json } = await report(copyOf(bundle, changes), '--html', page, '--json');
    expect([exit, json.error.message]).toEqual([2, expect.stringMatching(why)]);
    expect(read(page)).toMatch(/<strong>NOT VERIFIED/);
    expect(read(page)).not.toContain('✓');
  });

  test('explains an unproven fix of code that redraws a line, which can then be accepted', async () => {
    const code = "process.stdout.write('10%\\r100%\\n');\nconsole.log('left:', {}.stock.count);\n";
    const log = trace("TypeError: Cannot read properties of undefined (reading 'count')", 'left.js:2');
    const options = { out: freshPath(), runner: LOCAL, runs: 1 };
    const patch = file('left.js', code.replace('.count', '?.count ?? 0'));
    await runPipeline([ticket({ 'left.js': code, 'error.log': log })], { ...options, patch });
    const { exit, stdout, stderr } = await report(options.out);
    expect([exit, stdout], stderr).toEqual([1, expect.stringMatching(/FAILED_UNPROVEN[\s\S]*left: 0/)]);
    expect((await runPipeline([], { ...options, resume: true, accept: true })).verdict.result).toBe('VERIFIED');
  });

  test("reads the classic tool's verdict", async () => {
    const runs = { pre: [{ run: 1, exit: 1, signature_match: true }], post: [{ run: 1, exit: 1 }] };
    const classic = { bundle: 'b', runner: 'docker', runs_per_phase: 1, ...runs, result: 'FAILED_POST' };
    const { exit, stdout } = await report(copyOf(bundle, { 'bundle.json': null, 'fix/verification.json': classic }));
    expect([exit, stdout]).toEqual([1, expect.stringMatching(/FAILED_POST.*\n +before +✓.*\n +after +✗/)]);
  });

  test("lets no customer's text steer the terminal or a CI system", async () => {
    const { exit, stdout } = await report(hostileBundle());
    expect([exit, stdout]).toEqual([1, expect.stringContaining('::set-output')]);
    expect(stdout).not.toMatch(/^\s*::|##\[|[^\P{Cc}\n\t]|\u202e/mu);
  });
});

needing('chromium', 'in a browser', () => {
  let browser;
  beforeAll(async () => {
    const executablePath = execSync('command -v chromium', { encoding: 'utf8' }).trim();
    const args = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];
    browser = await chromium.launch({ executablePath, args });
  });
  afterAll(() => browser?.close());

  /** The page of this path. It must ask for nothing but itself, and the browser must have no complaint. */
  async function open(path, options) {
    const html = join(folder(), 'page.html');
    await report(path, '--html', html);
    const page = await browser.newPage({ offline: true, ...options });
    const events = [];
    page.on('request', (request) => events.push(request.url())).on('console', (message) => events.push(message.text()));
    await page.goto(pathToFileURL(html).href);
    expect(events).toEqual([pathToFileURL(html).href]);
    return { page, texts: (selector) => page.locator(selector).allInnerTexts() };
  }

  test('the page has the verdict, the runs, the fault, the trace, the patch, and causes that lead to their evidence', async () => {
    const { page, texts } = await open(bundle);
    expect(await texts('.verdict strong')).toEqual(['VERIFIED']);
    expect(await texts('.cells b')).toEqual(['✓ reproduced', '✓ reproduced', ...Array(4).fill('✓ passed')]);
    expect(await texts('.timeline .fault mark')).toEqual(['fault: http_502', 'fault: http_502']);
    expect((await texts('.diff .added')).join()).toContain('if (!res.ok)');
    expect(await texts(VARIED)).toContainEqual(expect.stringMatching(/^passed: when the 502 never clears/));
    expect(await texts(SETTLING)).toEqual([]);
    const [signature, trace] = await Promise.all(
      ['.signature', '.numbered'].map((each) => page.locator(each).first().boundingBox()),
    );
    expect([signature.x + signature.width <= trace.x, Math.abs(signature.y - trace.y) < 20]).toEqual([true, true]);
    const loose = await page.$$eval(
      'a',
      (links) => links.filter(({ hash }) => !document.getElementById(hash.slice(1))).length,
    );
    expect(loose).toBe(0);
    await page.getByRole('link', { name: 'E1' }).first().click();
    expect(await texts(':target .meant')).toEqual([expect.stringContaining('SyntaxError: Unexpected token')]);
  });

  test.each(['light', 'dark'])('on a %s phone it needs no sideways scrolling, and can be read', async (colorScheme) => {
    const { page } = await open(bundle, { viewport: { width: 360, height: 700 }, colorScheme });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    const contrasts = await page.$$eval('main *', (elements) => {
      const light = (colour) => {
        const [r, g, b] = colour.match(/\d+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
      };
      const behind = (element) =>
        /^rgb\(.*/.exec(getComputedStyle(element).backgroundColor)?.[0] ?? behind(element.parentElement);
      return elements
        .map((each) => light(getComputedStyle(each).color) / light(behind(each)))
        .map((ratio) => Math.max(ratio, 1 / ratio));
    });
    expect(Math.min(...contrasts)).toBeGreaterThan(4.5);
  });

  test("a customer's text is shown as it was written, and makes no element", async () => {
    const { page, texts } = await open(hostileBundle());
    expect(await page.locator('script, img, a:not([href^="#"]), [onerror]').count()).toBe(0);
    for (const place of [
      'h1',
      '.verdict p',
      '.flags',
      '.timeline code',
      '.numbered',
      '.diff',
      '.claims',
      '.odd',
      VARIED,
      SETTLING,
    ])
      expect((await texts(place)).join(), place).toContain(HOSTILE[0]);
    expect(await page.title()).toContain('</title>');
  });

  test("a suite's page opens on what failed", async () => {
    const root = folder();
    const suite = suiteIn(root);
    await suite('add', bundle, '--id', 'a');
    await suite('add', bundle, '--id', 'b');
    await suite('check', 'b', '--source', join(bundle, 'repro/app'));
    const { page, texts } = await open(join(root, '.faultcase/suite'));
    expect(await texts('.case > summary :is(.badge, b, .tag)')).toEqual(['✗ failed', 'b', 'reopened', '✓ passed', 'a']);
    expect(await texts('.case[open] > summary b')).toEqual(['b']);
    const ids = await page.$$eval('[id]', (elements) => elements.map(({ id }) => id));
    expect([ids.length > 2, new Set(ids).size]).toEqual([true, ids.length]);
  });

  test('JUnit is well-formed XML whatever it quotes', async () => {
    const checks = ['failed', 'error', 'passed'].map((status) => ({
      name: SAID,
      status,
      rule: 'X',
      reason: SAID,
      file: SAID,
    }));
    const xml = renderJUnit({ command: 'verify', checks });
    const page = await browser.newPage();
    const [tags, text] = await page.evaluate((source) => {
      const parsed = new DOMParser().parseFromString(source, 'application/xml');
      return [
        [...parsed.querySelectorAll('*')].map(({ tagName }) => tagName).join(),
        parsed.querySelector('failure').textContent,
      ];
    }, xml);
    expect([tags, text]).toEqual([
      'testsuites,testsuite,testcase,failure,testcase,error,testcase,system-out',
      expect.stringContaining(HOSTILE[0]),
    ]);
    expect(xml).not.toContain('[[ATTACHMENT');
  });
});
