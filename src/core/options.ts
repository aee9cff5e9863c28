import { usageError } from './errors.ts';

export type RunnerName = 'docker' | 'sandbox' | 'host' | 'auto';

export interface ProgressEvent {
  /** A `step` starts some work; a `notice` is something the user should know. */
  kind: 'step' | 'notice';
  message: string;
}

export interface ScrubSettings {
  /** Regular expressions for more secrets. Where one has a group named `secret`, only that is replaced. */
  patterns?: string[];
  /** Values that only look like secrets. */
  keep?: string[];
  /** Globs of a project's files whose credentials may go into a bundle. */
  allow?: string[];
}

/** What every command that runs a scenario takes. */
export interface ExecutionOptions {
  runner?: RunnerName;
  /** Runs in each phase. */
  runs?: number;
  /** Runs at once. */
  jobs?: number;
  /** For one run. */
  timeoutMs?: number;
  /** For a whole search: that for a fault and that for a fix share it. */
  searchTimeoutMs?: number;
  maxMemoryBytes?: number;
  maxOutputBytes?: number;
  /** With their threads, for one run. */
  maxProcesses?: number;
  /** How many built images the engine keeps. */
  maxImages?: number;
  maxInputBytes?: number;
  baseImage?: string;
  platform?: string;
  /** Never pull or download. */
  offline?: boolean;
  /** Ask only whether the failure reproduces. */
  reproOnly?: boolean;
  scrub?: ScrubSettings;
  /** @internal The unpacked archive whose base images may be used, and its file where the folder is temporary. */
  unpacked?: { root: string; file?: string };
  signal?: AbortSignal;
  onProgress?: (event: ProgressEvent) => void;
}

/** What bounds a model's work. None of it makes one take part. */
export interface ModelSettings {
  model?: string;
  /** How often a failed attempt is sent back, in each stage. */
  maxRepairs?: number;
  /** For the whole job, read and written, cached or not. */
  maxTokens?: number;
  adapterTimeoutMs?: number;
}

/** For callers of the library. With zero runs, for one, every run would pass. */
export function requireValid(options: ExecutionOptions & ModelSettings): void {
  for (const name of [
    'runs',
    'jobs',
    'timeoutMs',
    'searchTimeoutMs',
    'maxMemoryBytes',
    'maxOutputBytes',
    'maxProcesses',
    'maxInputBytes',
    'maxImages',
    'maxRepairs',
    'maxTokens',
    'adapterTimeoutMs',
  ] as const) {
    const [value, least] = [options[name], name === 'maxRepairs' ? 0 : 1];
    if (value !== undefined && !(Number.isSafeInteger(value) && value >= least)) {
      throw usageError(`${name} is ${value}; expected a whole number of ${least} or more.`);
    }
  }
  if (options.runner !== undefined && !['docker', 'sandbox', 'host', 'auto'].includes(options.runner)) {
    throw usageError(`runner is ${options.runner}; expected docker, sandbox, host or auto.`);
  }
}

/** What a suggested command needs in order to run where this one did. */
export function placeFlags({ runner = 'auto', platform, offline }: ExecutionOptions): string[] {
  return [
    ...(runner === 'auto' ? [] : ['--runner', runner]),
    ...(platform ? ['--platform', platform] : []),
    ...(offline ? ['--offline'] : []),
  ];
}

export function step(options: ExecutionOptions, message: string): void {
  options.onProgress?.({ kind: 'step', message });
}

export function notice(options: ExecutionOptions, message: string): void {
  options.onProgress?.({ kind: 'notice', message });
}
