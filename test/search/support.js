import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createPatch } from 'diff';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { runPipeline, verifyBundle } from '../../dist/index.js';
import { play, SOURCE } from '../harness/programs.js';
import { PYTHON } from '../python/support.js';
import { copyOf, file, folder, freshPath, read, readJson } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { diffOf, ticket } from '../support/tickets.js';

export const API = 'https://api.shop.example';
export const json = (body, status = 200) => ({
  steps: [{ respond: { status, json: body } }],
});
export const route = (path, ...script) => ({ match: { path }, script, source: SOURCE });

/** A ticket whose log is what the code really prints against this server. The server is not in it. */
export async function ticketFrom(code, fixture, { language = 'node', files = {}, env } = {}) {
  const { stdout, stderr } = await play(language, code, { fixture, scenario: { env } });
  const log = `${stdout && `${stdout}\n`}${stderr}`
    .replace(/^\[faultcase\].*\n/gm, '')
    .replace(/\/[^\s"(]*\/scenario-\w+\/app/g, '/srv/app');
  if (language === 'node') return ticket({ 'code_snippet.mjs': code, 'error.log': log, ...files });
  return folder({
    'customer_ticket.md': `It breaks, on Python ${PYTHON.version}.\n`,
    'code_snippet.py': code,
    'error.log': log,
    ...files,
  });
}

/** Resolves to the bundle's folder, its fixture and analysis, and the names of the faults in it. */
export async function reproduce(input, options = {}) {
  const out = freshPath();
  const { verdict, refusal } = await runPipeline([input], { out, runner: LOCAL, runs: 1, reproOnly: true, ...options });
  expect(verdict?.reproduced, JSON.stringify(refusal ?? verdict)).toBe(true);
  const fixture = readJson(out, 'repro/fixture.json');
  const faults = [...fixture.routes.flatMap(({ script }) => script), ...(fixture.connections ?? [])].flatMap(
    ({ fault }) => fault ?? [],
  );
  return { out, verdict, fixture, faults, analysis: read(out, 'analysis/likely_root_causes.md') };
}

export async function refuse(input, options = {}) {
  const { refusal, verdict } = await runPipeline([input], { out: freshPath(), runner: LOCAL, runs: 1, ...options });
  expect(refusal, verdict?.reason).toBeDefined();
  return refusal;
}

export const readCase = (out) => parse(read(out, 'case.yaml'));

/** The verdict on a copy of the bundle with a diff as the customer would make it, against the code that they pasted. */
export async function fix(out, code, from, to) {
  const patch = file('fix.patch', createPatch('code_snippet', code, code.replace(from, to)));
  const result = await runPipeline([], { out: copyOf(out), resume: true, patch, runner: LOCAL, runs: 1 });
  expect(result.problems).toBeUndefined();
  return result.verdict;
}

/** The verdict on the bundle with `from` replaced by `to` in one of its files. */
export function tryFix(out, name, from, to) {
  // A log with no frames of the app's does not tell the file's name.
  const path = existsSync(join(out, 'repro/app', name)) ? name : 'code_snippet.mjs';
  const patch = file('fix.patch', diffOf(out, { [`repro/app/${path}`]: (text) => text.replace(from, to) }));
  return verifyBundle(out, { patch, runner: LOCAL, runs: 1 });
}
