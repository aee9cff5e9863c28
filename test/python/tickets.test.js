import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { run } from '../support/cli.js';
import { fixture, freshPath, read, readJson } from '../support/files.js';
import { needing, onBothRunners } from '../support/runners.js';
import { DEBIAN_WHEELS, useIndex } from './support.js';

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
      for (const file of readdirSync(out, { recursive: true, withFileTypes: true }).filter((each) => each.isFile()))
        expect(read(file.parentPath, file.name), file.name).not.toContain(index.url.slice('http://'.length));
    });
  });
});
