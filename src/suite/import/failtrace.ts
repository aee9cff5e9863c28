import { join } from 'node:path';
import { z } from 'zod';
import { mergeTrees, readText, subtree, type Tree, underFolder } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { excerpt, plural } from '../../core/text.ts';
import { replayBundle } from '../../investigate/replay/replay.ts';
import { bundleCommand } from '../../pipeline/bundle-command.ts';
import type { Capture } from '../../pipeline/capture/capture.ts';
import { type CommandOutput, type FailsWhen, isPattern, statedFailure } from '../../signature/command/criteria.ts';

export const CONFIG = 'repro.json';
const INVENTORY = 'manifest.json';
const MOST_TRIALS = 1000;
/** In `app/`, and in a folder whose name protects it from a patch. */
const INPUT = 'fixtures/failtrace/';

const configSchema = z.object({
  schemaVersion: z.literal(2),
  sourceRunId: z.string(),
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  repeat: z.int().min(1).default(1),
  timeoutMs: z.number().positive().optional(),
  predicate: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('nonzero_exit') }),
      z.object({ kind: z.literal('exit_code'), value: z.int().min(0).max(255) }),
      z.object({ kind: z.enum(['stdout_contains', 'stderr_contains']), value: z.string().min(1) }),
      z.object({ kind: z.enum(['stdout_regex', 'stderr_regex']), pattern: z.string(), flags: z.string().default('') }),
    ])
    .default({ kind: 'nonzero_exit' }),
  executionRequirement: z.object({ stream: z.enum(['stdout', 'stderr']), contains: z.string().min(1) }).optional(),
  environment: z.record(z.string(), z.string().nullable()).default({}),
  requiredEnvironment: z.array(z.object({ key: z.string(), state: z.string() })).default([]),
  input: z.object({ path: z.string(), kind: z.enum(['file', 'directory']) }).optional(),
});
type Config = z.infer<typeof configSchema>;

const inventorySchema = z.object({
  files: z.array(z.object({ path: z.string(), sha256: z.string().optional(), hash: z.string().optional() })),
});

export interface Converted {
  /** The bundle's folder. */
  folder: string;
  /** Where one match among several runs is all that FailTrace asks. */
  trials: number | undefined;
}

export async function failtraceName(files: Tree): Promise<string> {
  return `failtrace-${(await readConfig(files)).sourceRunId.slice(-12)}`;
}

/** Makes a bundle of a FailTrace bundle's command. Throws `ContentError` where it was altered, or does not reproduce. */
export async function convertFailtrace(files: Tree, scratch: string, options: ExecutionOptions): Promise<Converted> {
  await requireUnaltered(files);
  const config = await readConfig(files);
  const capture = captureOf(config, files);
  const failsWhen = failsWhenOf(config);
  const repeat = Math.min(config.repeat, MOST_TRIALS);
  const given = { ...options, timeoutMs: options.timeoutMs ?? timeoutOf(config), runs: 1, reproOnly: true };
  const make = async (name: string, more: Pick<Capture, 'output' | 'failsWhen'>): Promise<string> => {
    const result = await bundleCommand(
      { ...capture, ...more },
      { ...given, out: join(scratch, name), onProgress: undefined },
    );
    if (result.outcome === 'refusal')
      throw new ContentError(result.refusal.missing.map((each) => `${each.why} ${each.how_to_collect}`).join(' '));
    return result.out;
  };
  // It holds no log, so a run of ours has to show what the failure looks like.
  const trial = await make('trial', { output: { stdout: '', stderr: '', exit: 1 }, failsWhen: { exit_code: 1 } });
  let ending = '';
  for (let run = 1; run <= repeat; run++) {
    step(options, `Running its command (${run} of at most ${repeat})`);
    const replay = await replayBundle(trial, { ...given, baseImage: undefined, onProgress: undefined });
    const { exit = null, stdout = '', stderr = '' } = replay.run ?? {};
    ending = exit === null || exit >= 125 ? replay.reason : `The last exited ${exit}. ${excerpt(stderr)}`;
    if (exit === null || exit >= 125 || !isMatch(config, failsWhen, { exit, stdout, stderr })) continue;
    const isAnyExit = config.predicate.kind === 'nonzero_exit';
    const folder = await make('bundle', {
      output: { exit, stdout, stderr },
      failsWhen: isAnyExit ? undefined : failsWhen,
    });
    return { folder, trials: repeat > 1 ? repeat : undefined };
  }
  throw new ContentError(`Its predicate held in none of ${plural(repeat, 'run')}. ${ending}`.trim());
}

