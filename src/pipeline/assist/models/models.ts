import type { Model, ModelSetup } from './model.ts';

/** The adapters that send text to a model. Each loads on demand. */
export const MODELS = new Map<string, (setup: ModelSetup) => Promise<Model>>([
  ['anthropic', async (setup) => new (await import('./anthropic.ts')).AnthropicModel(setup)],
  ['claude-cli', async (setup) => new (await import('./claude-cli.ts')).ClaudeCli(setup)],
]);
