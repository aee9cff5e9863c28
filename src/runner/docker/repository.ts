import { parseImage } from '../../bundle/dockerfile.ts';

/** Where Docker looks for a name that has no host. */
export const HUB = 'index.docker.io';

export interface Repository {
  host: string;
  path: string;
}

/** By Docker's rules for names, so that every spelling of one repository gives the same. */
export function repositoryOf(reference: string): Repository {
  const { name } = parseImage(reference);
  const [, named = HUB, path = name] = /^(localhost|[^/]*[.:][^/]*)\/(.+)$/.exec(name) ?? [];
  const host = registryHost(named);
  const isOfficial = host === HUB && !path.includes('/');
  return { host, path: isOfficial ? `library/${path}` : path };
}

/** Podman takes a short name for any local image that ends in it, and would send the Hub's login to that one's registry. */
export function fullName(reference: string): string {
  const { host, path } = repositoryOf(reference);
  return `${host === HUB ? 'docker.io' : host}/${path}`;
}

export function registryHost(host: string): string {
  return /^(registry-1\.)?docker\.io$/.test(host) ? HUB : host;
}

export function sameRepository(a: string, b: string): boolean {
  const [first, second] = [repositoryOf(a), repositoryOf(b)];
  return first.host === second.host && first.path === second.path;
}
