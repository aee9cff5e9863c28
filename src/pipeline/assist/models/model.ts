import { z } from 'zod';
import type { Usage } from '../../../bundle/workspace.ts';
import { ContentError, FaultcaseError } from '../../../core/errors.ts';
import { checkShape } from '../../../core/json.ts';

/** How often a model may call tools before its attempt is judged as it stands. */
export const MOST_TURNS = 60;

/** A wrong key, login or model: no other task would fare better. */
export class ModelUnusable extends FaultcaseError {
  constructor(message: string, hint: string | undefined, cause?: unknown) {
    super('usage', message, hint, { cause });
  }
}

/** A way to reach a model. It works only through the task's tools, and nothing that it says is read. */
export interface Model {
  /** Exactly what `work` would send first. */
  describe(task: Task): object;
  /** Resolves once the model has ended its turn. Rejects with a `FaultcaseError` where it cannot be reached. */
  work(task: Task, signal: AbortSignal): Promise<void>;
}

export interface Task {
  rules: string;
  /** The same for every attempt at one stage, and another for the next, which so starts with no memory of it. */
  brief: string;
  /** Where the work stands. */
  news: string;
  tools: Tool[];
}

export interface Tool<Input = never> {
  name: string;
  description: string;
  input: z.ZodObject;
  /** A `ContentError` is the model's to hear of. */
  call(input: Input): Promise<string>;
}

export interface ModelSetup {
  model: string | undefined;
  meter: Meter;
}

/** Counts the job's tokens. */
export interface Meter {
  left(): number;
  charge(usage: Usage, model?: string): Promise<void>;
  /** What to throw where the next request would not fit. */
  exhausted(): Error;
}

/** As the Messages API reports it, and `claude -p` too. */
const apiUsageSchema = z.object({
  input_tokens: z.int().min(0).catch(0),
  output_tokens: z.int().min(0).catch(0),
  cache_read_input_tokens: z.int().min(0).catch(0),
  cache_creation_input_tokens: z.int().min(0).catch(0),
});

export function toUsage(reported: unknown): Usage {
  const usage = apiUsageSchema.parse(Object(reported));
  return {
    input_tokens: usage.input_tokens,
    output_tokens: usage.output_tokens,
    cache_read_tokens: usage.cache_read_input_tokens,
    cache_write_tokens: usage.cache_creation_input_tokens,
  };
}

export function totalOf(usage: Usage): number {
  return Object.values(usage).reduce((sum, count) => sum + count, 0);
}

export function sumOf(a: Usage, b: Usage): Usage {
  const keys = Object.keys(a) as (keyof Usage)[];
  return Object.fromEntries(keys.map((key) => [key, a[key] + b[key]])) as Usage;
}

export function declare({ name, description, input }: Tool): {
  name: string;
  description: string;
  input_schema: { type: 'object' };
} {
  const { $schema, ...schema } = z.toJSONSchema(input);
  return { name, description, input_schema: { ...schema, type: 'object' } };
}

export async function callTool(
  tools: Tool[],
  name: string,
  input: unknown,
): Promise<{ text: string; isError: boolean }> {
  try {
    const tool = tools.find((each) => each.name === name);
    if (!tool) throw new ContentError(`There is no such tool. There are ${tools.map((each) => each.name).join(', ')}.`);
    return { text: await tool.call(checkShape(name, input, tool.input) as never), isError: false };
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    return { text: error.message, isError: true };
  }
}
