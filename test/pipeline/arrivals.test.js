import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FaultcaseError } from '../../src/core/errors.ts';
import { readEvidence } from '../../src/pipeline/ticket/intake.ts';
import { stageInputs } from '../../src/pipeline/ticket/stage.ts';
import { tarFiles } from '../../src/pipeline/ticket/tar.ts';
import { unpackInputs } from '../../src/pipeline/ticket/unpack.ts';
import { Scrubber } from '../../src/scrub/scrubber.ts';
import { tarOf } from '../pack/support.js';
import { run } from '../support/cli.js';
import { file, folder, freshPath, read, write } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { LOCAL } from '../support/runners.js';
import { trace } from '../support/tickets.js';

const CODE = 'function total(cart) {\n  return cart.items.length < 3;\n}\nconsole.log(total({}));\n';
const MESSAGE = "Cannot read properties of undefined (reading 'length')";
const LOG = trace(`TypeError: ${MESSAGE}`, 'total cart.js:2', 'cart.js:4');
const MARKDOWN = `It breaks.\n\n\`\`\`js\n${CODE}\`\`\`\n\n\`\`\`\n${LOG}\`\`\`\n`;
const HTML = `<h1>It breaks</h1><pre><code>${CODE.replace('<', '&lt;')}</code></pre><p>gives</p><pre>${LOG}</pre>`;
const NOTE = 'an internal note';
const DATE = '2026-03-02T10:00:00Z';

function zip(files) {
  const [parts, directory] = [[], []];
  for (const [name, content] of Object.entries(files)) {
    const [packed, local, central] = [deflateRawSync(content), Buffer.alloc(30), Buffer.alloc(46)];
    local.write('PK\x03\x04');
    central.write('PK\x01\x02');
    central.writeUInt16LE(8, 10);
    central.writeUInt32LE(packed.length, 20);
    central.writeUInt16LE(name.length, 28);
    central.writeUInt32LE(Buffer.concat(parts).length, 42);
    parts.push(local, packed);
    directory.push(central, Buffer.from(name));
  }
  const end = Buffer.alloc(22);
  end.write('PK\x05\x06');
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  end.writeUInt32LE(Buffer.concat(parts).length, 16);
  return Buffer.concat([...parts, ...directory, end]);
}

const attachment = (name, content) =>
  `--b\r\nContent-Disposition: attachment; filename="${name}"\r\nContent-Transfer-Encoding: base64\r\n\r\n${Buffer.from(content).toString('base64')}\r\n`;
const mail = (...attachments) =>
  `From: Shop <shop@mail.example>\r\nDate: Mon, 2 Mar 2026 10:00:00 +0000\r\nSubject: =?utf-8?Q?Cart_total?=\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: text/plain\r\n\r\nIt breaks.\r\n${attachments.join('')}--b--\r\n`;
const paragraph = (type, text) => ({ type, content: [{ type: 'text', text }] });

async function stage(files, options = {}) {
  const staged = folder();
  await stageInputs(await unpackInputs([folder(files)], undefined, options), staged, new Scrubber(), options);
  return staged;
}

