// Names and their values, in JSON, YAML, INI, XML, forms, commands, code and prose. A ticket mixes them all, in
// fragments that no parser takes, so this starts at each telling name and reads what follows it.
import { LABEL_WORDS, labelOf, type Named } from './labels.ts';
import { lineBefore, matchAt } from './rule.ts';

/** How surely the value is the name's: `a = b`; "a is b"; `f('a', 'b')`; or only the next word. */
export type Tie = 'assigned' | 'said' | 'listed' | 'near';

export interface Field extends Named {
  name: string;
  tie: Tie;
  /** Where the value starts. */
  at: number;
  /** The value, where quotes or tags say how far it goes. */
  enclosed?: string;
  /** Nothing stands before the name on its line, as in a file of settings. */
  startsLine: boolean;
}

// It starts at the word and looks back for the rest of the name, which is many times quicker.
const NAME = new RegExp(
  String.raw`(?:${LABEL_WORDS})[\w-]{0,40}(?: (?:number|no\b\.?|id\b|header\b))?(?<=((?:[A-Za-z]{2,15} )?)([\w-]{1,80}(?: (?:number|no\.?|id|header|code))?))`,
  'gi',
);
const CLOSE = String.raw`["'\`*\]]{0,3}`;
const SPACE = '[ \\t]{0,80}';
const QUOTE_NEXT = `(?=[bur]?["'\`])(?!\`{3})`;
const FILLER = String.raw`(?: \([^()\n]{1,30}\)| (?:for|of|on|in|to|we|I|that|provided|used|here|below)\b(?: [\w.@'-]{1,30}){0,4}?)?`;

/** What may stand between a name and its value. The first that fits counts. */
const TIES: [between: RegExp, tie: Tie][] = (
  [
    // JSON, however it is spaced, and code that wraps its line.
    [String.raw`(?:["']\s{0,200}:|${CLOSE}${SPACE}(?::|=>|=))\s{0,200}(?:[[(]\s{0,200})?${QUOTE_NEXT}`, 'assigned'],
    // A label and a value in HTML.
    [String.raw`:?\s{0,9}(?:<\/?\w{1,9}>[:\s]{0,9}){1,4}`, 'said'],
    // A YAML tag or anchor.
    [String.raw`: +(?:!!\w+|&\w+) +`, 'assigned'],
    // A YAML list or block, and a Markdown fence.
    [String.raw`${CLOSE}:\**${SPACE}(?:[|>][-+]?)?\r?\n\s{0,80}(?:- +|\`{3}\w*\s+|(?<= ))(?![\w-]+:\s)`, 'assigned'],
    [`${CLOSE}${SPACE}[=!]==?${SPACE}`, 'listed'],
    [
      String.raw`${CLOSE}(?:: ?(?:[Ss]tr(?:ing)?|bytes)(?= ?=)|\))?${SPACE}(?:=>|:=|[:=：]|\|\||\?\?|or (?=["']))\*{0,2}${SPACE}(?=\S)`,
      'assigned',
    ],
    [String.raw`(?<=--[\w-]{1,40}) +(?!-)`, 'assigned'],
    // A part of a multipart form.
    [String.raw`(?<=name="[\w-]{1,80})"\r?\n(?:Content-.{1,100}\r?\n)?\r?\n`, 'assigned'],
    [String.raw`${CLOSE}${FILLER}(?: (?:is|was)(?: now| set to)?:?|:)\*{0,2}\s{1,4}`, 'said'],
    [String.raw`${CLOSE}${SPACE}(?:\||[-–—] |->|→|\t)${SPACE}`, 'said'],
    [String.raw`["'],\s{0,80}${QUOTE_NEXT}`, 'listed'],
    [String.raw`${CLOSE}(?: ?\(${QUOTE_NEXT}| {1,9})`, 'near'],
  ] as const
).map(([between, tie]) => [new RegExp(between, 'y'), tie]);