async function readConfig(files: Tree): Promise<Config> {
  return parseJson(CONFIG, await readText(files, CONFIG), configSchema);
}

async function requireUnaltered(files: Tree): Promise<void> {
  if (!files.has(INVENTORY)) return;
  const listed = parseJson(INVENTORY, await readText(files, INVENTORY), inventorySchema).files;
  const hashes = new Map(listed.map(({ path, sha256, hash }) => [path, (sha256 ?? hash)?.replace(/^sha256:/, '')]));
  const used = new Set(
    [...hashes.keys(), ...files.keys()].filter((path) => /^(?:repro\.json$|source\/|input\/)/.test(path)),
  );
  const altered = [...used].filter((path) => hashes.has(path) && hashes.get(path) !== files.get(path)?.sha256);
  ContentError.throwIfAny(altered.map((path) => `${path}: is missing, or is not the file that ${INVENTORY} lists`));
}

function captureOf(
  { command, args, input, environment, requiredEnvironment }: Config,
  files: Tree,
): Omit<Capture, 'output'> {
  const env = Object.fromEntries(Object.entries(environment).filter(([, value]) => value !== null)) as Record<
    string,
    string
  >;
  const unset = requiredEnvironment.filter(({ key, state }) => state === 'set' && !Object.hasOwn(env, key));
  ContentError.throwIfAny(unset.map(({ key }) => `${CONFIG}: needs the variable ${key}, and has no value for it`));
  const path = input && `/repro/app/${INPUT}${input.path.replace(/^input\/?/, '')}`.replace(/\/$/, '');
  if (path) env[input.kind === 'file' ? 'FAILTRACE_INPUT' : 'FAILTRACE_INPUT_DIR'] = path;
  const own = [...subtree(files, 'source/')].filter(([each]) => !/(?:^|\/)node_modules\//.test(each));
  return {
    files: mergeTrees(new Map(own), underFolder(INPUT, subtree(files, 'input/'))),
    command: args ? [command, ...args.map((word) => (word === '{input}' && path ? path : word))] : command,
    env,
    inferred: ['It was imported from FailTrace, which kept no log. The signature is from a run of ours.'],
  };
}

function failsWhenOf({ predicate, executionRequirement: marker }: Config): FailsWhen {
  const stated: FailsWhen = {};
  if (predicate.kind === 'exit_code') stated.exit_code = predicate.value;
  else if ('value' in predicate) stated[predicate.kind] = [predicate.value];
  else if ('pattern' in predicate) {
    const flags = predicate.flags.replace(/[^ims]/g, '');
    const pattern = `(?${flags}${flags.includes('m') ? '' : '-m'})${predicate.pattern}`;
    if (!isPattern(pattern))
      throw new ContentError(`${CONFIG}: predicate.pattern: has a part that RE2 lacks, such as a look-around`);
    stated[predicate.kind] = [pattern];
  }
  if (marker) stated[`${marker.stream}_contains`] = [...(stated[`${marker.stream}_contains`] ?? []), marker.contains];
  return stated;
}

function isMatch({ predicate }: Config, stated: FailsWhen, output: CommandOutput): boolean {
  const holds = Object.keys(stated).length === 0 || statedFailure(output, stated) !== undefined;
  return holds && (predicate.kind !== 'nonzero_exit' || output.exit !== 0);
}

/** A bundle's run also copies the project and starts the mock. */
function timeoutOf({ timeoutMs }: Config): number | undefined {
  return timeoutMs && Math.round(timeoutMs) + 30_000;
}
