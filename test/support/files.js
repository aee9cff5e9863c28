import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inject } from 'vitest';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** A new folder with these files. It is removed when all tests have run. */
export function folder(files = {}) {
  return write(mkdtempSync(join(inject('root'), 'case-')), files);
}

/** A path at which there is nothing yet. */
export function freshPath() {
  return join(folder(), 'out');
}

/** A value is text, bytes, JSON data, a function of the present text, or null to remove the file. */
export function write(root, files) {
  for (const [name, given] of Object.entries(files)) {
    const path = join(root, name);
    const content = typeof given === 'function' ? given(read(root, name)) : given;
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path, { recursive: true });
    else
      writeFileSync(
        path,
        typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2),
      );
  }
  return root;
}

export function copyOf(root, files = {}) {
  const copy = freshPath();
  cpSync(root, copy, { recursive: true });
  return write(copy, files);
}

/** For `write`: changes a JSON file in place. */
export function editJson(change) {
  return (text) => {
    const value = JSON.parse(text);
    change(value);
    return value;
  };
}

export const read = (...parts) => readFileSync(join(...parts), 'utf8');
export const readJson = (...parts) => JSON.parse(read(...parts));
export const fixture = (...parts) => join(PROJECT, 'fixtures', ...parts);
export const file = (name, content) => join(folder({ [name]: content }), name);