describe('one ticket gives the same evidence', () => {
  it.each([
    ['as loose files under any names', { 'Unbenannt.dat': CODE, 'OUT.TXT.gz': gzipSync(LOG) }],
    [
      'in a zip',
      { attachment: zip({ 'ticket/cart.js': CODE, 'ticket/ERROR.LOG': LOG, '__MACOSX/ticket/._cart.js': 'x' }) },
    ],
    ['as a page', { 'saved.txt': `<!DOCTYPE html><title>Cart total</title>${HTML}` }, 'Cart total'],
    [
      'as a mail with carriage returns alone',
      { 'message.eml': mail(attachment('cart.js', CODE), attachment('a.log', LOG)).replaceAll('\r\n', '\r') },
    ],
    [
      'as a mail, with a zip attached',
      { 'message.eml': mail(attachment('cart.js', CODE), attachment('logs.zip', zip({ 'a.log': LOG }))) },
      'Cart total',
      DATE,
    ],
    [
      'from Zendesk',
      {
        'a.json': {
          ticket: { subject: 'Cart total', description: 'It breaks.', created_at: DATE },
          comments: [
            { public: true, body: MARKDOWN },
            { public: false, body: NOTE },
          ],
        },
      },
      'Cart total',
      DATE,
    ],
    [
      'from Jira',
      {
        'a.json': {
          issues: [
            {
              fields: {
                summary: 'Cart total',
                created: '2026-03-02T11:00:00.000+0100',
                description: `{code:javascript}\n${CODE}{code}\n{noformat}\n${LOG}{noformat}`,
              },
            },
          ],
        },
      },
      'Cart total',
      DATE,
    ],
    [
      'from Jira, as a tree',
      {
        'a.json': {
          fields: {
            summary: 'Cart total',
            description: { type: 'doc', content: [paragraph('paragraph', 'It breaks.'), paragraph('codeBlock', CODE)] },
            comment: { comments: [{ body: paragraph('codeBlock', LOG) }, { body: NOTE, jsdPublic: false }] },
          },
        },
      },
      'Cart total',
    ],
    [
      'from GitHub',
      { 'a.json': { number: 7, title: 'Cart total', body: MARKDOWN, comments: 2, created_at: DATE } },
      'Cart total',
      DATE,
    ],
    [
      'from Intercom',
      {
        'a.json': {
          type: 'conversation',
          created_at: Date.parse(DATE) / 1000,
          source: { subject: '<p>Cart total</p>', body: HTML },
          conversation_parts: { conversation_parts: [{ part_type: 'note', body: NOTE }] },
        },
      },
      'Cart total',
      DATE,
    ],
  ])('%s', async (_, files, title, date) => {
    const staged = await stage(files);
    const evidence = await readEvidence(staged, {});
    expect(evidence.failure).toMatchObject({
      type: 'TypeError',
      message: MESSAGE,
      frames: [{ line: 4 }, { name: 'total' }],
    });
    expect(evidence.sources.map(({ text }) => text)).toEqual([CODE]);
    expect(read(staged, evidence.failure.file).split('\n')[evidence.failure.line - 1]).toContain('TypeError');
    const all = readdirSync(staged)
      .map((name) => read(staged, name))
      .join('');
    expect(all).not.toContain(NOTE);
    if (title) expect(evidence.title).toBe(title);
    if (date) expect(all).toContain(`Date: ${new Date(date).toISOString()}`);
  });
});

describe('a Sentry event', () => {
  const exception = (type, path, name) => ({
    type,
    value: 'no',
    stacktrace: {
      frames: [
        { abs_path: path, function: 'main', lineno: 9 },
        { abs_path: path, function: name, lineno: 2 },
      ],
    },
  });

  it('in an envelope gives its failure, causes, versions, statuses and attachments', async () => {
    const event = {
      ...{
        event_id: 'e',
        platform: 'node',
        modules: { stripe: '^14.2.0' },
        contexts: { runtime: { name: 'node', version: 'v22.1.0' } },
      },
      exception: {
        values: [exception('RangeError', '/srv/app/a.js', 'parse'), exception('SyncError', '/srv/app/a.js', 'sync')],
      },
      breadcrumbs: {
        values: [
          { data: { method: 'POST', url: 'https://api.shop.example/sync', status_code: 503 } },
          { message: 'hi' },
        ],
      },
    };
    const staged = await stage({
      envelope: `{"event_id":"e"}\n{"type":"attachment","length":4,"filename":"a.txt"}\né\nb\n{"type":"event"}\n${JSON.stringify(event)}`,
    });
    const { failure, runtime, versionOf, exchanges } = await readEvidence(staged, {});
    expect(failure).toMatchObject({
      type: 'SyncError',
      frames: [{ name: 'main' }, { name: 'sync' }],
      causes: [{ exception_type: 'RangeError' }],
    });
    expect([runtime.version, versionOf('stripe').version, exchanges[0].status, read(staged, 'a.txt')]).toEqual([
      '22.1.0',
      '^14.2.0',
      503,
      'é\nb',
    ]);
  });

  it('from the REST API gives a Python failure', async () => {
    const frames = [{ absPath: '/srv/app/a.py', function: 'load', lineNo: 3 }];
    const data = {
      values: [{ type: 'HTTPError', module: 'requests.exceptions', value: '401', stacktrace: { frames } }],
    };
    const staged = await stage({
      'e.json': {
        eventID: 'e',
        platform: 'python',
        entries: [{ type: 'exception', data }],
        packages: { requests: '2.28.1' },
      },
    });
    expect((await readEvidence(staged, {})).failure).toMatchObject({
      type: 'requests.exceptions.HTTPError',
      frames: [{ name: 'load', line: 3 }],
    });
  });
});

