import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { run } from '../support/cli.js';
import { file, fixture, folder, freshPath, read, readJson } from '../support/files.js';
import { LOCAL, needing, onBothRunners } from '../support/runners.js';
import { DEBIAN_WHEELS, PYTHON, traceback, useIndex } from './support.js';

needing('debian', 'a requests ticket', () => {
  const index = useIndex([...DEBIAN_WHEELS, { name: 'idna', version: '99.0' }]);
  const ticket = fixture('python/requests-rate-limit');

  onBothRunners('from a loopback index', (runner) => {
    it('reproduces and verifies with its fix', async () => {
      const out = freshPath();
      const flags = ['--patch', join(ticket, 'fix.patch'), '--runner', runner, '--runs', '1'];
      const { exit, json, stdout } = await run([join(ticket, 'input'), '-o', out, ...flags]);
      expect(json, stdout).toMatchObject({
        result: 'VERIFIED',
        runner,
        oracle: 'reference',
        patch_target: 'customer_code',
      });
      expect(exit).toBe(0);
      expect(json.guards.filter(({ status }) => status === 'flagged')).toEqual([]);
      expect(json.pre[0].observed).toMatchObject({
        exception_type: 'requests.exceptions.HTTPError',
        frames: [
          ['app/export_stock', '<module>'],
          ['app/export_stock', 'stock_of'],
          ['requests/models', 'raise_for_status'],
        ],
      });
      expect(readJson(out, 'bundle.json')).toMatchObject({
        language: 'python',
        platforms: ['linux/amd64', 'linux/arm64'],
      });
      expect(read(out, 'repro/.python-version')).toMatch(/^3\.11(\.\d+)?\n$/);
      // Stated on two lines of JSON, and not the newest in the index.
      expect(readdirSync(join(out, 'repro/vendor'))).toContain('idna-3.3-py3-none-any.whl');
      for (const entry of readdirSync(out, { recursive: true, withFileTypes: true }).filter((each) => each.isFile()))
        expect(read(entry.parentPath, entry.name), entry.name).not.toContain(index.url.slice('http://'.length));
    });
  });
});

needing('python', 'a Python ticket', () => {
  const release = (version, code) => ({
    name: 'PyYAML',
    version,
    files: { 'yaml/__init__.py': `def load(text):\n    ${code}\n` },
  });
  const index = useIndex([release('1.0', 'raise ValueError("no tabs")'), release('1.1', 'return text.strip()')]);
  const runOn = async (files, ...flags) => {
    const out = freshPath();
    const input = folder({ 'ticket.md': `It breaks, on Python ${PYTHON.version}.\n`, ...files });
    return { out, ...(await run([input, '-o', out, '--runner', LOCAL, '--runs', '1', ...flags])) };
  };

  it('is fixed by a pin in requirements.txt, with its code in the ticket', async () => {
    const log = traceback('ValueError: no tabs', 'sync.py:2 <module>', '/yaml/__init__.py:2 load');
    const ticket = `On Python ${PYTHON.version}:\n\n\`\`\`python\nimport yaml\nprint(yaml.load("\\ta"))\n\`\`\`\n\n\`\`\`\n${log}\`\`\`\n`;
    const patch = file(
      'pin.patch',
      '--- a/requirements.txt\n+++ b/requirements.txt\n@@ -1 +1 @@\n-PyYAML==1.0\n+PyYAML==1.1\n',
    );
    const { out, json, stdout } = await runOn(
      { 'ticket.md': ticket, 'requirements.txt': 'PyYAML==1.0\n', 'case.yaml': 'expect: { prints: [a] }\n' },
      '--patch',
      patch,
    );
    expect(json, stdout).toMatchObject({ result: 'VERIFIED', patch_target: 'dependency_pin' });
    expect(readdirSync(join(out, 'repro/vendor'))).toEqual([
      'PyYAML-1.0-py3-none-any.whl',
      'PyYAML-1.1-py3-none-any.whl',
      'README.md',
    ]);
    expect(read(out, 'fix/candidate.patch')).toContain('\n+pyyaml==1.1 ');
  });

  it('gets its package back from files that were sent side by side, and asks no index for them', async () => {
    index.asked.length = 0;
    const files = {
      'cli.py': 'from shop.orders import total\nprint(total({}))\n',
      'orders.py': 'from . import taxes\ndef total(order):\n    return order["price"] * taxes.RATE\n',
      'taxes.py': 'RATE = 2\n',
      'case.yaml': 'expect: { prints: ["0"] }\n',
      'error.log': traceback("KeyError: 'price'", 'shop/cli.py:2 <module>', 'shop/orders.py:3 total'),
    };
    const fixed = `import shop.taxes\n${files['orders.py'].replace('["price"]', '.get("price", 0)')}`;
    const { out, json, stdout } = await runOn(files, '--patch', file('orders.py', fixed));
    expect(json.result, stdout).toBe('VERIFIED');
    expect(readdirSync(join(out, 'repro/app/shop'))).toEqual(['cli.py', 'orders.py', 'taxes.py']);
    expect(index.asked).toEqual([]);
  });

  it('is refused for want of a module that the trace shows', async () => {
    index.asked.length = 0;
    const { exit, json } = await runOn({
      'job.py': 'import billing\nbilling.charge()\n',
      'error.log': traceback('ValueError: no', 'job.py:2 <module>', 'billing.py:4 charge'),
    });
    expect([exit, json.missing.map((each) => each.kind), index.asked]).toEqual([3, ['source_file'], []]);
  });
});
