import { z } from 'zod';
import type { Usage } from '../../../bundle/workspace.ts';
import { tryParseJson } from '../../../core/json.ts';
import { sumOf, totalOf, toUsage } from './model.ts';

const eventSchema = z.object({
  type: z.string(),
  subtype: z.string().optional(),
  // When it starts.
  model: z.string().optional(),
  tools: z.array(z.string()).optional(),
  // For each block of a reply.
  message: z.object({ id: z.string().optional(), usage: z.unknown().optional() }).optional().catch(undefined),
  // When it ends.
  is_error: z.boolean().optional(),
  result: z.string().optional().catch(undefined),
  errors: z.array(z.string()).optional().catch(undefined),
  api_error_status: z.int().optional().catch(undefined),
  usage: z.unknown().optional(),
});
type ClaudeEvent = z.infer<typeof eventSchema>;

/** Follows what `claude -p --output-format stream-json` prints. */
export class ClaudeOutput {
  start: ClaudeEvent | undefined;
  end: ClaudeEvent | undefined;
  #replies = new Map<string, Usage>();

  take(line: string): void {
    for (const event of [tryParseJson(line, z.union([eventSchema, z.array(eventSchema)])) ?? []].flat()) {
      const { type, subtype, message } = event;
      if (type === 'system' && subtype === 'init') this.start = event;
      if (type === 'assistant' && message?.id) this.#replies.set(message.id, toUsage(message.usage));
      if (type === 'result') this.end = event;
    }
  }

  /** The final count; or, where there is none or it is less, that of the replies so far. */
  get usage(): Usage {
    const [counted, final] = [[...this.#replies.values()].reduce(sumOf, toUsage({})), toUsage(this.end?.usage)];
    return totalOf(final) >= totalOf(counted) ? final : counted;
  }
}
