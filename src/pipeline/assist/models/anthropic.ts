import Anthropic from '@anthropic-ai/sdk';
import { infrastructureError, usageError } from '../../../core/errors.ts';
import { fetchThroughProxy } from '../../../core/fetch.ts';
import { excerpt } from '../../../core/text.ts';
import { explainApiError } from './anthropic-errors.ts';
import {
  callTool,
  declare,
  type Meter,
  MOST_TURNS,
  type Model,
  type ModelSetup,
  ModelUnusable,
  type Task,
  toUsage,
} from './model.ts';

const DEFAULT_MODEL = 'claude-opus-5-6';
const LONGEST_REPLY = 32_000;
const SHORTEST_REPLY = 1024;
const MOST_SPOILT_REPLIES = 3;
// Too few for most text, so that the estimate errs on the side of the limit.
const CHARACTERS_A_TOKEN = 3;
const CACHED = { type: 'ephemeral' } as const;
const SPOILT: Record<string, string> = {
  max_tokens: 'Your reply was cut off, and none of its calls was made. Write less at a time.',
  schema_enforcement_failed: "Your reply did not fit the tools' schemas, and none of its calls was made. Try again.",
};

/** The Messages API. One conversation lasts for one stage. */
export class AnthropicModel implements Model {
  #model: string;
  #meter: Meter;
  #brief = '';
  #messages: Anthropic.MessageParam[] = [];

  constructor({ model = DEFAULT_MODEL, meter }: ModelSetup) {
    this.#model = model;
    this.#meter = meter;
  }

  describe(task: Task): object {
    return { ...this.#request(task, opening(task)), stream: true };
  }

  async work(task: Task, signal: AbortSignal): Promise<void> {
    const client = connect();
    if (task.brief === this.#brief) this.#tell(task.news);
    else [this.#brief, this.#messages] = [task.brief, opening(task)];
    let spoilt = 0;
    for (let turn = 0; turn < MOST_TURNS; turn++) {
      const reply = await this.#ask(client, task, signal);
      const reason = reply?.stop_reason;
      if (!reply || reason === 'model_context_window_exceeded') {
        if (this.#messages.length === 1)
          throw usageError(`The task does not fit the context of ${this.#model}.`, 'Choose another with --model.');
        // The draft holds all that was done.
        this.#messages = opening(task);
      } else if (reason && reason in SPOILT) {
        if (++spoilt === MOST_SPOILT_REPLIES)
          throw infrastructureError(`${spoilt} replies in a row from ${this.#model} ended with ${reason}.`);
        this.#tell(SPOILT[reason] as string);
      } else {
        spoilt = 0;
        if (await this.#follow(reply, task)) return;
      }
    }
  }

  /** Takes a whole reply, and resolves to whether it ends the model's turn. */
  async #follow({ content, stop_reason, stop_details }: Anthropic.Message, { tools }: Task): Promise<boolean> {
    // The model's own refusal says nothing about the inputs, so it is not ours.
    if (stop_reason === 'refusal') {
      const why = stop_details?.explanation ?? stop_details?.category ?? 'it gave no reason';
      throw infrastructureError(`${this.#model} declined the task: ${excerpt(why, 300)}`, 'Try another --model.');
    }
    if (!['end_turn', 'stop_sequence', 'tool_use', 'pause_turn'].includes(stop_reason ?? ''))
      throw infrastructureError(`The reply of ${this.#model} ended for a reason that is not known: ${stop_reason}.`);
    // The API takes back no empty message, and no empty text.
    const kept = content.filter((block) => block.type !== 'text' || block.text.trim() !== '');
    if (kept.length > 0) this.#messages.push({ role: 'assistant', content: kept });
    const results: Anthropic.ToolResultBlockParam[] = [];
    for (const block of content) {
      if (block.type !== 'tool_use') continue;
      const { text, isError } = await callTool(tools, block.name, block.input);
      results.push({ type: 'tool_result', tool_use_id: block.id, content: text, ...(isError && { is_error: true }) });
    }
    if (results.length > 0) this.#messages.push({ role: 'user', content: results });
    return results.length === 0 && stop_reason !== 'pause_turn';
  }

  /** Resolves to undefined where the conversation has grown too long to be taken. */
  async #ask(client: Anthropic, task: Task, signal: AbortSignal): Promise<Anthropic.Message | undefined> {
    const request = this.#request(task, this.#messages);
    if (request.max_tokens < SHORTEST_REPLY) throw this.#meter.exhausted();
    let usage: unknown;
    try {
      const stream = client.messages.stream(request, { signal });
      // A stream that is cut has been paid for too.
      stream.on('streamEvent', (_, snapshot) => {
        usage = snapshot.usage;
      });
      return await stream.finalMessage();
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Anthropic.APIError && (error.status === 413 || /prompt is too long/.test(error.message)))
        return undefined;
      throw explainApiError(error, this.#model);
    } finally {
      await this.#meter.charge(toUsage(usage), this.#model);
    }
  }

  #request({ rules, tools }: Task, messages: Anthropic.MessageParam[]): Anthropic.MessageStreamParams {
    const prompt = {
      system: [{ type: 'text' as const, text: rules, cache_control: CACHED }],
      tools: tools.map(declare),
      messages: [...messages],
    };
    const room = this.#meter.left() - Math.ceil(JSON.stringify(prompt).length / CHARACTERS_A_TOKEN);
    return { model: this.#model, max_tokens: Math.min(LONGEST_REPLY, room), cache_control: CACHED, ...prompt };
  }

  #tell(text: string): void {
    this.#messages.push({ role: 'user', content: text });
  }
}

function opening({ brief, news }: Task): Anthropic.MessageParam[] {
  const content: Anthropic.TextBlockParam[] = [
    { type: 'text', text: brief, cache_control: CACHED },
    { type: 'text', text: news },
  ];
  return [{ role: 'user', content }];
}

function connect(): Anthropic {
  const [apiKey = null, authToken = null] = [process.env.ANTHROPIC_API_KEY, process.env.ANTHROPIC_AUTH_TOKEN].map(
    (value) => value?.trim() || undefined,
  );
  if (!apiKey && !authToken)
    throw new ModelUnusable('--adapter anthropic needs a key, and ANTHROPIC_API_KEY is not set.', 'Set it.');
  // Its log would go to stdout, and its traces to whatever collector the host has.
  return new Anthropic({ apiKey, authToken, fetch: fetchThroughProxy, logLevel: 'off', openTelemetry: false });
}
