import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import tar from 'tar-stream';
import { afterAll, beforeAll, vi } from 'vitest';
import { readEvidence } from '../../src/pipeline/ticket/intake.ts';
import { folder } from '../support/files.js';

export const evidenceOf = (files) => readEvidence(folder(files), {});

/** What `npm pack` would make of this manifest and these files. */
export async function npmArchive(manifest, files = {}) {
  const pack = tar.pack();
  for (const [path, text] of Object.entries({ 'package.json': JSON.stringify(manifest), ...files }))
    pack.entry({ name: `package/${path}`, mtime: new Date(0) }, text);
  pack.finalize();
  return gzipSync(await buffer(pack));
}

/**
 * Serves `[name, version, day, dependencies]` releases on loopback as npm's only registry, and under `/private` as that
 * of the scope `@corp`. The object returned gains `asked`; setting its `hasTimes` to false hides the days.
 * A release may end in `{ files, ...moreOfItsManifest }`.
 */
export function useRegistry(releases) {
  const registry = { asked: [], hasTimes: true };
  const archives = new Map();
  const server = createServer(({ url, headers }, response) => {
    const name = decodeURIComponent(url).replace(/^\/(private\/)?/, '');
    const own = releases.filter((release) => release[0] === name);
    registry.asked.push(name);
    response.setHeader('cache-control', 'no-store');
    if (archives.has(name)) return response.end(archives.get(name));
    if (own.length === 0) return response.writeHead(404).end('{}');
    const versions = own.map(([, version, , dependencies, { files, ...more } = {}]) => {
      const path = `${name}/-/${version}.tgz`;
      const integrity = `sha512-${createHash('sha512').update(archives.get(path)).digest('base64')}`;
      return [
        version,
        { name, version, dependencies, ...more, dist: { tarball: `http://${headers.host}/${path}`, integrity } },
      ];
    });
    const time = registry.hasTimes ? Object.fromEntries(own.map(([, v, day]) => [v, `${day}T12:00:00Z`])) : undefined;
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify({ name, 'dist-tags': { latest: own.at(-1)[1] }, versions: Object.fromEntries(versions), time }),
    );
  });
  beforeAll(async () => {
    for (const [name, version, , dependencies, { files, ...more } = {}] of releases)
      archives.set(`${name}/-/${version}.tgz`, await npmArchive({ name, version, dependencies, ...more }, files));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${server.address().port}`;
    for (const name of Object.keys(process.env)) if (/^npm_config_/i.test(name)) vi.stubEnv(name, undefined);
    const home = folder({
      npmrc: `registry=${url}/\n@corp:registry=${url}/private/\nnoproxy=127.0.0.1\nprefer-online=true\n`,
    });
    vi.stubEnv('npm_config_userconfig', `${home}/npmrc`);
    vi.stubEnv('npm_config_cache', `${home}/cache`);
  });
  afterAll(() => {
    server.close();
    vi.unstubAllEnvs();
  });
  return registry;
}
