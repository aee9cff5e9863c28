import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { tryParseJson } from '../../core/json.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { configFolder, readConfig } from './config.ts';
import type { Engine } from './engine.ts';
import { HUB, type Repository, registryHost, repositoryOf } from './repository.ts';

/** A keychain may ask the user first. */
const HELPER_MS = 60_000;

/** As the engine's API takes it. */
export interface Login {
  serveraddress: string;
  username?: string;
  password?: string;
  identitytoken?: string;
}

const text = z.string().optional().catch(undefined);
const entrySchema = z.object({ auth: text, username: text, password: text, identitytoken: text });
const configSchema = z.object({
  auths: z.record(z.string(), entrySchema.catch({})).catch({}),
  credHelpers: z.record(z.string(), z.string()).catch({}),
  credsStore: text,
});
const answerSchema = z.object({ Username: z.string(), Secret: z.string() });
type Config = z.infer<typeof configSchema>;

const found = new WeakMap<Engine, Map<string, Promise<Login | undefined>>>();

/** What `docker login` or `podman login` stored for this image's registry. A helper is asked once for a connection. */
export function loginFor(engine: Engine, reference: string, options: ExecutionOptions): Promise<Login | undefined> {
  const repository = repositoryOf(reference);
  const key = `${repository.host}/${repository.path}`;
  const logins = found.get(engine) ?? new Map();
  found.set(engine, logins);
  if (!logins.has(key)) logins.set(key, findLogin(repository, engine.isPodman, options));
  return logins.get(key);
}

export async function findLogin(
  repository: Repository,
  isPodman: boolean,
  options: ExecutionOptions,
): Promise<Login | undefined> {
  const serveraddress = repository.host === HUB ? `https://${HUB}/v1/` : repository.host;
  for (const config of configs(isPodman)) {
    const helper = entryFor(repository, config.credHelpers) ?? config.credsStore;
    const held = helper ? await askHelper(helper, serveraddress, options) : undefined;
    const login = held ?? decode(entryFor(repository, config.auths));
    if (login) return { serveraddress, ...login };
  }
  return undefined;
}

function* configs(isPodman: boolean): Generator<Config> {
  const { env } = process;
  const fromVariable = tryParseJson(env.DOCKER_AUTH_CONFIG, configSchema);
  if (fromVariable) yield fromVariable;
  const podmans = [
    env.REGISTRY_AUTH_FILE,
    join(env.XDG_RUNTIME_DIR ?? `/run/user/${process.getuid?.()}`, 'containers/auth.json'),
    `/run/containers/${process.getuid?.()}/auth.json`,
    join(env.XDG_CONFIG_HOME ?? join(homedir(), '.config'), 'containers/auth.json'),
  ];
  for (const path of [...(isPodman ? podmans : []), join(configFolder(env), 'config.json')]) {
    const config = path ? configSchema.safeParse(readConfig(path)).data : undefined;
    if (config) yield config;
  }
}

/** A key is a host, a URL of that host, or, with Podman, a part of a repository's name. The longest that fits is taken. */
function entryFor<T>({ host, path }: Repository, entries: Record<string, T>): T | undefined {
  const fits = (key: string): boolean => {
    const [named = '', ...folders] = key.replace(/^https?:\/\/([^/]*).*/, '$1').split('/');
    const scope = [registryHost(named), ...folders.filter(Boolean)].join('/');
    return `${host}/${path}/`.startsWith(`${scope}/`);
  };
  const depth = (key: string): number => (key.includes('://') ? 0 : key.length);
  const [key] = Object.keys(entries)
    .filter(fits)
    .sort((a, b) => depth(b) - depth(a));
  return key === undefined ? undefined : entries[key];
}

function decode(entry: z.infer<typeof entrySchema> = {}): Omit<Login, 'serveraddress'> | undefined {
  const pair = Buffer.from(entry.auth ?? '', 'base64').toString();
  const [, username = entry.username, password = entry.password] = /^([^:]*):(.*)$/s.exec(pair) ?? [];
  if (entry.identitytoken) return { username, identitytoken: entry.identitytoken };
  return password ? { username, password } : undefined;
}

/** One that fails leaves the request anonymous, which is enough for a public image. */
async function askHelper(
  name: string,
  input: string,
  options: ExecutionOptions,
): Promise<Omit<Login, 'serveraddress'> | undefined> {
  const program = `docker-credential-${name}`;
  const settings = { input, reject: false, timeout: HELPER_MS, cancelSignal: options.signal } as const;
  const { stdout, code, exitCode } = await execa(program, ['get'], settings);
  options.signal?.throwIfAborted();
  const answer = tryParseJson(stdout, answerSchema);
  if (answer?.Username === '<token>') return { identitytoken: answer.Secret };
  if (answer?.Secret) return { username: answer.Username, password: answer.Secret };
  if (answer || stdout?.includes('credentials not found')) return undefined;
  const ending = exitCode === undefined ? 'did not answer' : `exited ${exitCode} with no login`;
  notice(options, `${program} ${code === 'ENOENT' ? 'is not installed' : ending}, so none is sent to ${input}.`);
  return undefined;
}
