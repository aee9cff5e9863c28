import { ANSWER_FAULTS } from './answers.ts';
import { CONNECTION_FAULTS } from './connections.ts';
import { ENCODING_FAULTS } from './encodings.ts';
import type { Fault } from './fault.ts';
import { STREAM_FAULTS } from './streams.ts';
import { WIRE_FAULTS } from './wire.ts';

/** The faults that need nothing from a ticket. Of two that it points to alike, the earlier is the likelier. */
export const FAULTS: Fault[] = [
  ...STREAM_FAULTS,
  ...ANSWER_FAULTS,
  ...WIRE_FAULTS,
  ...ENCODING_FAULTS,
  ...CONNECTION_FAULTS,
];

/** What `case.yaml` may name. The last three take something from their rule. */
export const FAULT_NAMES = [...FAULTS.map(({ name }) => name), 'delay', 'slow_drip', 'error_event'];

const PASSING = new Set([
  ...FAULTS.flatMap(({ name, lasting }) => (lasting ? [] : [name])),
  ...['no_response', 'unreadable_response', 'delay', 'slow_drip', 'error_event'],
]);

/** Starts the name of any other fault that a retry cures. */
export const PASSING_PREFIX = 'passing_';

/** Whether sending the request again is all that the server asks for. */
export function isTransient(fault: string): boolean {
  if (fault.startsWith(PASSING_PREFIX)) return true;
  return /^http_\d+$/.test(fault) ? /^http_(5\d\d|408|425|429)$/.test(fault) : PASSING.has(fault);
}
