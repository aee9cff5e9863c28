import { expect, it } from 'vitest';
import { inBothLanguages, OK, ORDERS, play as playIn, replying, SOURCE } from './programs.js';

// Each prints what it is sent, and does as the path says.
const SERVERS = {
  node: `import http from 'node:http';
    async function handle(request, response) {
      let body = '';
      for await (const chunk of request.setEncoding('utf8')) body += chunk;
      const [, status, act] = request.url.split('/');
      console.log(request.method, request.headers['x-signature'], body);
      if (act === 'logs') console.error(new RangeError('bad signature'));
      if (act === 'prints') console.error(new RangeError('printed').stack);
      if (act === 'hangs') return;
      if (act === 'drops') return request.socket.destroy();
      response.writeHead(Number(status)).end('not\\n today');
      if (act === 'calls') setTimeout(() => fetch('${ORDERS}'), 400);
    }
    http.createServer(handle).listen(0);`,
  python: `import logging, sys, threading, urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
class RangeError(Exception): pass
def handle(self):
    _, status, act = self.path.split("/")
    print(self.command, self.headers["x-signature"], self.rfile.read(int(self.headers["content-length"])).decode())
    if act == "logs": logging.error("no", exc_info=RangeError("bad signature"))
    if act == "prints": print('Traceback (most recent call last):\\n  File "a.py", line 1, in b\\nRangeError: printed', file=sys.stderr)
    if act == "hangs": threading.Event().wait()
    if act == "drops": return
    self.send_response(int(status))
    self.end_headers()
    self.wfile.write(b"not\\n today")
    if act == "calls": threading.Timer(0.4, urllib.request.urlopen, ["${ORDERS}"]).start()
HTTPServer(("", 0), type("Handler", (BaseHTTPRequestHandler,), {"do_POST": handle})).serve_forever()`,
};
const post = (path, expect, text = 'é') => ({
  method: 'POST',
  path,
  headers: { 'X-Signature': 'fake' },
  text,
  expect,
  source: SOURCE,
});
const checkFailed = (message) => ({ exception_type: 'faultcase.CheckFailed', message });

inBothLanguages((play) => {
  it('sends each in order, excuses the errors of a rejection, lets work finish, and keeps what ran', async () => {
    const deliveries = [
      post('/400/logs', 'rejected', '1'),
      post('/500/prints', 'rejected', '2'),
      post('/202/calls', 'accepted'),
    ];
    const mustRun = [['app/main', 'handle']];
    const { exit, report, stderr } = await play(SERVERS, {
      fixture: { routes: replying(OK), deliveries },
      scenario: { mustRun },
    });
    expect([exit, report], stderr).toMatchObject([
      0,
      {
        deliveries: [400, 500, 202],
        stdout: 'POST fake 1\nPOST fake 2\nPOST fake é\n',
        requests: [{ url: ORDERS }],
        ran: mustRun,
        logged: [],
        exited_at: null,
      },
    ]);
  });

  it('fails with the error that was logged about one that should be accepted', async () => {
    const { failure } = await play(SERVERS, { fixture: { deliveries: [post('/400/logs', 'accepted')] } });
    expect(failure).toMatchObject({ exception_type: 'RangeError', message: 'bad signature' });
  });

  it('otherwise says what each wrong answer was', async () => {
    const deliveries = [post('/500/', 'accepted'), post('/200/', 'rejected'), post('/200/drops', 'accepted')];
    const { failure, report } = await play(SERVERS, { fixture: { deliveries } });
    const unmet = [
      'POST /500/ should be accepted, but got 500 not today',
      'POST /200/ should be rejected, but got 200 not today',
      'POST /200/drops should be accepted, but got no answer',
    ];
    expect([failure, report]).toMatchObject([checkFailed(unmet[0]), { unmet, deliveries: [500, 200, null] }]);
  });

  it("sends the control's own, and names one that is never answered", async () => {
    const { failure, report } = await play(SERVERS, {
      fixture: {
        deliveries: [post('/200/', 'accepted')],
        control: { routes: [], deliveries: [post('/200/hangs', 'accepted')] },
      },
      scenario: { stallSeconds: 1, control: { prints: [], sends: {}, writes: {} } },
      env: { FAULTCASE_SCENARIO: 'control' },
    });
    expect(failure.message).toBe('no progress; waiting for POST /200/hangs\nlast output:\nPOST fake é');
    expect(report.deliveries).toEqual([null]);
  });

  it.each([
    ['ends', { node: '', python: '' }],
    ['idles', { node: 'setInterval(() => {}, 50);', python: 'import threading\nthreading.Event().wait()' }],
  ])('fails a program that %s without listening', async (_, programs) => {
    const options = { fixture: { deliveries: [post('/200/', 'accepted')] }, scenario: { stallSeconds: 0.5 } };
    expect((await play(programs, options)).failure).toMatchObject(
      checkFailed('the program never listened on a port, so nothing could be delivered'),
    );
  });
});

it("does not skip a server's timer in a variation, before its first delivery has come", async () => {
  const code = `import http from 'node:http';
const server = http.createServer((_, response) => response.end()).listen(0, async () => {
  await fetch('${ORDERS}');
  setTimeout(() => server.close(), 3000);
});`;
  const fixture = { routes: replying(OK), deliveries: [post('/', 'accepted')] };
  const { report } = await playIn('node', code, { fixture, variation: { skew: 0, most_tries: 150 } });
  expect(report.deliveries).toEqual([200]);
});
