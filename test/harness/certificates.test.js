import { expect, it } from 'vitest';
import { issueCertificates } from '../../src/bundle/certificates.ts';
import { mergeTrees, treeOf, underFolder } from '../../src/bundle/tree.ts';
import { coverNewHosts } from '../../src/pipeline/emit/certificates.ts';

it('issues a faulty certificate only once a fixture asks for it', async () => {
  const connections = ['refused', 'incomplete_chain'].map((fault) => ({
    host: 'localhost',
    fault,
    source: { kind: 'observed', evidence: [] },
  }));
  const before = mergeTrees(
    underFolder('repro/tls/', await issueCertificates([])),
    treeOf({ 'repro/fixture.json': JSON.stringify({ format_version: 1, routes: [], connections }) }),
  );
  const after = await coverNewHosts(before);
  expect([...after.keys()].filter((path) => !before.has(path))).toEqual(['repro/tls/incomplete_chain.pem']);
  expect(await coverNewHosts(after)).toBe(after);
});