describe('an archive', () => {
  it('cannot write outside, or over another file', async () => {
    const staged = await stage({
      'a.txt': 'mine',
      'z.zip': zip({ '../../a.txt': 'theirs', 'C:\\b.txt': 'b', 'A.TXT/c.txt': 'c', '.env': 'KEY=fake' }),
    });
    expect([readdirSync(staged, { recursive: true }).sort(), read(staged, 'a.txt')]).toEqual([
      ['A.TXT-c.txt', 'C_', 'C_/b.txt', 'a-2.txt', 'a.txt'],
      'mine',
    ]);
  });

  const tarred = (files) => tarOf(Object.entries(files));
  async function arrived(files, options) {
    const notices = [];
    const staged = await stage(files, { ...options, onProgress: ({ message }) => notices.push(message) });
    return [readdirSync(staged, { recursive: true }).sort(), notices.join('\n')];
  }

  it('may be a tar, gzipped or not, under any name and inside another', async () => {
    const tar = await tarOf([
      ['./t/cart.js', CODE],
      ['./t/.env', 'KEY=fake'],
      ['./t/link', '', { type: 'symlink', linkname: 'cart.js' }],
      ['./t/more.tgz', gzipSync(await tarred({ '../../a.log': LOG }))],
    ]);
    for (const attachment of [tar, gzipSync(tar), zip({ 'a.tar': tar })])
      expect(await arrived({ attachment })).toEqual([['a.log', 'cart.js'], '']);
  });

  it('that is a package, or a tar that cannot be opened, costs the ticket nothing', async () => {
    const files = {
      'a.log': LOG,
      'big.tgz': gzipSync(await tarred({ zeros: Buffer.alloc(9000) })),
      'cut.tgz': gzipSync(await tarred({ 'b.log': LOG })).subarray(0, -12),
      'sdk.tgz': gzipSync(await tarred({ 'package/index.js': CODE, 'package/package.json': '{}' })),
    };
    const [names, notices] = await arrived(files, { maxInputBytes: 8000 });
    expect(names).toEqual(['a.log']);
    expect(notices).toMatch(
      /big.tgz was not unpacked: .*--max-input.*cut.tgz was not unpacked: it is damaged.*sdk.tgz/s,
    );
  });

  it('that is a tar with any byte changed or cut off is read, or left out', async () => {
    const tar = await tarred({ 'a.log': LOG, [`${'long/'.repeat(60)}b.js`]: CODE });
    await holds(fc.nat(tar.length - 1), fc.nat(255), fc.nat(tar.length), async (at, byte, cut) => {
      const files = await tarFiles(
        Buffer.from(tar)
          .fill(byte, at, at + 1)
          .subarray(0, tar.length - cut),
        1e6,
      );
      if (files instanceof Map) expect(files.size).toBeLessThanOrEqual(2);
      else expect([undefined, 'is damaged']).toContain(files);
    });
  });

  it('that is damaged, or unpacks past the limit, is refused by name', async () => {
    await expect(stage({ 'a.zip': zip({ a: 'a' }).subarray(0, 40) })).rejects.toThrow('a.zip is a damaged zip archive');
    await expect(
      stage({ 'a.zip': zip({ a: 'a'.repeat(900), b: 'b'.repeat(900) }) }, { maxInputBytes: 1000 }),
    ).rejects.toThrow('What a.zip holds is over the limit');
  });
});

