import { z } from 'zod';
import { tryParseJson } from '../../../core/json.ts';
import type { Use } from '../../../ecosystem/outline/usage.ts';
import type { Failure } from '../../../signature/failure.ts';
import type { Read } from './shape.ts';

const issuesSchema = z.array(
  z.object({
    path: z.array(z.union([z.string(), z.number()])),
    expected: z.unknown().optional(),
    message: z.string().default(''),
  }),
);
const USES: [expected: RegExp, use: Use][] = [
  [/^(array|list)/, 'list'],
  [/^(object|record|dict|model|dataclass)/, 'object'],
  [/^(number|int|float|decimal)/, 'number'],
  [/^bool/, 'boolean'],
  [/^str/, 'text'],
];
const LACKS = /missing (?:\d+ )?(?:required )?(?:[\w-]+ )?(?:field|key|property|argument)s?:? (.{1,300})/i;
const MISTYPED = /^([a-z_][\w.]{0,100}): expected (?:an? )?(\w+)/gm;
const FORMS: [asked: RegExp, value: string][] = [
  [/datetime/, '2026-01-01T00:00:00Z'],
  [/\bdate\b/, '2026-01-01'],
  [/uuid/i, '00000000-0000-4000-8000-000000000001'],
  [/\burl\b/i, 'https://files.faultcase.example/sample'],
];

/** The fields that a schema validator says a body should have had: zod's or pydantic's list, or a sentence. */
export function readsInComplaint(failure: Failure | undefined): Read[] {
  const whole = failure?.message ?? '';
  const listed = [...whole.matchAll(/^([\w.]{1,200})\n {2}(.{1,200}?)[[(]type=(?:\w+_error\.)?(\w+)/gm)].map(
    ([, path = '', message = '', expected]) => ({ path: path.split('.'), message, expected }),
  );
  const lacking = LACKS.exec(whole)?.[1] ?? /Invalid value for (`\w+`), must not be/.exec(whole)?.[1] ?? '';
  const named = [...lacking.matchAll(/['"`](\w+)['"`]/g)].map(([, name = '']) => ({
    path: [name],
    message: '',
    expected: '',
  }));
  const mistyped = [...whole.matchAll(MISTYPED)].map(([, path = '', message = '']) => ({
    path: path.split('.'),
    message,
    expected: message,
  }));
  return (tryParseJson(whole, issuesSchema) ?? [...listed, ...named, ...mistyped]).map(
    ({ path, message, expected }) => ({
      path: path.map((key) => (/^\d+$/.test(String(key)) ? 0 : String(key))),
      type: USES.find(([pattern]) => pattern.test(String(expected)))?.[1],
      value:
        /(?:should be|expected(?: one of)?|permitted:) ['"]([^'"]+)['"]/i.exec(message)?.[1] ??
        FORMS.find(([asked]) => asked.test(message))?.[1],
    }),
  );
}
