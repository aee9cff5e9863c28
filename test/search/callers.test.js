import { describe, expect, it } from 'vitest';
import { PYTHON } from '../python/support.js';
import { folder, read, readJson } from '../support/files.js';
import { needing } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';
import { API, readCase, refuse, reproduce, tryFix } from './support.js';

describe.concurrent('a snippet that nothing calls', () => {
  it('gets a protected caller, with arguments shaped by their use', async () => {
    const code = `async function refund(order, reason = 'none') {
  const response = await fetch(\`${API}/orders/\${order.id}/refund\`, { method: 'POST', body: order.lines[0].sku.trim() });
  if (!response.ok) throw new Error(\`refund failed with status \${response.status}\`);
  return (await response.json()).refundId;
}
`;
    const log = trace('Error: refund failed with status 503', 'refund lib/refunds.js:3', 'main lib/job.js:9');
    const { out, faults, verdict } = await reproduce(ticket({ 'code_snippet.js': code, 'error.log': log }));
    expect([faults, verdict.oracle]).toEqual([['http_503'], 'reference']);
    expect(readCase(out).call).toBe('refund({ id: "sample-id-1", lines: [{ sku: "sample-sku" }] })');
    expect([read(out, 'repro/app/lib/refunds.js'), readJson(out, 'bundle.json').protected]).toEqual([
      code,
      ['repro/app/faultcase-caller.cjs'],
    ]);
    const retry =
      "'none', tries = 3) {$1if (response.status === 503 && tries > 1) return refund(order, reason, tries - 1);\n  if (!";
    expect((await tryFix(out, 'lib/refunds.js', /'none'\) \{(.*?)if \(!/s, retry)).result).toBe('VERIFIED');
    expect((await tryFix(out, 'faultcase-caller.cjs', 'refund(', 'void (')).result).toBe('FAILED_STATIC');
  });

  const files = {
    'code_snippet.js': 'exports.label = (user) => user.name.trim();\nexports.other = () => 1;\n',
    'error.log': trace("TypeError: Cannot read properties of null (reading 'trim')", 'exports.label users.js:1'),
  };

  it('is given the arguments that fail by --entry and --args, by the ticket, or else as a guess', async () => {
    const guessed = await reproduce(ticket(files));
    const given = await reproduce(ticket(files), { entry: 'users.js:label', args: [{ name: null }] });
    const quoted = await reproduce(ticket({ ...files, 'note.md': 'We call `label({ name: null })`.' }));
    const cases = [given, quoted, guessed].map(({ out }) => readCase(out));
    expect(cases.map(({ call }) => call.replace(/[" ]/g, ''))).toEqual(Array(3).fill('exports.label({name:null})'));
    expect(cases.map(({ source }) => source.call)).toEqual(['stated', 'observed', 'inferred']);
  });

  it('lists its functions where --entry names none of them', async () => {
    await expect(reproduce(ticket(files), { entry: 'lable' })).rejects.toMatchObject({
      message: '--entry lable names no function of the code.',
      hint: 'It has users.js:label, users.js:other.',
    });
  });

  needing('python', 'in Python', () => {
    it('gets a caller for a method', async () => {
      const code = `from urllib.request import urlopen\nclass Shop:\n    def __init__(self, region: str):\n        self.region = region\n    async def stock(self, *, sku_id):\n        return urlopen(f"${API}/{self.region}/{sku_id}").read()\n`;
      const log = `Traceback (most recent call last):\n  File "/srv/app/shop.py", line 6, in stock\n    return urlopen(url).read()\nurllib.error.HTTPError: HTTP Error 404: Not Found\n`;
      const { out, faults } = await reproduce(
        folder({ 'ticket.md': `On Python ${PYTHON.version}`, 'code_snippet.py': code, 'error.log': log }),
      );
      expect(faults).toEqual(['http_404']);
      expect(readCase(out).call).toBe('Shop("us-east-1").stock(sku_id="sample-sku-id-1")');
    });
  });
});

describe.concurrent('a webhook handler', () => {
  it('is sent a signed request, and a fix must still turn down a forged one', async () => {
    const code = `const { createHmac } = require('node:crypto');
function verify(text, header) {
  const expected = \`sha256=\${createHmac('sha256', process.env.HOOK_SECRET).update(JSON.stringify(JSON.parse(text))).digest('hex')}\`;
  if (header !== expected) throw new Error('bad signature');
}
require('node:http').createServer(async (req, res) => {
  let text = '';
  for await (const part of req) text += part;
  try {
    verify(text, req.headers['x-hub-signature-256']);
  } catch (error) {
    console.error(error);
    return res.writeHead(401).end();
  }
  const event = JSON.parse(text);
  console.log('pushed to', event.repository.name);
  res.end();
}).listen(3000);
`;
    const { out, fixture, verdict } = await reproduce(
      ticket({ 'code_snippet.js': code, 'error.log': trace('Error: bad signature', 'verify hook.js:4') }),
    );
    expect([verdict.oracle, fixture.deliveries.map((each) => each.expect)]).toEqual([
      'reference',
      ['accepted', 'rejected'],
    ]);
    expect((await tryFix(out, 'hook.js', 'JSON.stringify(JSON.parse(text))', 'text')).result).toBe('VERIFIED');
    expect((await tryFix(out, 'hook.js', 'header !== expected', '!header')).result).toBe('FAILED_POST');
  });
});

describe.concurrent('a ticket with no trace that says "it hangs"', () => {
  const code = `const https = require('node:https');
const agent = new https.Agent({ keepAlive: true, maxSockets: 3 });
async function main() {
  for (let i = 1; i <= 6; i++) {
    const response = await new Promise((done) => https.get(\`${API}/files/\${i}\`, { agent }, done));
    console.log('checked', i, response.statusCode);
  }
  agent.destroy();
}
main();
`;
  const files = (last) => ({
    'note.md': 'The script hangs.',
    'code_snippet.js': code,
    'out.log': `${Array.from({ length: last }, (_, i) => `08:00:0${i} checked ${i + 1} 200\n`).join('')}^C\n`,
  });

  it('is reproduced where its log stops, and a fix must get past that place', async () => {
    const { out, faults, verdict } = await reproduce(ticket(files(3)));
    expect([faults, verdict.pre[0].observed.exception_type]).toEqual([[], 'faultcase.Hang']);
    // No run of the unpatched code gets to the end, so nothing says what it should print.
    expect(
      await tryFix(out, 'code_snippet.js', '    console.log', '    response.resume();\n    console.log'),
    ).toMatchObject({
      result: 'FAILED_UNPROVEN',
      unproven: { expect: { prints: [1, 2, 3, 4, 5, 6].map((n) => `checked ${n} 200`) } },
    });
    expect(await tryFix(out, 'code_snippet.js', 'i <= 6', 'i <= 3')).toMatchObject({
      result: 'FAILED_POST',
      reason: expect.stringContaining('it ends before the request at which it hung'),
    });
  });

  it('is refused where the code is only still polling for a value that we never give', async () => {
    const polls = `while ((await (await fetch('${API}/jobs/1')).json()).left > 0) await new Promise((done) => setTimeout(done, 200));\n`;
    const { missing } = await refuse(ticket({ 'note.md': 'It hangs.', 'code_snippet.mjs': polls }), {
      timeoutMs: 4000,
    });
    expect(missing.map(({ kind }) => kind)).toEqual(['no_matching_fault', 'error_traceback']);
  });

  it('gets a stall where the code hangs somewhere else without one', async () => {
    expect((await reproduce(ticket(files(1)))).faults).toEqual(['stall']);
  });
});