it("a program's own data is not taken for a ticket", async () => {
  const posts = [
    { title: 'a', body: 'b' },
    { title: 'c', body: 'd' },
  ];
  expect(readdirSync(await stage({ 'posts.json': posts, 'post.json': posts[0] }))).toEqual(['post.json', 'posts.json']);
});

it('whatever arrives is staged or refused', () => {
  const keys = fc.constantFrom(
    'title',
    'body',
    'number',
    'fields',
    'summary',
    'comments',
    'event_id',
    'exception',
    'values',
    'entries',
    'type',
    'description',
    'subject',
    'content',
  );
  const json = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('a', 1, null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(keys, tie('value')),
    ),
  })).value;
  const text = soup(
    'From: a\n',
    'Date: x\n',
    'Content-Type: multipart/mixed; boundary=b\n',
    '\n',
    '--b\n',
    '<html>',
    '<pre>',
    'PK\x03\x04',
    '{"event_id":"e"}\n',
    '{"type":"event","length":3}\n',
  );
  return holds(fc.oneof(text, json.map(JSON.stringify)), (content) =>
    stage({ a: content }).catch((error) => expect(error).toBeInstanceOf(FaultcaseError)),
  );
});

describe('the command', () => {
  const QUICK = ['--runner', LOCAL, '--runs', '1'];

  it('reads standard input, and keeps the reply true until the user edits it', async () => {
    const out = freshPath();
    expect((await run(['-', '-o', out, ...QUICK], { input: MARKDOWN })).exit).toBe(5);
    expect(read(out, 'reply.md')).toMatch(/^Hello,\n\nLine \d+ of `cart.js`.* fails with.*do not have a tested fix/s);
    const resume = (text) => run(['-o', out, '--resume', '--patch', file('cart.js', text), ...QUICK]);
    const fixed = CODE.replace('cart.items.length', '(cart.items?.length ?? 0)');
    expect((await resume(fixed)).json.result).toBe('FAILED_UNPROVEN');
    expect(read(out, 'reply.md')).toContain('do not have a tested fix');
    expect((await run(['-o', out, '--resume', '--accept', ...QUICK])).json.result).toBe('VERIFIED');
    expect(read(out, 'reply.md')).toContain('--- a/cart.js\n+++ b/cart.js\n');
    write(out, { fix: null });
    await resume(`${CODE}// nothing\n`);
    expect(read(out, 'reply.md')).toContain('do not have a tested fix');
    const analysis = 'analysis/likely_root_causes.md';
    write(out, { 'reply.md': 'mine', [analysis]: (text) => text.replace(/^Line .*/m, 'The cart is empty.') });
    expect((await resume(fixed)).json.cause).toBe('The cart is empty.');
    expect(read(out, 'reply.md')).toBe('mine');
  });

  it('works through a queue, past a broken ticket, and groups by bug', async () => {
    const queue = folder({
      'a.md': MARKDOWN,
      'b/error.log': LOG.replaceAll('/srv/app', '/opt/shop'),
      'c/x.har': '{',
      'd.txt': 'It is slow.',
    });
    const out = freshPath();
    const { exit, json } = await run(['--each', queue, '-o', out, ...QUICK]);
    expect([exit, json.tickets.map((each) => [each.name, each.exit])]).toEqual([
      2,
      [
        ['a.md', 5],
        ['b', 3],
        ['c', 2],
        ['d.txt', 3],
      ],
    ]);
    expect(json.bugs).toMatchObject([{ headline: `TypeError: ${MESSAGE}`, tickets: ['a.md', 'b'] }]);
    expect(read(join(out, 'b'), 'reply.md')).toMatch(/^node --require .\/faultcase-record.cjs /m);
  });
});