const QUOTED =
  /(?:[bur]|\*\*|""?(?="\w)|''(?='\w))?(?:(["'`])((?:(?!\1)[^\\\r\n]|\\.){0,16384})\1|[“‘]([^”’\r\n]{1,200})[”’])/dy;
const NEXT_ITEM = /,\s{0,200}(?=["'])|\r?\n[ \t]{0,80}- +/y;
const ELEMENT = /(?:["']?(?: [^<>]{0,200})?)>\s{0,200}(?:<!\[CDATA\[)?([^<>"\r\n]{1,16384}?)(?:\]\]>)?\s{0,200}<\//dy;

// A header in a HAR, a variable in Kubernetes, a setting in XML: the name is itself the value of "name".
const NAME_KEY = /(?<=(?:name|key|header)["']?\s{0,80}[:=>]\s{0,80}["']?(?:[\w.]{1,80}[.:])?)/iy;
const VALUE_KEY = String.raw`value["']?\s{0,80}[:=]\s{0,80}`;
const VALUE_AFTER = new RegExp(
  String.raw`["']?(?:<\/\w+>\s{0,200}<(?:value|string)(?=>)|(?:(?!\bname\b|\n\s{0,80}- )[^{}<>]){0,300}?${VALUE_KEY})`,
  'iy',
);
const VALUE = new RegExp(VALUE_KEY, 'i');

export function* fieldsIn(text: string): Iterable<Field> {
  for (const { index, 0: tail, 1: wordBefore = '', 2: name = '' } of text.matchAll(NAME)) {
    const named = labelOf(wordBefore + name);
    if (!named) continue;
    const end = index + tail.length;
    const start = end - name.length;
    const value = valueAfter(text, start, end);
    if (!value) continue;
    const before = lineBefore(text, start);
    // The two branches of a condition.
    if (/\? *["']$/.test(before)) continue;
    const startsLine = /^[\s*-]*(?:export |[\w.]+\.)?$/.test(before);
    // A variable that is read with a default.
    const tie = value.tie === 'listed' && /\(["']$/.test(before) && /^[A-Z\d_]+$/.test(name) ? 'assigned' : value.tie;
    const field = { ...named, name, startsLine, tie };
    if (value.enclosed !== undefined) yield { ...field, at: value.at, enclosed: value.enclosed };
    else yield* itemsAt(text, value.at, field, /[[-]/.test(text.slice(end, value.at)));
  }
}

function valueAfter(text: string, start: number, end: number): Pick<Field, 'at' | 'tie' | 'enclosed'> | undefined {
  const isPair = matchAt(NAME_KEY, text, start) !== null;
  const toValue = isPair ? matchAt(VALUE_AFTER, text, end)?.[0] : undefined;
  const from = end + (toValue?.length ?? 0);
  const isTag = isPair || /<(?:\w+:)?$/.test(text.slice(Math.max(0, start - 12), start));
  const element = isTag ? matchAt(ELEMENT, text, from) : null;
  if (element) return { at: element.indices?.[1]?.[0] as number, tie: 'assigned', enclosed: element[1] };
  if (toValue) return { at: from, tie: 'assigned' };
  const earlier = isPair ? valueBefore(text, start) : undefined;
  if (earlier !== undefined) return { at: earlier, tie: 'assigned' };
  for (const [pattern, tie] of TIES) {
    const between = matchAt(pattern, text, end)?.[0];
    if (between) return { at: end + between.length, tie };
  }
  return undefined;
}

/** Where the value comes first in its object, tag or item. */
function valueBefore(text: string, name: number): number | undefined {
  const before = text.slice(Math.max(0, name - 16384), name);
  const record = before.slice(Math.max(0, ...['{', '}', '<', '- '].map((sign) => before.lastIndexOf(sign))));
  const key = VALUE.exec(record);
  return key ? name - record.length + key.index + key[0].length : undefined;
}

/** The value at a place, or each of a list. */
function* itemsAt(text: string, first: number, field: Omit<Field, 'at'>, isList: boolean): Iterable<Field> {
  for (let at = first, count = 0; count < 100; count++) {
    const quoted = matchAt(QUOTED, text, at);
    const [start, end] = quoted?.indices?.[2] ?? quoted?.indices?.[3] ?? [];
    yield start === undefined ? { ...field, at } : { ...field, at: start, enclosed: text.slice(start, end) };
    if (!isList) return;
    at += (quoted ?? matchAt(/[^\r\n]{0,16384}/y, text, at))?.[0].length ?? 0;
    const separator = matchAt(NEXT_ITEM, text, at)?.[0];
    if (!separator) return;
    at += separator.length;
  }
}
