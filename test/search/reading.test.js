import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { nodeAuthoring } from '../../src/ecosystem/node/authoring.ts';
import { pythonAuthoring } from '../../src/ecosystem/python/authoring.ts';
import { literalsIn } from '../../src/pipeline/reproduce/baseline/samples.ts';
import { graft } from '../../src/pipeline/reproduce/baseline/shape.ts';
import { readsInComplaint } from '../../src/pipeline/reproduce/baseline/validation.ts';
import { quotedArguments, sampleArguments } from '../../src/pipeline/reproduce/callers/arguments.ts';
import { jsonIn, withoutWrapping } from '../../src/pipeline/reproduce/search/errors.ts';
import { schemeIn, secretIn } from '../../src/pipeline/reproduce/webhooks/signing.ts';
import { readsFromResults } from '../../src/pipeline/reproduce/world/chains.ts';
import { holds, soup } from '../support/property.js';

const bodyFor = (code) => graft(undefined, readsFromResults(code), literalsIn(code));
const callablesIn = (authoring, text, extension) =>
  authoring.calling.callables(text, authoring.readProgram(text, extension));

describe('a body from the text of a program', () => {
  it.each([
    [
      'reply = client.chat.create()\nprint(reply.choices[0].message.content.strip())',
      { choices: [{ message: { content: 'sample-content' } }] },
    ],
    [
      'const page = await list();\nfor (const { id, price } of page.data) sum += price.net;',
      { data: [{ id: 'sample-id', price: { net: 42 } }] },
    ],
    [
      'const { items, hasMore } = await list();\nitems.map((item) => item.createdAt);',
      { items: [{ createdAt: '2026-01-01T00:00:00Z' }], hasMore: false },
    ],
    [
      "const job = await get();\nif (job.state === 'failed' || job.errors.length) fail(); if (job.state !== 'done') wait();",
      { state: 'done', errors: [] },
    ],
  ])('%s', (code, body) => expect(bodyFor(code)).toEqual(body));

  it('follows what a validator asks for', () => {
    const zod = JSON.stringify([{ path: ['items', 2, 'deleted'], expected: 'boolean' }]);
    const pydantic =
      '1 validation error for Page\nmeta.size\n  Input should be a valid integer [type=int_parsing, input_value=None]';
    const reads = [zod, pydantic].flatMap((message) => readsInComplaint({ message }));
    expect(graft({ meta: { size: 'x', kept: 1 } }, reads, {})).toEqual({
      meta: { size: 42, kept: 1 },
      items: [{ deleted: false }],
    });
  });

  it('is JSON, and pollutes nothing, whatever the text', () =>
    holds(
      soup(
        'const ',
        'a',
        'b',
        ' = ',
        'await ',
        '.',
        '__proto__',
        'constructor',
        '[0]',
        "['k']",
        '.map(',
        '(',
        ')',
        '{',
        '}',
        ',',
        'for (',
        ' of ',
        ';',
        '\n',
        " === 'x'",
      ),
      (code) => {
        const body = bodyFor(code);
        expect(JSON.parse(JSON.stringify(body))).toEqual(body);
        expect(Object.keys(Object.prototype)).toEqual([]);
      },
    ));
});

describe('what can be called', () => {
  it('in JavaScript and TypeScript', () => {
    const brief = (text, extension) =>
      callablesIn(nodeAuthoring, text, extension).map(({ name, exportedAs, owner }) => [name, exportedAs, owner?.name]);
    expect(brief('function a() {}\nconst b = () => 1;\nmodule.exports = { c: a, d() {} };')).toEqual([
      ['a', 'c', undefined],
      ['b', undefined, undefined],
      ['d', 'd', undefined],
    ]);
    expect(brief('export default class S { constructor() {} get x() {} run() {} }', '.mjs')).toEqual([
      ['run', 'default', 'S'],
    ]);
    const [{ parameters, text }] = callablesIn(
      nodeAuthoring,
      "export const f = (ids: string[], n: number, mode: 'a' | 'b', { to }: Mail, more?: X) => to;",
      '.ts',
    );
    expect(sampleArguments(parameters, text)).toEqual([['sample-id'], 42, 'a', { to: 'sample-to' }]);
  });

  it('in Python', () => {
    const found = callablesIn(
      pythonAuthoring,
      'def a(x: int, y=(1, 2)):\n    def inner(): pass\nclass S:\n    def __init__(self, key): pass\n    def b(self, *, z): pass\n',
    );
    expect(found).toMatchObject([
      {
        name: 'a',
        parameters: [
          { name: 'x', type: 'int', isOptional: false },
          { name: 'y', isOptional: true },
        ],
      },
      { name: 'b', owner: { name: 'S', parameters: [{ name: 'key' }] }, parameters: [{ name: 'z', byKeyword: true }] },
    ]);
  });

  it.each([
    [nodeAuthoring, 'app.js', 'function f(x) {}'],
    [pythonAuthoring, 'app.py', 'def f(x): pass'],
  ])('gives a caller that is a program, whatever the arguments hold (%#)', (authoring, path, text) =>
    holds(fc.array(fc.jsonValue({ stringUnit: 'binary' }), { maxLength: 2 }), (args) => {
      const file = { path, text, program: authoring.readProgram(text) };
      const caller = authoring.calling.caller({
        file,
        callable: callablesIn(authoring, text)[0],
        args,
        ownerArgs: [],
        failure: { crashed: true },
      });
      expect(authoring.readProgram(caller.text)).toMatchObject({ packages: [] });
    }),
  );
});

describe('what a ticket quotes', () => {
  it('arguments, where they are data', () => {
    expect(quotedArguments('f', 'f(order) fails, as in f(\'a\', None, { to: "x: y" })')).toEqual([
      'a',
      null,
      { to: 'x: y' },
    ]);
    expect(quotedArguments('f', 'if(1) and f(order)')).toBeUndefined();
  });

  it('a body, also as Python prints it', () => {
    expect(jsonIn("Error code: 429 - {'error': {'message': \"it's full\", 'param': None}}")).toEqual([
      { error: { message: "it's full", param: null } },
    ]);
  });

  it("the server's words, inside the client's", () => {
    expect(withoutWrapping('API: no (x)', 'API: API: no (x) (x)', 'API: no (x)')).toBe('no');
    expect(withoutWrapping('no', 'Other: no', 'API: no')).toBeUndefined();
  });

  it('never a crash', () =>
    holds(soup('{', '}', "'", '"', '\\', ':', ',', 'None', 'f(', ')', 'a', '1'), (text) => {
      expect(jsonIn(text)).toBeInstanceOf(Array);
      expect(quotedArguments('f', text) ?? []).toBeInstanceOf(Array);
    }));
});

it.each([
  ["get('Stripe-Signature')", 'stripe-signature', (hex) => `t=7,v1=${hex('7.{}')}`],
  ["headers['x-slack-signature']", 'x-slack-signature', (hex) => `v0=${hex('v0:7:{}')}`],
  ["headers['x-shop-signature']", 'x-shop-signature', (hex) => hex('{}')],
])('signs as a handler that reads %s expects', (code, header, expected) => {
  const secret = secretIn(code, { API_SECRET: 'other', WEBHOOK_SECRET: 'fake' });
  expect(schemeIn(code).headers('{}', secret, 7)[header]).toBe(
    expected((text) => createHmac('sha256', 'fake').update(text).digest('hex')),
  );
});
