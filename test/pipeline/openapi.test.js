import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { FaultcaseError } from '../../src/core/errors.ts';
import { readOpenApi } from '../../src/pipeline/ticket/openapi/openapi.ts';
import { holds, soup } from '../support/property.js';

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const object = (properties, required) => ({ type: 'object', properties, required });
const json = (media) => ({ content: { 'application/json': media } });
const ask = (document, path = '/it', method = 'GET') =>
  readOpenApi('api.json', JSON.stringify(document)).responsesFor(method, new URL(path, 'https://other.example'));
const answering = (responses, schemas) => ({
  openapi: '3.1.0',
  paths: { '/it': { get: { responses } } },
  components: { schemas },
});
const bodyOf = (media, schemas) => JSON.parse(ask(answering({ 200: json(media) }, schemas))[0].body);

describe('a request', () => {
  const paths = ['/orders', '/orders/{id}', '/orders/latest', '/files/{name}.{kind}', '/items', '/{tenant}'];
  const shop = {
    openapi: '3.0.3',
    servers: [{ url: 'https://{region}.shop.example/{base}', variables: { base: { default: 'shop/v2' } } }],
    paths: Object.fromEntries(paths.map((path) => [path, { get: { responses: { 204: {} } } }])),
  };

  it.each([
    ['/shop/v2/orders?limit=1', '/orders'],
    ['/shop/v2/orders/', '/orders'],
    ['/shop/v2/orders/a%2Fb', '/orders/{id}'],
    ['/shop/v2/orders/latest', '/orders/latest'],
    ['/shop/v2/files/a.b.pdf', '/files/{name}.{kind}'],
    ['/shop/v2/acme', '/{tenant}'],
    ['/gateway/shop/v2/orders/7', '/orders/{id}'],
    ['/orders', '/orders'],
    ['/shop/v2/files/readme', undefined],
    ['/shop/v2/orders/7/items', undefined],
  ])('%s is for %s', (path, template) => expect(ask(shop, path)[0]?.operation).toBe(template && `GET ${template}`));

  it('with another method has no response', () => expect(ask(shop, '/shop/v2/orders', 'POST')).toEqual([]));
});

it('gives every status, the healthy one first, with its headers', () => {
  const headers = { 'Retry-After': { schema: { type: 'integer' } }, Link: { example: '</it?page=2>; rel="next"' } };
  const responses = { default: json({ example: '{"oops": 1}' }), 429: { headers }, '2XX': json({ example: [1] }) };
  const type = { 'content-type': 'application/json' };
  expect(ask(answering(responses))).toEqual([
    { operation: 'GET /it', status: 200, headers: type, body: '[1]' },
    { operation: 'GET /it', status: 429, headers: { 'retry-after': '1' }, body: undefined },
    { operation: 'GET /it', status: 500, headers: type, body: '{"oops":1}' },
  ]);
});

it('reads Swagger 2, in YAML as people save it', () => {
  const yaml = stringify({
    swagger: 2,
    basePath: '/base',
    paths: {
      '/pets': { get: { responses: { 200: { schema: { type: 'array', items: { $ref: '#/definitions/a~1pet' } } } } } },
      '/ping': { get: { produces: ['text/plain'], responses: { 200: { examples: { 'text/plain': 'pong' } } } } },
    },
    definitions: { 'a/pet': object({ born: { type: 'string', example: '2020-02-03' } }) },
  });
  for (const text of [yaml, yaml.replaceAll('\n', '\r'), `\ufeff# Pets\r\n---\r\n${yaml.replaceAll('\n', '\r\n')}`]) {
    const first = (path) => readOpenApi('api.yaml', text).responsesFor('get', new URL(`http://x.example${path}`))[0];
    expect(first('/base/pets').body).toBe('[{"born":"2020-02-03"}]');
    expect(first('/base/ping')).toMatchObject({ headers: { 'content-type': 'text/plain' }, body: 'pong' });
  }
});

