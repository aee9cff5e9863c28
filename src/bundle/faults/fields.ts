import { z } from 'zod';
import { tryParseJson } from '../../core/json.ts';
import { escapeRegex } from '../../core/text.ts';
import type { MockResponse } from '../fixture.ts';
import { contentTypeOf, type ReplyFault } from './fault.ts';

type Json = NonNullable<MockResponse['json']> | null;
type Path = (string | number)[];

const MOST_FIELDS = 200;

/** What can be wrong with one field of a good body. Undefined takes the field out. */
const CHANGES: [name: string, says: string, signs: RegExp, change: (value: Json) => Json | undefined | false][] = [
  [
    'missing_field',
    'leaves out',
    /undefined|KeyError|Required|missing|no attribute|not iterable|\bNaN\b|NoneType/i,
    () => undefined,
  ],
  ['null_field', 'gives null for', /\bnull\b|None/, (value) => value !== null && null],
  [
    'empty_list',
    'gives an empty list for',
    /undefined|IndexError|empty|StopIteration|ZeroDivision/i,
    (value) => Array.isArray(value) && value.length > 0 && [],
  ],
  [
    'wrong_type',
    'gives another type for',
    /is not (a function|iterable)|received|operand|concatenate|'(str|int|list|dict)'/i,
    otherType,
  ],
  [
    'other_value',
    'gives an unexpected value for',
    /unexpected|unknown|unsupported|invalid|without/i,
    (value) => typeof value === 'string' && 'unexpected',
  ],
];

export interface FieldFault extends ReplyFault {
  path: Path;
  /** The body with that field changed. */
  readonly spoilt: Json;
  /** The names that code reads from the field, such as the `id` of `customer.id`. */
  inside: string[];
}

/** Every way to spoil one field of a JSON body, or of a stream's first event. Of a list, the first item stands for all. */
export function fieldFaults(healthy: MockResponse): FieldFault[] {
  const event = /event-stream/.test(contentTypeOf(healthy) ?? '')
    ? /(?<=^data: )\{.*/m.exec(healthy.text ?? '')?.[0]
    : undefined;
  const json = event ? tryParseJson(event, z.json()) : healthy.json;
  const respond = (body: Json): MockResponse =>
    event ? { ...healthy, text: healthy.text?.replace(event, () => JSON.stringify(body)) } : { ...healthy, json: body };
  if (json === undefined) return [];
  return CHANGES.flatMap(([name, says, signs, change]) =>
    fieldsOf(json, [])
      .slice(0, MOST_FIELDS)
      .flatMap(([path, value]): FieldFault[] => {
        const changed = change(value);
        // To leave out the item of a list, or the whole body, is another fault.
        if (changed === false || (changed === undefined && typeof path.at(-1) !== 'string')) return [];
        const field = path
          .map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`))
          .join('')
          .replace(/^\./, '');
        return [
          {
            name,
            family: 'answer',
            says: `${says} ${field || 'the whole body'}`,
            signs,
            lasting: true,
            path,
            inside: namesIn(value),
            get spoilt() {
              return replaced(json, path, changed) ?? null;
            },
            steps: () => [{ respond: respond(replaced(json, path, changed) ?? null) }],
          },
        ];
      }),
  );
}

/** Whether a text quotes this name, as an error quotes the field that it tripped over. */
export function quotes(text: string, name: string | number): boolean {
  return new RegExp(`['"\`.]${escapeRegex(String(name))}(?![\\w$])| ${escapeRegex(String(name))}=`).test(text);
}

function otherType(value: Json): Json | false {
  if (Array.isArray(value)) return value[0] ?? false;
  if (typeof value === 'object') return value !== null && 'sample';
  return typeof value === 'string' ? 42 : String(value);
}

function namesIn(value: Json): string[] {
  if (!Array.isArray(value)) return typeof value === 'object' && value !== null ? Object.keys(value) : [];
  return ['0', ...(Array.isArray(value[0]) ? [] : namesIn(value[0] ?? null))];
}

function fieldsOf(value: Json, path: Path): [Path, Json][] {
  if (typeof value !== 'object' || value === null) return [[path, value]];
  const inner: [string | number, Json][] = Array.isArray(value)
    ? value.slice(0, 1).map((item) => [0, item])
    : Object.entries(value);
  return [[path, value], ...inner.flatMap(([key, item]) => fieldsOf(item, [...path, key]))];
}

function replaced(value: Json, [key, ...rest]: Path, by: Json | undefined): Json | undefined {
  if (key === undefined) return by;
  if (Array.isArray(value)) return value.map((item, i) => (i === key ? (replaced(item, rest, by) ?? null) : item));
  const entries = Object.entries(value as object).map(([name, item]) => [
    name,
    name === key ? replaced(item, rest, by) : item,
  ]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}
