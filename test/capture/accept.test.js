// A person's word on what a captured command does with the fix.
import { describe, expect, it } from 'vitest';
import { faultcase, verify } from '../support/cli.js';
import { folder, read, readJson } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { accept, CART, CART_FIX, capture, patchOf, REPORT, REPORT_FIX } from './support.js';

const ONCE = ['--runner', LOCAL, '--runs', '1'];

function captured(files, command, edits, flags = []) {
  const root = folder(files);
  return capture(root, command, [...flags, '--patch', patchOf(root, edits)]);
}

describe.concurrent('--accept on a captured command', () => {
  it('writes what the fix prints as `expect`, by the command that the verdict gives', async () => {
    const { exit, json, out } = await captured(REPORT, ['node', 'report.js'], REPORT_FIX);
    const stated = { expect: { contains: ['Orders', '1: A', '2: nobody'] } };
    expect([exit, json.result, json.unproven]).toEqual([1, 'FAILED_UNPROVEN', { manifest: stated }]);
    const before = readJson(out, 'bundle.json');
    expect(before.expect).toBeUndefined();

    const { stdout } = await faultcase(['verify', out, ...ONCE]);
    expect(stdout).toMatch(/--accept writes it to bundle.json:[\s\S]*"2: nobody"/);
    const next = /next +faultcase (.*)/.exec(stdout)[1].split(' ');
    expect(await faultcase([...next, '--runs', '1'])).toMatchObject({
      exit: 0,
      stderr: expect.stringContaining('Accepted: '),
    });
    expect(readJson(out, 'bundle.json')).toEqual({ ...before, ...stated });
    expect(readJson(out, 'fix/verification.json')).toMatchObject({
      result: 'VERIFIED',
      oracle: 'asserted',
      pre: [{ observed: { exception_type: 'TypeError' } }],
    });
  });

  it('writes `editable` for a data file that the failed test names, and for no other', async () => {
    const files = {
      'rates.json': '{ "vat": 2 }\n',
      'notes.txt': 'Old.\n',
      'rates.test.js':
        "require('node:test')('vat', () => require('node:assert').equal(require('./rates.json').vat, 20));\n",
    };
    const edits = { 'rates.json': '{ "vat": 20 }\n', 'notes.txt': 'New.\n' };
    const { json, out } = await captured(files, ['node', '--test'], edits);
    const editable = ['repro/app/rates.json'];
    expect([json.result, json.oracle, json.unproven]).toEqual([
      'FAILED_UNPROVEN',
      'asserted',
      { manifest: { editable } },
    ]);
    expect((await accept(out)).exit).toBe(0);
    const manifest = readJson(out, 'bundle.json');
    expect([manifest.editable, manifest.expect]).toEqual([editable, undefined]);
    expect((await verify([out, ...ONCE])).json.result).toBe('VERIFIED');
  });

  it("writes both where the fix is a change to the command's input", async () => {
    const edits = { 'orders.json': (text) => text.replace(', {"id": 2}', '') };
    const { json, out } = await captured(REPORT, ['node', 'report.js', 'orders.json'], edits);
    expect([json.result, json.reason]).toEqual(['FAILED_UNPROVEN', expect.stringContaining('may be its input')]);
    expect((await accept(out)).exit).toBe(0);
    expect(readJson(out, 'bundle.json')).toMatchObject({
      expect: { contains: ['Orders', '1: A'] },
      editable: ['repro/app/orders.json'],
    });
  });

  it.each([
    ['is proven already', CART_FIX, 0, 'VERIFIED'],
    ['is wrong', { 'src/cart.js': (text) => text.replace('item.price', 'item.quantity') }, 1, 'FAILED_POST'],
  ])('writes nothing for a fix that %s', async (_, edits, code, result) => {
    const { out } = await capture(folder(CART), ['node', '--test']);
    const before = read(out, 'bundle.json');
    const { exit, json, stderr } = await accept(out, edits);
    expect([exit, json.result, read(out, 'bundle.json')]).toEqual([code, result, before]);
    expect(stderr).toContain('There is nothing to accept');
  });
});
