import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readLogFailure } from '../../src/pipeline/log-failure.ts';
import { printChain } from '../../src/pipeline/ticket/formats/sentry-traces.ts';
import { readOpenApi } from '../../src/pipeline/ticket/openapi/openapi.ts';
import { headersOf } from '../../src/pipeline/ticket/traffic/recorded.ts';
import { readCassette } from '../../src/pipeline/ticket/traffic/vcr.ts';
import { tracesIn } from '../../src/signature/command/failures.ts';
import { file, fixture, read } from '../support/files.js';
import { holds } from '../support/property.js';

const misread = (name) => fixture('misreads', name);

describe('a Sentry event', () => {
  const thrown = (type, value, frames, module) => ({ type, value, module, stacktrace: { frames } });
  const readEvent = (platform, ...values) =>
    readLogFailure(file('event.json', JSON.stringify({ event_id: 'e', platform, exception: { values } })), {});

  it('has the fingerprint of its log, though a frame has no line', async () => {
    const [event, log] = await Promise.all(
      ['json', 'control.log'].map((end) => readLogFailure(misread(`sentry-frame-without-line.${end}`), {})),
    );
    expect([event.fingerprint, event.failure.frames]).toEqual([log.fingerprint, [['app/load', 'load']]]);
  });

  it.each([
    ['java', 'java.lang.IllegalStateException', 'app/com/shop/Cart'],
    ['php', 'RuntimeException', 'app/src/Cart'],
  ])('from %s is read as that language', async (language, exception_type, module) =>
    expect(await readLogFailure(misread(`sentry-${language}.json`), {})).toMatchObject({
      language,
      failure: { exception_type, message: 'cart is empty', frames: [[module, 'total']] },
    }),
  );

  it.each([
    ['node', 'node', 'js', 'CartError'],
    ['python', 'python', 'py', 'CartError'],
    ['java', 'java', 'java', 'CartError'],
    ['php', 'php', 'php', 'CartError'],
    ['ruby', 'ruby', 'rb', 'CartError'],
    ['go', 'go', 'go', 'panic'],
    ['native', 'rust', 'rs', 'panic'],
    ['other', 'python', 'py', 'CartError'],
  ])('from %s keeps its frames and its cause', async (platform, language, extension, exception_type) => {
    const [abs_path, prefix] = [`/srv/cart.${extension}`, language === 'rust' ? 'shop::' : ''];
    const frames = [
      { abs_path, function: `${prefix}pay`, lineno: 20 },
      { abs_path, function: `${prefix}each` },
      { abs_path, function: `${prefix}total`, lineno: 9 },
    ];
    const found = await readEvent(platform, thrown('RowError', 'no row', frames), thrown('CartError', 'empty', frames));
    const causes = exception_type === 'panic' ? [] : [{ exception_type: 'RowError', message: 'no row' }];
    expect(found).toMatchObject({ language, failure: { exception_type, message: 'empty', causes } });
    expect(found.failure.frames.map(([, name]) => name)).toEqual(['pay', 'each', 'total']);
  });

  it("from a platform that is not read is not taken for Node's", async () => {
    const frames = [{ filename: 'Cart.cs', module: 'Shop.Cart', function: 'Total', lineno: 9 }];
    expect(await readEvent('csharp', thrown('InvalidOperationException', 'empty', frames, 'System'))).toBeUndefined();
  });

  it("keeps Node's own frames, among any that have no place", () =>
    holds(fc.array(fc.constantFrom('', '<anonymous>', 'native', '[native code]', 'index 0', 'unknown')), (paths) => {
      const frame = (path, name = 'builtIn', line = 0) => ({ path, name, line, column: line, module: '', source: '' });
      const frames = [frame('/a/b.js', 'outer', 1), ...paths.map((path) => frame(path)), frame('/a/b.js', 'inner', 2)];
      const stdout = printChain('node', [{ type: 'Error', message: 'no', module: '', frames }]);
      expect(tracesIn({ stdout, stderr: '' })[0].failure.frames.map(([, name]) => name)).toEqual(['outer', 'inner']);
    }));
});

describe("a path's parameter that takes slashes", () => {
  const ask = (api, path) => api.responsesFor('GET', new URL(path, 'https://api.example.test'))[0];
  const get = (...parameters) => ({ get: { parameters, responses: { 200: {} } } });
  const api = readOpenApi(
    'api.json',
    JSON.stringify({
      openapi: '3.0.3',
      servers: [{ url: '/v1' }],
      components: { parameters: { branch: { name: 'branch', in: 'path', 'x-multi-segment': true } } },
      paths: {
        '/branches/{branch}': get({ $ref: '#/components/parameters/branch' }),
        '/branches/{branch}/protection': get({ $ref: '#/components/parameters/branch' }),
        '/objects/{key+}': get(),
        '/objects/{key}/{version}': get(),
        '/orders/{id}': get({ name: 'id', in: 'path' }),
      },
    }),
  );

  it('gets its response', () => {
    const described = readOpenApi('api.json', read(misread('openapi-multi-segment.json')));
    expect(ask(described, '/files/src/x.js')).toMatchObject({ status: 200, body: '{"size":1}' });
  });

  it.each([
    ['/v1/branches/fix/cart', 'GET /branches/{branch}'],
    ['/v1/branches/fix/cart/protection', 'GET /branches/{branch}/protection'],
    ['/objects/a/b/c', 'GET /objects/{key+}'],
    ['/v1/branches', undefined],
    ['/v1/orders/1/items', undefined],
  ])('in %s is for %s', (path, operation) => expect(ask(api, path)?.operation).toBe(operation));
});

describe('recorded headers', () => {
  it("are read from vcrpy's pairs", () =>
    expect(readCassette('a.yaml', read(misread('vcr-header-pairs.yaml')))[0].headers).toEqual([
      ['content-type', 'application/json'],
      ['retry-after', '5'],
    ]));

  it('are the same in every form of list', () =>
    holds(fc.array(fc.tuple(fc.stringMatching(/^x-[a-z]{1,8}$/), fc.stringMatching(/^[\w:/]{1,8}$/))), (pairs) => {
      const forms = [
        pairs,
        pairs.flat(),
        pairs.map(([name, value]) => [name, [value]]),
        pairs.map(([name, value]) => ({ name, value })),
        pairs.map(([name, value]) => ({ [name]: value })),
        pairs.map(([name, value]) => `${name}: ${value}\r\n`),
      ];
      for (const form of forms) expect(headersOf(form)).toEqual(pairs);
    }));
});
