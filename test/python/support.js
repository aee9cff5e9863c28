import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, inject } from 'vitest';
import { canonicalName } from '../../src/ecosystem/python/names.ts';
import { folder, PROJECT } from '../support/files.js';

/** This machine's Python, as `{ executable, version }`. */
export const PYTHON = inject('python');

/** Debian patches its packages for this Python alone. */
export const DEBIAN_PYTHON = '/usr/bin/python3';

// Debian moves a package's requirements into its own metadata, so they are put back here.
const DEBIAN = {
  requests: [['requests'], ['charset-normalizer', 'chardet', 'idna', 'urllib3', 'certifi']],
  urllib3: [['urllib3'], ['six']],
  six: [['six.py']],
  chardet: [['chardet']],
  'charset-normalizer': [['charset_normalizer']],
  idna: [['idna']],
  certifi: [['certifi']],
  httpx: [['httpx'], ['certifi', 'httpcore', 'rfc3986', 'idna', 'sniffio']],
  httpcore: [['httpcore'], ['h11', 'anyio', 'sniffio', 'certifi']],
  h11: [['h11']],
  anyio: [['anyio'], ['idna', 'sniffio']],
  sniffio: [['sniffio']],
  rfc3986: [['rfc3986']],
  aiohttp: [['aiohttp'], ['attrs', 'charset-normalizer', 'multidict', 'async-timeout', 'yarl', 'aiosignal']],
  attrs: [['attr', 'attrs']],
  multidict: [['multidict']],
  'async-timeout': [['async_timeout']],
  yarl: [['yarl'], ['idna', 'multidict']],
  aiosignal: [['aiosignal'], ['frozenlist']],
  frozenlist: [['frozenlist']],
  PyYAML: [['yaml']],
  PyJWT: [['jwt']],
};
export const DEBIAN_WHEELS = Object.entries(DEBIAN).map(([debian, [modules, requires]]) => ({
  debian,
  modules,
  requires,
}));

/** A new folder of wheels. See repack.py for the descriptions. */
export async function makeWheels(descriptions) {
  const wheels = folder();
  const python = descriptions.some(({ debian }) => debian) ? DEBIAN_PYTHON : PYTHON.executable;
  await execa(python, ['-I', join(PROJECT, 'test/python/repack.py'), wheels], { input: JSON.stringify(descriptions) });
  return wheels;
}

/**
 * Serves these wheels as an index on loopback while the enclosing tests run, and makes it pip's only source.
 * The object returned gains `folder`, `url` and `asked`; setting its `status` makes every answer that error.
 * Setting its `uploaded`, from a wheel's name to a time, makes it answer in JSON with upload times.
 * Its `marks` are attributes for the links of wheels, by name.
 */
export function useIndex(descriptions) {
  const index = { asked: [] };
  const server = createServer(({ url }, response) => {
    const [, kind, name] = decodeURIComponent(url).split('/');
    const files = readdirSync(index.folder).filter((file) =>
      kind === 'simple' ? canonicalName(file.split('-')[0]) === name : file === name,
    );
    index.asked.push(name);
    if (index.status || files.length === 0) return response.writeHead(index.status ?? 404).end();
    if (kind !== 'simple') return response.end(readFileSync(join(index.folder, name)));
    if (index.uploaded) {
      const listed = files.map((file) => ({
        filename: file,
        url: `/files/${file}`,
        hashes: {},
        'upload-time': index.uploaded(file),
      }));
      response.writeHead(200, { 'content-type': 'application/vnd.pypi.simple.v1+json' });
      return response.end(JSON.stringify({ meta: { 'api-version': '1.1' }, name, files: listed }));
    }
    response.writeHead(200, { 'content-type': 'text/html' });
    response.end(
      `<!DOCTYPE html>${files.map((file) => `<a href="/files/${file}" ${index.marks?.[file] ?? ''}>${file}</a>`).join('\n')}`,
    );
  });
  const before = { ...process.env };
  beforeAll(async () => {
    index.folder = await makeWheels(descriptions);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    index.url = `http://127.0.0.1:${server.address().port}`;
    for (const name of Object.keys(process.env)) if (name.startsWith('PIP_')) delete process.env[name];
    Object.assign(process.env, {
      PIP_CONFIG_FILE: devNull,
      PIP_INDEX_URL: `${index.url}/simple`,
      PIP_NO_CACHE_DIR: '1',
      PIP_RETRIES: '0',
      NO_PROXY: '127.0.0.1',
    });
  });
  afterAll(() => {
    server.close();
    for (const name of Object.keys(process.env)) if (name.startsWith('PIP_')) delete process.env[name];
    Object.assign(process.env, before);
  });
  return index;
}

/** A traceback as Python prints it. A frame is `file:line name`, from /srv/app; or `/file:line name`, in a package. */
export function traceback(headline, ...frames) {
  const lines = frames.map((frame) => {
    const [, path, line, name] = /^(\S+):(\d+) (\S+)$/.exec(frame);
    const root = path.startsWith('/') ? '/srv/app/.venv/lib/python3/site-packages' : '/srv/app/';
    return `  File "${root}${path}", line ${line}, in ${name}\n    ...\n`;
  });
  return `Traceback (most recent call last):\n${lines.join('')}${headline}\n`;
}
