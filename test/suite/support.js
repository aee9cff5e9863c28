import { readTree } from '../../src/bundle/disk.ts';
import { hashCase } from '../../src/suite/store.ts';
import { faultcase, NO_ENGINE } from '../support/cli.js';
import { editJson, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { nodeBundle } from '../support/tiny-bundles.js';

const QUICK = { FAULTCASE_RUNNER: LOCAL, FAULTCASE_RUNS: '1', ...NO_ENGINE };

/** `faultcase suite ...` in a project's folder. `.text` is the same without `--json`. */
export function suiteIn(cwd, env = QUICK) {
  const text = (...args) => faultcase(['suite', ...args], { cwd, env });
  return Object.assign((...args) => text(...args, '--json'), { text });
}

export const CASES = '.faultcase/suite/cases';

/** A bundle with no harness, and with these changes. */
export async function tiny(changes = {}, options = undefined) {
  return write(await nodeBundle(LOCAL, options), changes);
}

export const NO_FIX = { fix: null };
export const signed = (fields) => ({
  'repro/failure_signature.json': editJson((signature) => Object.assign(signature, fields)),
});

/** Makes the record of a case that was edited in place fit its files, as `suite add` would only if it verified. */
export async function storeAsItIs(stored) {
  const sha256 = hashCase('bundle', await readTree(stored));
  return write(stored, { 'case.json': editJson((record) => Object.assign(record, { sha256 })) });
}

/** Each case of a report, as `id: status state change`. */
export const rows = ({ cases }) =>
  cases.map(({ id, status, state, change }) => [`${id}:`, status, state, change].filter(Boolean).join(' '));
