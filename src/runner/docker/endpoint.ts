import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { infrastructureError } from '../../core/errors.ts';
import { configFolder, readConfig } from './config.ts';

export interface Endpoint {
  /** `unix://`, `npipe://`, `tcp://` or `ssh://`. */
  url: string;
  /** Where the address came from. */
  origin: string;
  tls?: { folder: string; verify: boolean };
}

/**
 * The engine that the docker CLI would use. An engine that the user named is the only candidate, because
 * falling back from it would run the bundle somewhere they did not choose.
 */
export function findEndpoints(env: NodeJS.ProcessEnv, platform: string = process.platform): Endpoint[] {
  const home = env.HOME || homedir();
  const config = configFolder(env);
  if (env.DOCKER_HOST) {
    const url = env.DOCKER_HOST.includes('://') ? env.DOCKER_HOST : `tcp://${env.DOCKER_HOST}`;
    const verify = Boolean(env.DOCKER_TLS_VERIFY);
    const tls = verify || env.DOCKER_TLS ? { folder: env.DOCKER_CERT_PATH || config, verify } : undefined;
    return [{ url, origin: 'DOCKER_HOST', tls }];
  }
  const context = env.DOCKER_CONTEXT || readConfig(join(config, 'config.json'))?.currentContext;
  if (typeof context === 'string' && context !== '' && context !== 'default') return [contextEndpoint(config, context)];
  if (platform === 'win32') {
    return ['docker_engine', 'podman-machine-default'].map((pipe) => ({
      url: `npipe:////./pipe/${pipe}`,
      origin: 'default',
    }));
  }
  const runtime = env.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`;
  const sockets: [origin: string, path: string][] = [
    ['default', '/var/run/docker.sock'],
    ['rootless Docker', join(runtime, 'docker.sock')],
    ['Docker Desktop', join(home, '.docker/run/docker.sock')],
    ['Docker Desktop', join(home, '.docker/desktop/docker.sock')],
    ['Colima', join(home, '.colima/default/docker.sock')],
    ['Colima', join(home, '.config/colima/default/docker.sock')],
    ['Rancher Desktop', join(home, '.rd/docker.sock')],
    ['Podman', join(runtime, 'podman/podman.sock')],
    ['Podman', join(home, '.local/share/containers/podman/machine/podman.sock')],
    ['Podman', '/run/podman/podman.sock'],
  ];
  return sockets.map(([origin, path]) => ({ url: `unix://${path}`, origin }));
}

function contextEndpoint(config: string, name: string): Endpoint {
  const id = createHash('sha256').update(name).digest('hex');
  const meta = readConfig(join(config, 'contexts/meta', id, 'meta.json'));
  const docker = (meta?.Endpoints as { docker?: { Host?: string; SkipTLSVerify?: boolean } } | undefined)?.docker;
  if (!docker?.Host) {
    throw infrastructureError(`The Docker context "${name}" does not exist.`, 'Choose one of `docker context ls`.');
  }
  const folder = join(config, 'contexts/tls', id, 'docker');
  const tls = existsSync(folder) || docker.SkipTLSVerify ? { folder, verify: !docker.SkipTLSVerify } : undefined;
  return { url: docker.Host, origin: `context ${name}`, tls };
}
