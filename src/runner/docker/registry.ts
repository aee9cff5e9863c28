import { z } from 'zod';
import { MOST_JSON_BYTES } from '../../bundle/archive/images.ts';
import type { ManifestSource } from '../../bundle/archive/proof.ts';
import { sha256 } from '../../bundle/tree.ts';
import { fetchThroughProxy } from '../../core/fetch.ts';
import { tryParseJson } from '../../core/json.ts';
import type { Login } from './login.ts';
import { repositoryOf } from './repository.ts';

const ANSWER_MS = 15_000;
const ACCEPT = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');
const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional() });

/** An image's manifests, from its registry. The engine's API has no way to ask for them. */
export function registryManifests(reference: string, login?: Login, outer?: AbortSignal): ManifestSource {
  const repository = repositoryUrl(reference);
  let authorization: string | undefined;
  const download = async (hash: string): Promise<Buffer | undefined> => {
    const signal = AbortSignal.any([AbortSignal.timeout(ANSWER_MS), ...(outer ? [outer] : [])]);
    const ask = (): Promise<Response> =>
      fetchThroughProxy(`${repository}/manifests/sha256:${hash}`, {
        headers: { accept: ACCEPT, ...(authorization && { authorization }) },
        signal,
      });
    const first = await ask();
    if (first.status !== 401) return bodyOf(first);
    await first.body?.cancel();
    const challenge = first.headers.get('www-authenticate') ?? '';
    authorization = /^Bearer /i.test(challenge) ? await bearer(challenge, repository, login, signal) : basic(login);
    return authorization ? bodyOf(await ask()) : undefined;
  };
  return async (hash) => {
    const bytes = await download(hash).catch(() => outer?.throwIfAborted());
    return bytes && sha256(bytes) === hash ? bytes : undefined;
  };
}

export function repositoryUrl(reference: string): string {
  const { host, path } = repositoryOf(reference);
  return `${/^(localhost|127\.0\.0\.1)(:|$)/.test(host) ? 'http' : 'https'}://${host}/v2/${path}`;
}

function basic(login: Login | undefined): string | undefined {
  return login?.password && `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}`;
}

/** Trades the login, or none, for a token from the service that the registry names. */
async function bearer(
  challenge: string,
  repository: string,
  login: Login | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { realm, ...query } = Object.fromEntries<string>(
    [...challenge.matchAll(/\b(realm|service|scope)="([^"]*)"/g)].map(
      ([, key, value]) => [key, value] as [string, string],
    ),
  );
  const url = new URL(realm ?? '');
  if (url.protocol !== 'https:' && url.origin !== new URL(repository).origin) return undefined;
  const request: RequestInit = { signal };
  if (login?.identitytoken) {
    const grant = { grant_type: 'refresh_token', refresh_token: login.identitytoken, client_id: 'faultcase' };
    // A redirect would take the body, unlike a header, to any host.
    Object.assign(request, { method: 'POST', body: new URLSearchParams({ ...query, ...grant }), redirect: 'error' });
  } else {
    for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
    if (login) request.headers = { authorization: basic(login) ?? '' };
  }
  const answer = tryParseJson((await bodyOf(await fetchThroughProxy(url, request)))?.toString(), tokenSchema);
  const token = answer?.token ?? answer?.access_token;
  return token && `Bearer ${token}`;
}

async function bodyOf({ ok, body }: Response): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (!ok || size > MOST_JSON_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
