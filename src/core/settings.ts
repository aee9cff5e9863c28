import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, messageOf, usageError } from './errors.ts';
import { GB, MB } from './limits.ts';
import type { ExecutionOptions, ModelSettings, RunnerName, ScrubSettings } from './options.ts';
import { decodeText } from './text.ts';

export const SETTINGS_FILE = 'faultcase.yaml';

export type Settings = ExecutionOptions & ModelSettings & { suite?: string; history?: string };

interface Setting {
  option: keyof Settings;
  expected: string;
  parse(text: string): unknown;
}

const RUNNERS = new Map<string, RunnerName>([
  ['docker', 'docker'],
  ['sandbox', 'sandbox'],
  ['venv', 'sandbox'],
  ['host', 'host'],
  ['auto', 'auto'],
]);
const TIME_UNITS = { '': 1000, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const SIZE_UNITS = { '': 1, b: 1, k: 1024, kb: 1024, m: MB, mb: MB, g: GB, gb: GB };
const DAY_MS = 86_400_000;

const count = { expected: 'a whole number of 1 or more', parse: (text: string) => quantity(text, { '': 1 }, 1) };
const size = { expected: 'a size such as 16MB or 2GB', parse: (text: string) => quantity(text, SIZE_UNITS, 1) };
const duration = {
  expected: 'a duration such as 30s or 5m, of at most 24h',
  parse: (text: string) => quantity(text, TIME_UNITS, 1, DAY_MS),
};

/** By flag name. The variable is `FAULTCASE_` and the name in capitals; the file's key is the name. */
export const SETTINGS: Record<string, Setting> = {
  runner: { option: 'runner', expected: 'docker, sandbox, host or auto', parse: (text) => RUNNERS.get(text) },
  runs: { option: 'runs', ...count },
  jobs: { option: 'jobs', ...count },
  timeout: { option: 'timeoutMs', ...duration },
  'search-timeout': { option: 'searchTimeoutMs', ...duration },
  'adapter-timeout': { option: 'adapterTimeoutMs', ...duration },
  model: { option: 'model', expected: "a model's id", parse: (text) => /^\w[\w.:/@[\]-]*$/.exec(text)?.[0] },
  'max-repairs': {
    option: 'maxRepairs',
    expected: 'a whole number of 0 or more',
    parse: (text) => quantity(text, { '': 1 }, 0),
  },
  'max-tokens': {
    option: 'maxTokens',
    expected: 'a number such as 500000, 500k or 2m',
    parse: (text) => quantity(text, { '': 1, k: 1e3, m: 1e6 }, 1),
  },
  'max-memory': {
    option: 'maxMemoryBytes',
    expected: 'a size of 32MB or more, such as 2GB',
    parse: (text) => quantity(text, SIZE_UNITS, 32 * MB),
  },
  'max-output': { option: 'maxOutputBytes', ...size },
  'max-processes': {
    option: 'maxProcesses',
    expected: 'a whole number from 32 to 1000000',
    parse: (text) => quantity(text, { '': 1 }, 32, 1e6),
  },
  'max-input': { option: 'maxInputBytes', ...size },
  'max-images': { option: 'maxImages', ...count },
  'base-image': {
    option: 'baseImage',
    expected: 'an image such as node:20-slim or NAME:TAG@sha256:DIGEST',
    parse: (text) => /^\w[\w.\-/:]*(@sha256:[0-9a-f]{64})?$/.exec(text)?.[0],
  },
  platform: {
    option: 'platform',
    expected: 'a platform such as linux/amd64',
    parse: (text) => /^linux\/\w+(\/\w+)?$/.exec(text)?.[0],
  },
  suite: { option: 'suite', expected: 'a folder', parse: (text) => text || undefined },
  history: { option: 'history', expected: 'a file', parse: (text) => text || undefined },
  offline: {
    option: 'offline',
    expected: 'true or false',
    parse: (text) => (/^(true|1|yes)$/i.test(text) ? true : /^(false|0|no)$/i.test(text) ? false : undefined),
  },
};

/** Flags beat `FAULTCASE_*` variables, which beat `faultcase.yaml` in `cwd`. `flags` has camel-case keys. */
export async function loadSettings(
  flags: Record<string, unknown>,
  env: NodeJS.ProcessEnv,
  cwd: string,
): Promise<Settings> {
  const file = await readSettingsFile(cwd);
  const options: Record<string, unknown> = {};
  for (const [name, setting] of Object.entries(SETTINGS)) {
    const variable = `FAULTCASE_${name.toUpperCase().replaceAll('-', '_')}`;
    const sources: [string, unknown][] = [
      [`--${name}`, flags[name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase())]],
      [variable, env[variable] || undefined],
      [`${SETTINGS_FILE}: ${name}`, file.get(name) ?? undefined],
    ];
    const [where, given] = sources.find(([, value]) => value !== undefined) ?? [];
    if (where === undefined) continue;
    const value = setting.parse(String(given).trim());
    if (value === undefined) throw usageError(`${where} is ${JSON.stringify(given)}; expected ${setting.expected}.`);
    options[setting.option] = value;
  }
  return file.get('scrub') == null ? options : { ...options, scrub: scrubSettings(file.get('scrub')) };
}

function scrubSettings(given: unknown): ScrubSettings {
  const isList = ([key, list]: [string, unknown]): boolean =>
    ['patterns', 'keep', 'allow'].includes(key) &&
    Array.isArray(list) &&
    list.every((each) => typeof each === 'string');
  if (typeof given !== 'object' || !Object.entries(given as object).every(isList)) {
    throw usageError(`${SETTINGS_FILE}: scrub may hold "patterns", "keep" and "allow", each a list of quoted texts.`);
  }
  for (const pattern of (given as ScrubSettings).patterns ?? []) {
    try {
      new RegExp(pattern);
    } catch (error) {
      throw usageError(`${SETTINGS_FILE}: scrub.patterns: ${messageOf(error)}`);
    }
  }
  return given as ScrubSettings;
}

function quantity(text: string, units: Record<string, number>, min: number, max = 2 ** 50): number | undefined {
  const [, digits, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/.exec(text.toLowerCase()) ?? [];
  const scale = Object.hasOwn(units, unit) ? (units[unit] as number) : Number.NaN;
  const value = scale === 1 ? Number(digits) : Math.round(Number(digits) * scale);
  return Number.isInteger(value) && value >= min && value <= max ? value : undefined;
}

async function readSettingsFile(cwd: string): Promise<Map<string, unknown>> {
  let content: unknown;
  try {
    const text = decodeText(await readFile(join(cwd, SETTINGS_FILE)));
    content = (await import('./yaml.ts')).parseYaml(SETTINGS_FILE, text) ?? {};
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return new Map();
    throw usageError(`${SETTINGS_FILE} cannot be read: ${messageOf(error).replace(`${SETTINGS_FILE}: `, '')}`);
  }
  if (typeof content !== 'object' || Array.isArray(content)) {
    throw usageError(`${SETTINGS_FILE} must hold settings, one to a line, such as "runs: 5".`);
  }
  const entries = Object.entries(content as object).map(([key, value]) => [key.replaceAll('_', '-'), value] as const);
  const unknown = entries.find(([key]) => key !== 'scrub' && !Object.hasOwn(SETTINGS, key));
  if (unknown) {
    throw usageError(
      `${SETTINGS_FILE} has no setting "${unknown[0]}".`,
      `The settings are ${Object.keys(SETTINGS).join(', ')} and scrub.`,
    );
  }
  return new Map(entries);
}
