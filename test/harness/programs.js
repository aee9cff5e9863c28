// Runs a program under the whole harness of its language, from a generated test file, on this machine.
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe } from 'vitest';
import { issueCertificates } from '../../src/bundle/certificates.ts';
import { writeTree } from '../../src/bundle/disk.ts';
import { CERTIFICATE_FAULTS, fixtureSchema } from '../../src/bundle/fixture.ts';
import { runReportSchema } from '../../src/bundle/run-report.ts';
import { node } from '../../src/ecosystem/node/node.ts';
import { renderTest as renderNodeTest } from '../../src/ecosystem/node/test-file.ts';
import { python } from '../../src/ecosystem/python/python.ts';
import { renderTest as renderPythonTest } from '../../src/ecosystem/python/test-file.ts';
import { readHarness } from '../../src/ecosystem/templates.ts';
import { failureSchema } from '../../src/signature/failure.ts';
import { DEBIAN_PYTHON, DEBIAN_WHEELS, makeWheels, PYTHON } from '../python/support.js';
import { folder, readJson } from '../support/files.js';
import { needing } from '../support/runners.js';

export const HOST = 'api.shop.example';
export const ORDERS = `https://${HOST}/orders`;
export const SOURCE = { kind: 'observed', evidence: [] };
export const OK = { steps: [{ respond: { status: 200, text: 'ok' } }] };
export const replying = (...script) => [{ match: {}, script, source: SOURCE }];

const LANGUAGES = {
  node: { ecosystem: node, entry: 'app/main.mjs', render: renderNodeTest, executable: process.execPath },
  python: { ecosystem: python, entry: 'app/main.py', render: renderPythonTest, executable: PYTHON?.executable },
};
const certificates = issueCertificates([HOST], CERTIFICATE_FAULTS);
let clients;

/** `tests` gets a `play` that takes `{ node, python }`, the same program in each language. */
export function inBothLanguages(tests) {
  const playing = (language) => (programs, options) => play(language, programs[language], options);
  describe.concurrent('in Node', () => tests(playing('node'), 'node'));
  needing('python', 'in Python', () => describe.concurrent('too', () => tests(playing('python'), 'python')));
}

/** With `withClients`, Python has Debian's requests, httpx and aiohttp. With `readsLate`, its output waits for the report. */
export async function play(
  language,
  code,
  { fixture, scenario, variation, env, withClients, readsLate, runtime } = {},
) {
  const { ecosystem, entry, render, executable } = LANGUAGES[language];
  const command = ecosystem.command.slice(1);
  const root = folder({
    [entry]: code,
    [command.at(-1)]: render({ entry, env: {}, mustRun: [], mustRequest: false, tolerate: [], ...scenario }),
    'fixture.json': fixtureSchema.parse({ format_version: 1, routes: [], ...fixture }),
    'package.json': {},
    ...(variation && { 'variation.json': variation }),
  });
  await writeTree(await readHarness(ecosystem), join(root, 'harness'));
  await writeTree(await certificates, join(root, 'tls'));
  if (withClients) {
    clients ??= unpackClients();
    symlinkSync(await clients, join(root, 'site-packages'));
  }
  const harness = [withClients ? DEBIAN_PYTHON : (runtime ?? executable), ...command];
  const late = ['bash', '-o', 'pipefail', '-c', '"$@" | (until [ -e report ]; do sleep 0.1; done; cat)', '-'];
  const [file, ...args] = readsLate ? [...late, ...harness] : harness;
  const { exitCode, stdout, stderr } = await execa(file, args, {
    cwd: root,
    reject: false,
    env: { FAULTCASE_OBSERVED: join(root, 'observed'), FAULTCASE_REPORT: join(root, 'report'), ...env },
  });
  const result = (name, schema) => (existsSync(join(root, name)) ? schema.parse(readJson(root, name)) : undefined);
  const [failure, report] = [result('observed', failureSchema), result('report', runReportSchema.strict())];
  return { exit: exitCode, stdout, stderr, failure, report };
}

/** A folder that can be a bundle's site-packages. */
export async function unpackClients() {
  const [wheels, installed] = [await makeWheels(DEBIAN_WHEELS), folder()];
  const unpack = 'import sys, zipfile\nfor each in sys.argv[1:]: zipfile.ZipFile(each).extractall()';
  const files = readdirSync(wheels).map((name) => join(wheels, name));
  await execa(PYTHON.executable, ['-c', unpack, ...files], { cwd: installed });
  return installed;
}
