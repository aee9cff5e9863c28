import Anthropic from '@anthropic-ai/sdk';
import { type FaultcaseError, infrastructureError, messageOf } from '../../../core/errors.ts';
import { excerpt } from '../../../core/text.ts';
import { ModelUnusable } from './model.ts';

/** The statuses that the user can mend, with the next step. */
const OF_THE_USER: Record<number, string> = {
  401: 'Check ANTHROPIC_API_KEY.',
  402: "Check the account's billing.",
  403: 'Check what the key may do.',
  404: 'Check --model and ANTHROPIC_BASE_URL.',
};

/** Whatever went wrong between us and the API, after the SDK's own retries. None of it is the ticket's fault. */
export function explainApiError(error: unknown, model: string): FaultcaseError {
  if (error instanceof Anthropic.APIConnectionError) {
    const why = `The Anthropic API cannot be reached: ${said(deepestCause(error))}`;
    return infrastructureError(why, 'Check the network, HTTPS_PROXY and ANTHROPIC_BASE_URL.', error);
  }
  const { status, type, apiMessage } = error instanceof Anthropic.APIError ? error : ({} as Record<string, undefined>);
  const detail = said([type, apiMessage ?? messageOf(error)].filter(Boolean).join(': '));
  if (status === undefined)
    return infrastructureError(`The reply of ${model} was cut off: ${detail}`, undefined, error);
  const message = `The Anthropic API answered ${status} for ${model}: ${detail}`;
  if (status in OF_THE_USER) return new ModelUnusable(message, OF_THE_USER[status], error);
  return infrastructureError(message, status === 429 || status >= 500 ? 'Wait a while.' : undefined, error);
}

function deepestCause(error: Error): string {
  return error.cause instanceof Error ? deepestCause(error.cause) : error.message;
}

/** A gateway may quote the key back, and so does `fetch` for one that no header can hold. */
function said(text: string): string {
  const keys = [process.env.ANTHROPIC_API_KEY, process.env.ANTHROPIC_AUTH_TOKEN].flatMap((key) => key?.trim() || []);
  const hidden = keys.reduce((rest, key) => (key.length < 8 ? rest : rest.replaceAll(key, '[the key]')), text);
  return excerpt(hidden, 300).replace(/(?<![.!?])$/, '.');
}
