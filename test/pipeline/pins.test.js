import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { infrastructureError } from '../../src/core/errors.ts';
import { nodeAuthoring } from '../../src/ecosystem/node/authoring.ts';
import { runPipeline } from '../../src/index.ts';
import { searchPins } from '../../src/pipeline/fix/pins.ts';
import { makeDraft } from '../../src/pipeline/ticket/draft/draft.ts';
import { requireSufficient } from '../../src/pipeline/ticket/gate/gate.ts';
import { readEvidence } from '../../src/pipeline/ticket/intake.ts';
import { PYTHON, traceback, useIndex } from '../python/support.js';
import { folder, freshPath, read } from '../support/files.js';
import { LOCAL, needing } from '../support/runners.js';
import { har, ticket, trace } from '../support/tickets.js';
import { useRegistry } from './evidence-support.js';

/** Resolves to the verdict, the analysis, and the versions that it lists as tried. */
async function search(input, options) {
  const given = { out: freshPath(), runner: LOCAL, runs: 1, searchTimeoutMs: 600_000, ...options };
  const { out, verdict } = await runPipeline([input], given);
  const analysis = read(out, 'analysis/likely_root_causes.md');
  const runs = [...analysis.matchAll(/^- (R\d+): with `(\S+ \d\S*)`/gm)];
  for (const [, id] of analysis.matchAll(/\[([ER]\d+)\]/g)) expect(analysis).toContain(`\n- ${id}: `);
  for (const [, id] of runs) expect(analysis).toContain(`[${id}]`);
  return { out, verdict, analysis, tried: runs.map((run) => run[2]) };
}

