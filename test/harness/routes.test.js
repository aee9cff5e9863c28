// The same fixture and requests must give the same replies and journal in every language.
import { describe, expect, it } from 'vitest';
import { fails, HOST, KEEP_ALIVE, request, route, says, startMock as start } from './mocks.js';

describe('the mock', () => {
  it('routes by headers and body', async () => {
    const mock = await start([
      route({ headers: { Authorization: 'Bearer fake' } }, says('exact')),
      route({ headers: { Authorization: '*', 'X-Debug': null } }, says('any')),
      route({ body: 'a=1' }, says('whole')),
      route({ body_contains: 'a=1' }, says('part')),
      route({}, says('rest')),
    ]);
    for (const [headers, body, answer] of [
      [{ authorization: 'Bearer fake' }, '', 'exact'],
      [{ authorization: '' }, '', 'any'],
      [{ authorization: 'other', 'x-debug': '1' }, '', 'rest'],
      [{}, 'a=1', 'whole'],
      [{}, 'b=2&a=1', 'part'],
      [{}, 'a=2', 'rest'],
    ]) {
      const { received } = await mock.send(request('POST /', { ...headers, 'Content-Length': body.length }, body));
      expect(received.split('\r\n\r\n')[1]).toBe(answer);
    }
  });

  it("takes a method that Node's own parser does not know", async () => {
    const mock = await start([route({ method: 'LIST' }, says('keys')), route({}, says('rest'))]);
    const { received } = await mock.send(request('LIST /a', KEEP_ALIVE) + request('GET /a'));
    expect(received).toMatch(/200 OK.*keys.*200 OK.*rest$/s);
  });

  it('leaves the first requests that match to later routes, where a route comes after them', async () => {
    const mock = await start([{ ...route({ path: '/a' }, says('late')), after: 2 }, route({}, says('rest'))]);
    const answers = await mock.bodies('GET /a', 'GET /b', 'GET /a', 'GET /a', 'GET /a');
    expect(answers).toEqual(['rest', 'rest', 'rest', 'late', 'late']);
  });

  it('answers nothing past the script of a route that does not repeat', async () => {
    const mock = await start([
      { ...route({ path: '/a' }, says('once')), repeat: false },
      { ...route({ path: '/b' }, fails('down')), repeat: false },
      route({ path: '/a' }, says('rest')),
    ]);
    const answers = await mock.bodies('GET /a', 'GET /a', 'GET /b', 'GET /b');
    expect(answers).toEqual(['once', 'rest', 'down', expect.stringContaining('no route')]);
  });

  it('tells a request with only the listed headers from one with more', async () => {
    const headers = { Host: '*', connection: '*', 'X-Key': 'old' };
    const mock = await start([route({ headers, only_headers: true }, says('same')), route({}, says('changed'))]);
    for (const [sent, answer] of [
      [{ 'x-key': 'old' }, 'same'],
      [{ 'x-key': 'old', 'x-version': '2' }, 'changed'],
      [{}, 'changed'],
    ]) {
      expect((await mock.send(request('GET /', sent))).received.split('\r\n\r\n')[1]).toBe(answer);
    }
  });

  it('takes {*} in a header or a body for one value, and no more', async () => {
    const mock = await start([
      route({ headers: { Authorization: 'Sig t={*},v=(1)' } }, says('header')),
      route({ body: '{"nonce":"{*}"}' }, says('json')),
      route({ body: 'a={*}&b={*}' }, says('form')),
      route({}, says('rest')),
    ]);
    for (const [headers, body, answer] of [
      [{ authorization: 'Sig t=17,v=(1)' }, '', 'header'],
      [{ authorization: 'Sig t=17,v=1' }, '', 'rest'],
      [{ authorization: 'Sig t=1 7,v=(1)' }, '', 'rest'],
      [{}, '{"nonce":"f3-a"}', 'json'],
      [{}, '{"nonce":"f3","more":"x"}', 'rest'],
      [{}, 'a=&b=2', 'form'],
      [{}, 'a=1&b=2&c=3', 'rest'],
    ]) {
      const { received } = await mock.send(request('POST /', { ...headers, 'Content-Length': body.length }, body));
      expect(received.split('\r\n\r\n')[1], JSON.stringify([headers, body])).toBe(answer);
    }
  });

  it('journals a stated reply as stated when it repeats, unlike an observed one', async () => {
    const source = { kind: 'stated', by: 'case.yaml' };
    const mock = await start([
      { ...route({ path: '/up' }, says('up')), source },
      { ...route({ path: '/down' }, fails('down')), repeat: true, source },
      route({ path: '/seen' }, says('seen')),
    ]);
    await mock.bodies(...['up', 'up', 'down', 'down', 'seen', 'seen'].map((path) => `GET /${path}`));
    const sources = (await mock.journal()).map((entry) => entry.source);
    expect(sources).toEqual(['stated', 'stated', 'stated', 'stated', 'observed', 'inferred']);
  });

  it('routes by the state that replies have set', async () => {
    const mock = await start([
      route({ path: '/in' }, { ...says('+'), set: { user: 'in' } }),
      route({ path: '/out' }, { ...says('-'), set: { user: 'out' } }),
      route({ path: '/me', state: { user: null } }, says('new')),
      route({ path: '/me', state: { user: 'in' } }, says('known')),
    ]);
    const answers = await mock.bodies(...['me', 'in', 'me', 'out', 'me', 'in', 'me'].map((path) => `GET /${path}`));
    expect(answers).toEqual(['new', '+', 'known', '-', expect.stringContaining('no route'), '+', 'known']);
    expect((await mock.journal())[4].nearest_route).toBe('* */me, which differs in state');
  });

  it('tells a reused connection from a new one, and repeats a fault where the route says so', async () => {
    const mock = await start([
      { ...route({ reused: true }, says('<1>'), fails('<2>')), repeat: true },
      route({ reused: false }, says('<new>')),
    ]);
    const { received } = await mock.send(request('GET /', KEEP_ALIVE).repeat(3) + request('GET /'));
    expect(received.match(/<\w+>/g)).toEqual(['<new>', '<1>', '<2>', '<2>']);
    expect(await mock.bodies('GET /')).toEqual(['<new>']);
  });

  it('routes by host, method, path and query, in order', async () => {
    const mock = await start([
      route({ host: 'other.example' }, says('host')),
      route({ method: 'post' }, says('method')),
      route({ path: '/a', query: { tag: ['x y', ''], page: '2' } }, says('query')),
      route({ path: '/a/*/c d' }, says('star')),
      route({ host: HOST.toUpperCase() }, says('rest')),
    ]);
    const asked = {
      'POST /a': 'method',
      'GET /a?page=2&more=1&tag=x+y&tag=': 'query',
      'GET /a?page=2&tag=&tag=x+y': 'rest',
      'GET /a/7/c%20d': 'star',
      'GET /z/../a/7/./c%20d': 'star',
      'GET /a//c%20d': 'rest',
      'GET /a/7/8/c%20d': 'rest',
      'GET http://OTHER.example:80/a': 'host',
    };
    expect(await mock.bodies(...Object.keys(asked))).toEqual(Object.values(asked));
  });

  it('repeats the last healthy reply after a script, else lets a later route answer, else goes on failing', async () => {
    const mock = await start([
      route({ path: '/a' }, says('1'), says('2'), fails('3')),
      route({ path: '/b' }, fails('4')),
      route({ path: '/b' }, says('5')),
      route({ path: '/c' }, fails('6'), fails('7')),
    ]);
    expect((await mock.bodies(...[...'aaaabbbccc'].map((path) => `GET /${path}`))).join('')).toBe('1232455677');
    const sources = (await mock.journal()).map(({ route, reply, source }) => `${route}${reply}${source[0]}`);
    expect(sources.join(' ')).toBe('00o 01o 02o 01i 10o 20o 20i 30o 31o 31i');
  });

  it('journals each request with its headers and body', async () => {
    const mock = await start([route({ method: 'PUT' }, fails('no'))]);
    await mock.send(
      request(
        'PUT /a"b?q=1',
        { 'Transfer-Encoding': 'chunked', 'X-A': '1', 'x-a': '2' },
        '2\r\nÃ©\r\n1\r\n!\r\n0\r\n\r\n',
      ),
      true,
    );
    const { received } = await mock.send(
      request('PUT /', { 'Content-Length': 70_000, Expect: '100-continue' }, 'x'.repeat(70_000)),
    );
    expect(received).toMatch(/^HTTP\/1.1 100 Continue\r\n\r\nHTTP\/1.1 503/);
    const [first, second] = await mock.journal();
    expect(first).toEqual({
      method: 'PUT',
      url: `https://${HOST}/a%22b?q=1`,
      headers: { host: HOST, connection: 'close', 'transfer-encoding': 'chunked', 'x-a': '1, 2' },
      body: 'é!',
      at: expect.closeTo(Date.now(), -6),
      connections: 1,
      route: 0,
      reply: 0,
      source: 'observed',
      status: 503,
      fault: 'http_503',
    });
    expect(second.body).toHaveLength(64 * 1024);
  });

  it('answers an unscripted request with 501, names the nearest route, and gives up on the fifth', async () => {
    const mock = await start([
      route({ host: HOST, method: 'GET', path: '/users' }, says('')),
      route({ host: HOST, method: 'GET', path: '/orders', query: { state: 'on hold' } }, says('')),
      route({ host: HOST, method: 'GET', path: '/other', query: { a: '1' } }, says('')),
    ]);
    const [body] = await mock.bodies(...Array(4).fill('POST /orders'));
    expect(JSON.parse(body)).toEqual({ error: `faultcase: no route for http://${HOST}/orders` });
    const { journal, gaveUp } = await mock.state();
    expect(gaveUp).toBeNull();
    expect(journal[0]).toMatchObject({ route: null, reply: null, source: 'unscripted', status: null, fault: null });
    expect(journal[0].nearest_route).toBe(`GET ${HOST}/orders?state=on+hold, which differs in method and query`);
    expect((await mock.send(request('POST /orders'))).received).toMatch(/^HTTP\/1.1 501 Not Implemented/);
    expect((await mock.state()).gaveUp).toBe(
      `the program keeps asking for POST http://${HOST}/orders, which no route matches`,
    );
  });

  it('gives up past its budget of requests', async () => {
    const mock = await start([route({}, says(''))]);
    await mock.send(request('GET /', KEEP_ALIVE).repeat(2000) + request('GET /'));
    const { journal, gaveUp } = await mock.state();
    expect([journal.length, gaveUp]).toEqual([2000, 'the program made more than 2000 requests']);
  });

  it('journals a host that its certificate does not cover', async () => {
    const mock = await start([]);
    expect((await mock.send(request('GET /'), true, 'shop.example')).ending).toBe('ERR_TLS_CERT_ALTNAME_INVALID');
    expect(await mock.journal()).toEqual([
      {
        method: 'CONNECT',
        url: 'https://shop.example/',
        headers: {},
        body: '',
        at: expect.closeTo(Date.now(), -6),
        route: null,
        reply: null,
        source: 'unscripted',
        status: null,
        fault: null,
      },
    ]);
  });
});
