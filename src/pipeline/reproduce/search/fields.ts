import { isRecord } from '../../../core/json.ts';
import { escapeRegex } from '../../../core/text.ts';
import type { Clues } from '../clues.ts';
import { fieldsOf } from '../compile/fields.ts';
import type { Answer } from './change.ts';

const MOST_ANSWERS = 16;
const MEMBER = /reading '([\w$]+)'|property '([\w$]+)'|attribute '(\w+)'|\.([\w$]+) is not a function/;

/** What can be wrong with one field, and the words of the errors that it causes. Undefined takes the field out. */
const CHANGES: [signs: RegExp, change: (value: unknown) => unknown[]][] = [
  [/undefined|KeyError|Required|missing|no attribute|not iterable|\bNaN\b|NoneType/i, () => [undefined]],
  [/\bnull\b|None/, (value) => (value === null ? [] : [null])],
  [
    /undefined|IndexError|empty|StopIteration|ZeroDivision/i,
    (value) => (Array.isArray(value) && value.length > 0 ? [[]] : []),
  ],
  [
    /is not (a function|iterable)|received|operand|concatenate|indices must|'(str|int|float|bool|list|dict)'|\bvalid \w+|\bexpected/i,
    otherTypes,
  ],
  [
    /unexpected|unknown|unsupported|invalid|not a valid|without/i,
    (value) => (typeof value === 'string' ? ['sample-unexpected'] : []),
  ],
];

/** What else the search knows of a body. */
export interface Shape {
  json: unknown;
  /** Which item of a list goes wrong. It may be one past the last. */
  item(list: unknown[]): number;
  /** Fields that the code asked for, and that a healthy answer lacks. */
  absent: string[];
  /** The literals with which the code compares each field. */
  compared: Map<string, string[]>;
}

/** Ways to change one field of a healthy body. One that the error names comes first. */
export function fieldAnswers(shape: Shape, clues: Clues): Answer[] {
  if (shape.json === undefined) return [];
  const fields = fieldsOf(shape.json, shape.item).slice(0, 200);
  const answers = [
    ...fields.flatMap((field) => [...spoilt(field, clues), ...compared(field, shape, clues)]),
    ...added(shape, clues),
  ];
  return answers.sort((a, b) => b.weight - a.weight).slice(0, MOST_ANSWERS);
}

/** Whether a text quotes this name, as an error quotes the field that it tripped over. */
export function quotes(text: string, name: string): boolean {
  return new RegExp(`(^|['"\`.\\n])${escapeRegex(name)}(?![\\w$])| ${escapeRegex(name)}[= ]`, 'm').test(text);
}

function keyOf(path: string): string {
  return path.split('.').findLast((part) => !/^\d+$/.test(part)) ?? '';
}

function spoilt([path, value]: [string, unknown], { error, code, source }: Clues): Answer[] {
  const member = MEMBER.exec(error)?.slice(1).find(Boolean);
  const key = keyOf(path);
  const isRead =
    member &&
    key &&
    new RegExp(String.raw`\b${escapeRegex(key)}['"\])!]{0,2}\.${escapeRegex(member)}\b`).test(code + source);
  const inside = Array.isArray(value)
    ? ['0', ...Object.keys(Object(value[0]))]
    : Object.keys(isRecord(value) ? value : {});
  const isNamed =
    isRead ||
    (member && inside.includes(member)) ||
    (key !== '' && quotes(error, key) && (key !== member || /no attribute/.test(error)));
  return CHANGES.filter(([signs]) => signs.test(error)).flatMap(([, change]) =>
    change(value).flatMap((changed): Answer[] => {
      // To leave out the item of a list, or the whole body, is another fault.
      if (changed === undefined && /(^|\.)\d*$/.test(path)) return [];
      const rule = changed === undefined ? { unset: [path] } : { set: { [path]: changed } };
      return [{ rule: rule as Answer['rule'], weight: isNamed ? 6 : changed === 'sample-unexpected' ? 1 : 3 }];
    }),
  );
}

/** The values for which the code, or a package near its error, has a branch. */
function compared([path, value]: [string, unknown], shape: Shape, { error, source }: Clues): Answer[] {
  const key = keyOf(path);
  if (typeof value === 'boolean') return [{ rule: { set: { [path]: !value } }, weight: 2 }];
  if (typeof value !== 'string' || key === '') return [];
  const inSource = [
    ...source.matchAll(new RegExp(String.raw`\b${escapeRegex(key)}['"\])]* ?[!=]==? ?['"]([\w -]{1,40})['"]`, 'g')),
  ];
  const literals = [...(shape.compared.get(key) ?? []), ...inSource.map(([, literal]) => literal as string)];
  const others =
    literals.length > 0 ? [...new Set([...literals, 'sample-unexpected'])].filter((each) => each !== value) : [];
  return others.map((literal) => ({
    rule: { set: { [path]: literal } },
    weight: error.toLowerCase().includes(literal.toLowerCase()) ? 6 : 2.5,
  }));
}

/** A field that is there only when something is wrong. */
function added({ absent }: Shape, { source, code }: Clues): Answer[] {
  return absent
    .filter((path) => /err|fail|warn|refusal/i.test(keyOf(path)) || quotes(source, keyOf(path)))
    .map((path) => {
      const key = keyOf(path);
      const isObject = new RegExp(String.raw`\b${escapeRegex(key)}['"\])?]*(\[0\])?(\.|\[['"])(message|code)`).test(
        code + source,
      );
      const one = isObject ? { message: 'sample-message', code: 'sample-code' } : 'sample-message';
      return { rule: { set: { [path]: key.endsWith('s') ? [one] : one } }, weight: /err|fail/i.test(key) ? 2.5 : 1 };
    });
}

function otherTypes(value: unknown): unknown[] {
  if (Array.isArray(value)) return isRecord(value[0]) ? [value[0]] : [{}];
  if (isRecord(value)) return [[value], 'sample-text'];
  if (value === null) return [];
  return typeof value === 'string' ? [42, { value }, [value]] : [String(value)];
}