describe('a pin, for Node', () => {
  const release = (name, version, body, { dependencies, ...more } = {}) => [
    name,
    version,
    '2024-01-01',
    dependencies,
    { files: { 'index.js': `exports.total = async function total(order) {\n${body}\n};` }, ...more },
  ];
  const [BROKEN, FIXED] = ['return order.lines.length;', 'return order.lines?.length ?? 0;'];
  const ask = "const response = await fetch('https://shop.example/total');";
  useRegistry([
    release('shop', '1.0.0', "return require('sums').total(order);", { dependencies: { sums: '^1.0.0' } }),
    release('sums', '1.0.0', BROKEN),
    release('sums', '1.0.1', FIXED, { deprecated: 'Do not use' }),
    release('sums', '1.0.2', FIXED, { engines: { node: '>=99' } }),
    release('sums', '1.1.0-beta.1', FIXED),
    release('sums', '1.1.0', FIXED),
    release('sums', '1.2.0', FIXED),
    release('sums', '2.0.0', FIXED),
    release('client', '1.0.0', `${ask} return JSON.parse(await response.text()).total;`),
    release('client', '1.1.0', `${ask} return response.ok ? JSON.parse(await response.text()).total : 7;`),
    release('strict', '1.0.0', `${ask} if (!response.ok) throw new Error('status ' + response.status); return 7;`),
    release('strict', '1.1.0', `${ask} return 7;`),
    release('texter', '1.0.0', `${ask} return JSON.parse(await response.text()).total;`),
    ...['1.1.0', '1.2.0'].map((version) =>
      release(
        'texter',
        version,
        `${ask} if (!response.ok) throw new Error('status ' + response.status); return (await response.json()).total;`,
      ),
    ),
    release('blank', '1.0.0', BROKEN),
    release('blank', '1.1.0', 'return order.lines?.length;'),
    release('blank', '1.2.0', FIXED),
    release('lenient', '1.0.0', `${ask} return JSON.parse(await response.text()).total;`),
    release('lenient', '1.1.0', `${ask} return response.ok ? JSON.parse(await response.text()).total : 0;`),
    release('lucky', '1.0.0', BROKEN),
    release('lucky', '1.1.0', FIXED),
  ]);
  const ticketFor = (name, headline, frames, files) =>
    ticket({
      'app.js': `require('${name}').total({}).then((total) => console.log('total', total));\n`,
      'versions.txt': `${name}@1.0.0\nsums@1.0.0\n`,
      'error.log': trace(headline, ...frames.map((each) => `total node_modules/${each}/index.js:2`)),
      ...files,
    });
  const STATED = { 'case.yaml': 'expect: { prints: [total 0] }\n' };
  const CRASH = "TypeError: Cannot read properties of undefined (reading 'length')";

  it('is the nearest usable upgrade, also of a package that another brings', async () => {
    const { out, verdict, tried } = await search(ticketFor('shop', CRASH, ['sums', 'shop'], STATED));
    expect(verdict).toMatchObject({ result: 'VERIFIED', patch_target: 'dependency_pin' });
    expect(tried).toEqual(['sums 1.2.0', 'sums 1.1.0']);
    expect(read(out, 'fix/candidate.patch')).toContain('+    "sums": "1.1.0"');
    expect(readdirSync(join(out, 'repro/vendor'))).not.toContain('sums-1.2.0.tgz');
  });

  it('is offered as unproven where nothing states the result, and is never one that gives no value', async () => {
    const { out, verdict, analysis, tried } = await search(ticketFor('blank', CRASH, ['blank']));
    expect(verdict).toMatchObject({
      result: 'FAILED_UNPROVEN',
      patch_target: 'dependency_pin',
      unproven: { expect: { prints: ['total 0'] } },
    });
    expect(tried).toEqual(['blank 1.2.0', 'blank 1.1.0']);
    expect(read(out, 'fix/candidate.patch')).toContain('+    "blank": "1.2.0"');
    expect(analysis).toMatch(/`blank 1.1.0`.*its result holds undefined/);
  });

  it('is not one that swallows a bad response', async () => {
    const rows = [502, 200].map((status) => [
      'GET https://shop.example/total',
      status,
      status > 200 ? '' : { total: 7 },
    ]);
    const input = ticketFor('client', 'SyntaxError: Unexpected end of JSON input', ['client'], {
      'a.har': har(...rows),
    });
    const { verdict, analysis, tried } = await search(input);
    expect([verdict.result, tried]).toEqual(['FAILED_NO_PATCH', ['client 1.1.0']]);
    expect(analysis).toMatch(/may only be hidden.*No version that was tried copes/s);
  });

  const answering = (status) => har(['GET https://shop.example/total', status, '']);

  it("is not looked for where a package only reports the server's 503", async () => {
    const { verdict, analysis, tried } = await search(
      ticketFor('strict', 'Error: status 503', ['strict'], { 'a.har': answering(503) }),
    );
    expect([verdict.result, tried]).toEqual(['FAILED_NO_PATCH', []]);
    expect(analysis).toContain('no other version of a package was tried');
  });

  it.each([
    ['uncaught', ''],
    ['logged', ', console.error'],
  ])("is the first that reports the server's refusal, in place of crashing on it: %s", async (_, handler) => {
    const input = ticketFor('texter', 'SyntaxError: Unexpected end of JSON input', ['texter'], {
      'app.js': `require('texter').total({}).then((total) => console.log('total', total)${handler});\n`,
      'a.har': answering(451),
    });
    const { out, verdict, tried } = await search(input);
    expect([verdict.result, tried]).toEqual(['FAILED_UNPROVEN', ['texter 1.2.0', 'texter 1.1.0']]);
    expect(verdict.unproven.expect).toEqual({ throws: 'Error: status 451' });
    const accepted = await runPipeline([], { out, resume: true, accept: true, runner: LOCAL, runs: 1 });
    expect(accepted.verdict).toMatchObject({ result: 'VERIFIED', oracle: 'asserted' });
  });

  it("is not one that carries on after the server's refusal", async () => {
    const { verdict, analysis, tried } = await search(
      ticketFor('lenient', 'SyntaxError: Unexpected end of JSON input', ['lenient'], { 'a.har': answering(403) }),
    );
    expect([verdict.result, tried]).toEqual(['FAILED_NO_PATCH', ['lenient 1.1.0']]);
    expect(analysis).toContain('it carried on after status 403');
  });

  it('is not offered where the search was cut short, though a version had passed', async () => {
    const { relock } = nodeAuthoring;
    const onProgress = ({ message }) => {
      if (message.startsWith('With sums 1.2.0'))
        nodeAuthoring.relock = () => Promise.reject(infrastructureError('Down.'));
    };
    const { verdict, analysis } = await search(ticketFor('shop', CRASH, ['sums', 'shop']), { onProgress }).finally(
      () => {
        nodeAuthoring.relock = relock;
      },
    );
    expect(verdict.result).toBe('FAILED_NO_PATCH');
    expect(analysis).toMatch(/`sums 1.2.0` \[R\d+\], but the search did not finish/);
  });

  it('is not looked for past the time that is left, nor at the cost of the reproduction', async () => {
    const draft = await makeDraft(requireSufficient(await readEvidence(ticketFor('lucky', CRASH, ['lucky']), {})), {});
    const reproduction = { scenario: {}, fixture: { routes: [] }, experiments: [], report: { requests: [] } };
    expect(await searchPins(draft, reproduction, undefined, 20, {})).toMatchObject({
      tried: [],
      stopped: 'The --search-timeout was reached.',
    });
    vi.stubEnv('npm_config_cache', folder());
    expect(await searchPins(draft, reproduction, undefined, 60_000, { offline: true })).toMatchObject({
      tried: [],
      stopped: 'npm could not list lucky (ENOTCACHED).',
    });
  });

  it('is dropped where it fails verification', async () => {
    // Once the search is over, locking gives a change that mends nothing.
    const { relock } = nodeAuthoring;
    const onProgress = ({ message }) => {
      if (message.startsWith('Found a fix'))
        nodeAuthoring.relock = (repro, _, options) => relock(repro, { sums: '1.0.0' }, options);
    };
    const { out, verdict, analysis } = await search(ticketFor('lucky', CRASH, ['lucky']), { onProgress }).finally(
      () => {
        nodeAuthoring.relock = relock;
      },
    );
    expect([verdict.result, readdirSync(join(out, 'fix'))]).toEqual(['FAILED_NO_PATCH', ['verification.json']]);
    expect(analysis).toMatch(/`lucky 1.1.0` \[R\d+\] passed once, and is not offered.*After the patch/);
  });
});

