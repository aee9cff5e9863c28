import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { issueCertificates } from '../../src/bundle/certificates.ts';
import { writeTree } from '../../src/bundle/disk.ts';
import { runReportSchema } from '../../src/bundle/run-report.ts';
import { mergeTrees, underFolder } from '../../src/bundle/tree.ts';
import { python } from '../../src/ecosystem/python/python.ts';
import { readHarness } from '../../src/ecosystem/templates.ts';
import { failureSchema } from '../../src/signature/failure.ts';
import { folder, readJson } from '../support/files.js';
import { PYTHON } from './support.js';

export const HOST = 'api.shop.example';
const shared = Promise.all([readHarness(python), issueCertificates([HOST])]).then(([harness, tls]) =>
  mergeTrees(underFolder('harness/', harness), underFolder('tls/', tls)),
);

/** A route for any request. A reply is `[status, json]`, and one that is no success is a fault. */
export function answering(...replies) {
  const script = replies.map(([status, json]) => ({
    ...(status >= 400 && { fault: `http_${status}` }),
    steps: [{ respond: { status, json } }],
  }));
  return [{ match: {}, script, source: { kind: 'observed', evidence: [] } }];
}

/** Runs `code` as app/main.py under the harness, on this machine. `spec` is more arguments for the test, in Python. */
export async function play(
  code,
  { spec = '', routes = [], control, files = {}, env = {}, entry = 'app/main.py', prepare, executable } = {},
) {
  const root = folder({
    [entry]: code,
    'failing_test.py': `from harness.scenario import scenario\nscenario(entry="${entry}", ${spec})\n`,
    'fixture.json': { format_version: 1, routes, control: control && { routes: control } },
    ...files,
  });
  await writeTree(await shared, root);
  await prepare?.(root);
  const { exitCode, stdout, stderr } = await execa(executable ?? PYTHON.executable, python.command.slice(1), {
    cwd: root,
    reject: false,
    env: { FAULTCASE_OBSERVED: join(root, 'observed'), FAULTCASE_REPORT: join(root, 'report'), ...env },
  });
  const result = (name, schema) => (existsSync(join(root, name)) ? schema.parse(readJson(root, name)) : undefined);
  return {
    exit: exitCode,
    stdout,
    stderr,
    failure: result('observed', failureSchema),
    report: result('report', runReportSchema.strict()),
  };
}
