import { bytes, CLOSE, FOR_EVER, head } from '../../../bundle/faults/fault.ts';
import { CHUNKED, chunk } from '../../../bundle/faults/wire.ts';
import type { Step } from '../../../bundle/fixture.ts';
import type { Exchange } from '../har.ts';
import { toResponse } from './responses.ts';

/** Plays as much of a response as came, and then ends as it did. */
export function brokenSteps(exchange: Exchange): Step[] {
  const { status, headers, body = Buffer.alloc(0), fault = 'reset' } = exchange;
  const ending = fault.startsWith('reset') ? { reset: true as const } : fault.startsWith('stall') ? FOR_EVER : CLOSE;
  if (status === 0) return [ending];
  const declared = Number(Object.fromEntries(headers)['content-length']);
  const framing = declared ? { 'content-length': Math.max(declared, body.length + 1) } : CHUNKED;
  const sent = body.length > 0 ? [bytes(declared ? body : chunk(body))] : [];
  // An ending that overtook the bytes would discard them.
  return [head(toResponse({ ...exchange, body: undefined }), framing), ...sent, { wait: 300 }, ending];
}
