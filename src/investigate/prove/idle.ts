import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tokenizer } from 'acorn';
import { decodeText } from '../../core/text.ts';
import { parseYaml } from '../../core/yaml.ts';
import type { Counts } from '../../signature/counts/counts.ts';
import type { Kind } from '../../signature/counts/tool.ts';

/** With this flag, or one of these keys in a settings file, a tool prints its usual summary and does no work. */
const IDLE = [
  {
    tool: 'mocha',
    kind: 'tests',
    flag: /mocha\S* (?:[^;&|]* )?--dry-run(?![\w=-])/,
    named: '--dry-run',
    files: ['js', 'cjs', 'yaml', 'yml', 'jsonc', 'json'].map((extension) => `.mocharc.${extension}`),
    keys: ['dry-run', 'dryRun'],
    effect: 'runs no test',
  },
  {
    tool: 'tsc',
    kind: 'types',
    flag: /\s--noCheck\b(?! false)/i,
    named: '--noCheck',
    files: ['tsconfig.json'],
    keys: ['noCheck'],
    effect: 'checks no types',
  },
];

/** A command line that names other settings, or turns that key off. */
export const OVERRIDES =
  /\s(?:-p|--project|--config|--no-config|--no-dry-run|--dry-run=false|--noCheck false)(?![\w-])/i;

/** Why this command line does no work, if it does none. */
export function whyIdle(commandLine: string, kind: Kind): string | undefined {
  const idle = IDLE.find((each) => each.kind === kind && each.flag.test(commandLine));
  return idle && `With ${idle.named}, ${idle.tool} ${idle.effect}.`;
}

/** The same for the settings in `cwd` of the tool that gave these counts. */
export async function whyIdleBySettings(cwd: string, counts: Counts): Promise<string | undefined> {
  for (const { tool, files, keys, effect } of IDLE.filter((each) => counts.tool.split(', ').includes(each.tool))) {
    for (const file of files) {
      // Settings that cannot be read are for the tool to complain of.
      const on = await keysSetIn(join(cwd, file)).catch((): string[] => []);
      const key = keys.find((each) => on.includes(each));
      if (key) return `With ${key} in ${file}, ${tool} ${effect}.`;
    }
  }
  return undefined;
}

/** Those that are `true`. JSON with comments is JavaScript too. */
async function keysSetIn(path: string): Promise<string[]> {
  const text = decodeText(await readFile(path));
  if (/\.ya?ml$/.test(path))
    return Object.entries(parseYaml(path, text) as object).flatMap(([key, value]) => (value === true ? key : []));
  const tokens = [...tokenizer(text, { ecmaVersion: 'latest' })].map(({ start, end }) => text.slice(start, end));
  return tokens.flatMap((key, at) =>
    tokens[at + 1] === ':' && tokens[at + 2] === 'true' ? key.replace(/['"]/g, '') : [],
  );
}