describe('a body', () => {
  it('is the example where there is one', () => {
    const schema = object({ id: { type: 'integer' } });
    expect(bodyOf({ schema, examples: { a: ref('A') } }, { A: { value: { id: 7 } } })).toEqual({ id: 7 });
  });

  it.each([
    [{ type: 'string', format: 'date' }, '2024-01-15'],
    [{ type: 'record', properties: { id: { type: 'Integer' } } }, { id: 1 }],
    [{ type: 'string', minLength: 9 }, 'examplexx'],
    [{ type: ['null', 'string'], enum: [null, 'paid'] }, 'paid'],
    [{ type: 'integer', nullable: true, minimum: 5, exclusiveMinimum: true }, 6],
    [{ type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 1 }, 0.5],
    [{ type: 'integer', minimum: 12, multipleOf: 5 }, 15],
    [{ anyOf: [{ type: 'null' }, { type: 'boolean' }] }, true],
    [{ type: 'array', minItems: 2, items: { const: 0 } }, [0, 0]],
    [{ allOf: [ref('Cat'), object({ age: { default: 3 } })] }, { kind: 'example', age: 3 }],
    [{ oneOf: [ref('Cat')], discriminator: { propertyName: 'kind' } }, { kind: 'Cat' }],
    [object({ password: { type: 'string', writeOnly: true }, error: ref('Cat'), far: { $ref: 'x.yaml#/A' } }), {}],
    [ref('Tree'), { children: [], root: null }],
  ])('for %j is %j', (schema, value) => {
    const Tree = object({ parent: ref('Tree'), root: ref('Tree'), children: { items: ref('Tree') } }, ['root']);
    expect(bodyOf({ schema }, { Cat: object({ kind: { type: 'string' } }), Tree })).toEqual(value);
  });

  it.each([
    [
      { data: [{ next: 'kept' }], has_more: true, meta: { next_cursor: 'abc', total_pages: 9, total_count: 90 } },
      { data: [{ next: 'kept' }], has_more: false, meta: { next_cursor: null, total_pages: 1, total_count: 1 } },
    ],
    [
      { results: [1, 2], count: 50, next: 'https://x.example/?page=2' },
      { results: [1, 2], count: 2, next: null },
    ],
    [
      { lines: [1], total: 1999 },
      { lines: [1], total: 1999 },
    ],
  ])('%j says that it is the last page', (example, body) => expect(bodyOf({ example })).toEqual(body));

  it('stays small where every schema leads to every other, and keeps its own fields', () => {
    const names = Array.from({ length: 40 }, (_, i) => `S${i}`);
    const links = Object.fromEntries(names.map((name) => [name, ref(name)]));
    const schemas = Object.fromEntries(names.map((name) => [name, object({ ...links, id: { type: 'integer' } })]));
    const body = bodyOf({ schema: ref('S0') }, schemas);
    expect(body).toMatchObject({ id: 1, S39: {} });
    expect(JSON.stringify(body).length).toBeLessThan(100_000);
  });
});

it.each([
  ['', 'api is not an OpenAPI or Swagger description'],
  ['<html>Sign in</html>', 'api is not an OpenAPI or Swagger description'],
  ['{"openapi": "3.0.0", ', 'api: not valid JSON'],
  ['openapi: [3', 'api: not valid YAML'],
  ['swagger: "1.2"', 'api is of version 1.2'],
  ['openapi: 3.1.0\nwebhooks: {}', 'api describes no paths'],
  [
    'openapi: 3.0.0\npaths: {/it: {get: {responses: {200: {content: {application/json: {example: &a [*a]}}}}}}}',
    'api: the 200 response of GET /it is over 4 MB, or nests deeper',
  ],
])('refuses %j', (text, message) =>
  expect(() => readOpenApi('api', text).responsesFor('GET', new URL('https://x.example/it'))).toThrow(message),
);

it('gives JSON for any schema, however wrong', () => {
  const words = ['object', 'array', 'string', 'integer', 'null', '#/components/schemas/A', '#/components/schemas/B'];
  const keys = `type $ref properties items allOf oneOf enum required example minimum minItems minLength multipleOf
    discriminator propertyName format next __proto__`.split(/\s+/);
  const { schema } = fc.letrec((tie) => ({
    schema: fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 5 }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...words, null, true, -1, 0, 1e300),
      tie('schema'),
      fc.array(tie('value'), { maxLength: 3 }),
    ),
  }));
  return holds(schema, schema, (A, B) => expect(bodyOf({ schema: ref('A') }, { A, B })).toBeDefined());
});

it('reads any text, or refuses it by name', () =>
  holds(
    soup('openapi: 3.0.0\n', 'paths:\n', ' /it:', ' get:', '\n ', '{', '}', '[', '"', '&a ', '*a', '<<: '),
    (text) => {
      try {
        expect(readOpenApi('api', text).responsesFor('GET', new URL('https://x.example/it'))).toEqual([]);
      } catch (error) {
        expect([error instanceof FaultcaseError, error.message]).toEqual([true, expect.stringMatching(/^api\b/)]);
      }
    },
  ));
