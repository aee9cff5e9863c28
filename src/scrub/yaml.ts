import { ContentError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { stem } from '../core/text.ts';
import { parseYaml } from '../core/yaml.ts';
import type { Scrubber } from './scrubber.ts';

/** YAML may put a value on another line than the name that gives it away, so each pair is learned as one line. */
export function learnYaml(scrubber: Scrubber, text: string): void {
  try {
    for (const line of linesOf('', parseYaml('', text))) scrubber.learn(line);
  } catch (error) {
    // Whoever reads the file reports that.
    if (!(error instanceof ContentError)) throw error;
  }
}

function linesOf(name: string, value: unknown): string[] {
  if (isRecord(value)) return Object.entries(value).flatMap(([key, item]) => linesOf(key, item));
  if (!Array.isArray(value)) return [`${stem(name)}: ${String(value).trim()}`];
  const words = value.filter((item) => typeof item === 'string');
  return [words.join(' '), ...value.flatMap((item) => linesOf(name, item))];
}
