import { z } from 'zod';
import { tryParseJson } from '../../../core/json.ts';
import type { Use } from '../../../ecosystem/outline/usage.ts';
import type { Failure } from '../../../signature/failure.ts';
import type { Read } from './shape.ts';

const issuesSchema = z.array(
  z.object({ path: z.array(z.union([z.string(), z.number()])), expected: z.unknown().optional() }),
);
const USES: [expected: RegExp, use: Use][] = [
  [/^(array|list)/, 'list'],
  [/^(object|record|dict|model)/, 'object'],
  [/^(number|int|float|decimal)/, 'number'],
  [/^bool/, 'boolean'],
  [/^str/, 'text'],
];

/** The fields that a schema validator says a body should have had: zod's list of issues, or pydantic's. */
export function readsInComplaint(failure: Failure | undefined): Read[] {
  const message = failure?.message ?? '';
  const listed = [...message.matchAll(/^([\w.]{1,200})\n {2}.{1,200}?\[type=(\w+)/gm)].map(
    ([, path = '', expected]) => ({
      path: path.split('.'),
      expected,
    }),
  );
  return (tryParseJson(message, issuesSchema) ?? listed).map(({ path, expected }) => ({
    path: path.map((key) => (/^\d+$/.test(String(key)) ? 0 : String(key))),
    type: USES.find(([pattern]) => pattern.test(String(expected)))?.[1],
  }));
}
