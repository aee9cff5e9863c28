import { X509Certificate } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../support/cli.js';
import { freshPath, read } from '../support/files.js';
import { LOCAL } from '../support/runners.js';

export const FLAGS = ['--runner', LOCAL, '--runs', '1'];

/** Resolves to what `run` gives, and its `out`. */
export async function made(input, ...flags) {
  const out = freshPath();
  return { ...(await run([input, '-o', out, ...FLAGS, ...flags])), out };
}

/** `path: value` for each of these values that a file of the folder holds, or names, in any capitals. */
export function foundIn(root, values) {
  return readdirSync(root, { recursive: true })
    .filter((path) => statSync(join(root, path)).isFile())
    .flatMap((path) => {
      const text = read(root, path);
      const names = text.startsWith('-----BEGIN CERTIFICATE') ? new X509Certificate(text).subjectAltName : '';
      const all = `${path}\n${text}\n${names}`.toLowerCase();
      return values.filter((value) => all.includes(String(value).toLowerCase())).map((value) => `${path}: ${value}`);
    });
}