needing('python', 'a pin, for Python', () => {
  const index = useIndex(
    ['1.8', '1.9', '2.0', '2.1rc1', '2.2', '2.3'].map((version) => ({
      name: 'wire',
      version,
      files: { 'wire.py': `def ${version === '2.0' ? 'escape' : 'quote'}(text): return text` },
    })),
  );

  it('crosses a major downwards for a package that will not load, where no upgrade is usable', async () => {
    index.marks = {
      'wire-2.2-py3-none-any.whl': 'data-yanked=""',
      'wire-2.3-py3-none-any.whl': 'data-requires-python="&gt;=3.99"',
    };
    const input = folder({
      'ticket.md': `On Python ${PYTHON.version}, with wire==2.0\n`,
      'app.py': "from wire import quote\nprint(quote('hello'))\n",
      'case.yaml': 'expect: { prints: [hello] }\n',
      'error.log': traceback("ImportError: cannot import name 'quote' from 'wire' (/srv/wire.py)", 'app.py:1 <module>'),
    });
    const { out, verdict, tried } = await search(input);
    expect([verdict.result, verdict.patch_target, tried]).toEqual(['VERIFIED', 'dependency_pin', ['wire 1.9']]);
    expect(read(out, 'reply.md')).toMatch(/on the side of the package `wire`.*use version 1.9 of `wire`/s);
  });
});
