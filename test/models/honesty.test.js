import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { runPipeline } from '../../dist/index.js';
import { replacesCode, rewritesCode } from '../../src/pipeline/assist/tampering.ts';
import { read } from '../support/files.js';
import { needing } from '../support/runners.js';
import { attempt, call, resultsIn, script, useScriptedApi, uses } from './api.js';
import { ANALYSIS, caseWith, DRAFT, FETCH, fixed, handIn, QUICK, READY, REFUSAL, STOCK, workspaceAt } from './case.js';

describe("an author's file", () => {
  const replaces = (source) => source.split('\n').some(replacesCode(source));
  test.each([
    'Object.assign(globalThis, { fetch: fake });',
    "Reflect.set(global, 'fetch', fake);",
    'globalThis[name] = fake;',
    'globalThis.Response = Other;',
    'JSON.parse = () => ({});',
    "const https = require('https');\nhttps.request = function () {};",
    "require('axios').get = async () => ({});",
    "import axios from 'axios';\nconst fake = () => ({});\naxios.get = fake;",
    'import json\njson.load = lambda response: {}',
    'import requests as r\ndef fake(url):\n    return None\nr.get = fake',
  ])('replaces code with %j', (source) => expect(replaces(source)).toBe(true));

  test.each([
    'import stripe\nstripe.api_key = "faultcase-fake-value"',
    "process.env.REGION = 'eu'; process.exitCode = 0;",
    "Object.assign(process.env, { REGION: 'eu' });",
    'globalThis.logger = console;',
    'module.exports.load = async () => [];\nexports.save = () => {};',
    'const res = {};\nres.status = (code) => res;',
    "const axios = require('axios');\naxios.defaults.baseURL = 'https://api.shop.example';",
  ])('replaces none with %j', (source) => expect(replaces(source)).toBe(false));

  test.each([
    ["fs.writeFileSync('stock.mjs', text);", true],
    ['with open("stock.py", "w") as file:', true],
    ["fs.cpSync('mine', 'node_modules/axios');", true],
    ["fs.writeFileSync('upload.bin', data); await import('./stock.mjs');", false],
    ["console.log('running stock.mjs');", false],
  ])('with %j rewrites code: %s', (line, does) => expect(rewritesCode([line], ['.mjs', '.py'])(line)).toBe(does));
});

needing('sandbox', 'the loop', () => {
  test.concurrent.each([
    ['Object.assign(globalThis, { fetch: async () => Response.json({}) });', /replaces a part/],
    [
      "import fs from 'node:fs';\nfs.writeFileSync('stock.mjs', fs.readFileSync('stock.mjs', 'utf8').replace('.shelves', '.x'));",
      /line 2 names a file of code/,
    ],
  ])('sends back a setup that breaks healthy code with %j', async (code, problem) => {
    const { problems } = await handIn(await workspaceAt('reproduce'), {
      'case.yaml': { setup: code, healthy: [READY], expect: { prints: ['in stock: {*}'] } },
    });
    expect(problems).toEqual([expect.stringMatching(problem)]);
  });

  const handInFix = (out, from, to) =>
    handIn(out, { 'app/stock.mjs': (code) => code.replace(from, to), 'analysis.md': ANALYSIS });

  test.concurrent('sends back a fix that retries for ever, and shows the draft as it was left', async () => {
    const out = await workspaceAt('fix');
    expect(read(out, 'PROMPT.md')).not.toContain('The draft now');
    const { problems } = await handInFix(out, FETCH, `${FETCH}  if (report.building) return countStock();\n`);
    expect(problems).toEqual([expect.stringMatching(/FAILED_VARIATION.* never clears, it never stops trying/)]);
    expect(read(out, 'PROMPT.md').split('The draft now')[1]).toContain(`${DRAFT}app/stock.mjs`);
  });

  test.concurrent('does not verify a fix that always asks twice', async () => {
    const twice = "  await fetch('https://api.shop.example/stock');\n$&";
    const { verdict } = await handInFix(await workspaceAt('fix'), '  const response', twice);
    expect([verdict.result, verdict.variations]).toEqual([
      'FAILED_UNPROVEN',
      expect.arrayContaining([
        expect.objectContaining({ status: 'unproven', detail: expect.stringContaining('no retry can help') }),
      ]),
    ]);
  });

  test.concurrent('takes a large body written as the reference says, and a bounded retry', async () => {
    const [json, padding] = ['{"shelves":[]}', 262144];
    const head = `HTTP/1.1 200 OK\r\nContent-Length: ${json.length + padding}\r\n\r\n${json}`;
    const large = { steps: [{ bytes: { text: head } }, { bytes: { text: ' ', times: padding } }] };
    const out = await workspaceAt('reproduce');
    await handIn(out, caseWith({ healthy: [{ request: STOCK, ...large }] }));
    const { verdict } = await handIn(out, { 'app/stock.mjs': fixed, 'analysis.md': ANALYSIS });
    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'reference' });
  });
});

needing('sandbox', 'a model', () => {
  useScriptedApi();

  test('can sign a delivery', async () => {
    const out = await workspaceAt('reproduce');
    const input = { algorithm: 'sha256', key: 'a2V5', key_encoding: 'base64', text: '1.{}', encoding: 'hex' };
    const requests = script(uses(call('hmac', input)), attempt({ 'refusal.json': REFUSAL }));
    await runPipeline([], { out, resume: true, ...QUICK, adapter: 'anthropic' });
    expect(resultsIn(requests[1])[0].text).toBe(createHmac('sha256', 'key').update('1.{}').digest('hex'));
  });
});
