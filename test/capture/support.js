import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { faultcase, run } from '../support/cli.js';
import { file, freshPath, read } from '../support/files.js';
import { LOCAL } from '../support/runners.js';

const DIGEST = `sha256:${'0'.repeat(64)}`;

/** On the quickest runner, which reads no image, so that none has to be looked up. */
export const quick = (language = 'node') => ['--runner', LOCAL, '--runs', '1', '--base-image', `${language}@${DIGEST}`];

/** Resolves to `{ exit, json, stderr, out }`. */
export async function capture(cwd, command, flags = [], { on, env } = {}) {
  const out = freshPath();
  const where = on ?? quick(/^py/.test(command[0]) ? 'python' : 'node');
  const args = ['capture', '--json', '-o', out, ...where, ...flags, '--', ...command];
  return { ...(await faultcase(args, { cwd, env })), out };
}

/** A patch file. A value is the new text, a function of the old, or null to delete. `prefix` goes before each path. */
export function patchOf(root, edits, prefix = '') {
  const diffs = Object.entries(edits).map(([name, edit]) => {
    const path = prefix + name;
    const old = existsSync(join(root, path)) ? read(root, path) : undefined;
    const text = typeof edit === 'function' ? edit(old) : edit;
    const [from, to] = [old === undefined ? '/dev/null' : `a/${path}`, text === null ? '/dev/null' : `b/${path}`];
    return createTwoFilesPatch(from, to, old ?? '', text ?? '').replace(/^=+\n/, '');
  });
  return file('fix.patch', diffs.join(''));
}

/** The verdict on these edits to a bundle's app, with its failed and flagged guards by name. */
export async function verdictOn(out, edits) {
  const patch = patchOf(out, edits, 'repro/app/');
  const { json } = await faultcase(['verify', out, '--json', '--runner', LOCAL, '--runs', '1', '--patch', patch]);
  const named = (wanted) => json.guards.filter(({ status }) => status === wanted).map(({ name }) => name);
  return { ...json, failed: named('failed'), flagged: named('flagged').filter((name) => name !== 'isolation') };
}

/** `run --resume --accept` on a bundle, with these edits to its app as the fix. */
export function accept(out, edits) {
  const patch = edits ? ['--patch', patchOf(join(out, 'repro/app'), edits)] : [];
  return run(['-o', out, '--resume', '--accept', '--runner', LOCAL, '--runs', '1', ...patch]);
}

/** Every file and link under a folder, with its content. */
export function contentsOf(root, folder = root) {
  return Object.fromEntries(
    readdirSync(folder).flatMap((name) => {
      const path = join(folder, name);
      const stats = lstatSync(path);
      if (stats.isDirectory()) return Object.entries(contentsOf(root, path));
      return [[relative(root, path), stats.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, 'latin1')]];
    }),
  );
}

export const CART = {
  'package.json': { name: 'cart', version: '1.0.0', scripts: { test: 'node --test' } },
  'src/cart.js': `exports.count = (items) => items.length;
exports.total = (items) => {
  return items.reduce((sum, item) => sum + item.price, 0);
};
`,
  'test/cart.test.js': `const assert = require('node:assert');
const { test } = require('node:test');
const { count, total } = require('../src/cart.js');

test('counts', () => assert.strictEqual(count([1]), 1));
test('totals', () => {
  assert.strictEqual(total([{ price: 2, quantity: 3 }]), 6);
});
`,
};
export const CART_FIX = { 'src/cart.js': (text) => text.replace('item.price', 'item.price * item.quantity') };

export const PYTHON_CART = {
  'cart.py': `def count(items):
    return len(items)


def total(items):
    return sum(item["price"] for item in items)
`,
  'test_cart.py': `import unittest

from cart import count, total


class CartTest(unittest.TestCase):
    def test_counts(self):
        self.assertEqual(count([1]), 1)

    def test_totals(self):
        self.assertEqual(total([{"price": 2, "quantity": 3}]), 6)


if __name__ == "__main__":
    unittest.main()
`,
};
export const PYTHON_FIX = { 'cart.py': (text) => text.replace('item["price"]', 'item["price"] * item["quantity"]') };

export const REPORT = {
  'orders.json': '[{"id": 1, "customer": {"name": "A"}}, {"id": 2}]\n',
  'report.js': `const orders = require('./orders.json');

function describe(order) {
  return \`\${order.id}: \${order.customer.name}\`;
}

console.log('Orders');
for (const order of orders) console.log(describe(order));
`,
};
export const REPORT_FIX = { 'report.js': (text) => text.replace('customer.name', "customer?.name ?? 'nobody'") };
