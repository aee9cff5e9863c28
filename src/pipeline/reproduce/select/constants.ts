// No run of today's code can show what a fix will depend on, and a wrong verdict is worse than a listed word.
import { z } from 'zod';
import type { Case } from '../../../bundle/case.ts';
import { isPlain } from '../../../bundle/disguise/plain-words.ts';
import { allWords, IS_DATE, keyOf, valueWords } from '../../../bundle/disguise/words.ts';
import { isRecord, tryParseJson } from '../../../core/json.ts';
import type { App } from '../../ticket/draft/app.ts';

const OF_CHOICE =
  /(status|state|type|kind|object|event|reason|method|mode|plan|tier|role|currency)$|^(error|(error|decline)?_?code)$/i;
const CHOICE = /^([a-z]+([_.-][a-z]+){0,5}|[A-Z]+(_[A-Z]+){0,5})$/;
const MOST_CHOICES = 8;
/** Ten or thirteen digits from 1 or 2 on are a time. */
const NUMBER = /^(\d{1,9}|[12]\d{9}(\d{3})?)(\.\d+)?$/;
const SETTING = /\b(?<=^[ \t]*(?:export |- )?)[A-Za-z_][\w.-]*(?=[ \t]*(?:=|:\s))|(?<=^\[)[\w.-]+(?=\])/gm;
const COLUMNS = /^\ufeff?(?:"?[A-Za-z_][\w .-]*"?[,;\t])+"?[A-Za-z_][\w .-]*"?(?=\r?\n)/;

/** The words of the few choices that a field such as `status` has in these texts. A fix may test for one. */
export function choicesIn(texts: string[]): Set<string> {
  const choices = new Map<string, Set<string>>();
  for (const [name, value] of texts.flatMap(fieldsIn))
    if (OF_CHOICE.test(name)) choices.set(name, (choices.get(name) ?? new Set<string>()).add(String(value)));
  const few = [...choices.values()].flatMap((values) => (values.size > MOST_CHOICES ? [] : [...values]));
  return valueWords(few.filter((value) => CHOICE.test(value)));
}

/** The numbers and dates that the code may compute with: of JSON, those in the fields that it names. */
export function operandsIn(texts: string[], shown: Set<string>): string[] {
  const values = texts.flatMap((text) => {
    const fields = fieldsIn(text);
    return fields.length > 0 ? fields.flatMap(([name, value]) => (isNamed(name, shown) ? String(value) : [])) : text;
  });
  return [...valueWords(values)].filter((word) => NUMBER.test(word) || IS_DATE.test(word));
}

/** The columns of a table, or the keys of a file of settings. They are known for names by the code using one. */
export function namesIn(texts: string[], shown: Set<string>): Set<string> {
  const lists = texts.flatMap((text) => [COLUMNS.exec(text)?.[0].split(/[,;\t]/) ?? [], text.match(SETTING) ?? []]);
  return valueWords(lists.filter((names) => names.some((name) => isNamed(name, shown))).flat());
}

function isNamed(name: string, shown: Set<string>): boolean {
  return (name.match(/[\p{L}\p{N}]+/gu) ?? ['']).every((part) => shown.has(keyOf(part)));
}

/** Of the route that the ticket gives a handler which came without its server. A fix may change that server. */
export function routeWords({ files }: App, { deliveries = [] }: Case): string[] {
  const own = allWords(['handler', ...files.flatMap(({ source }) => (source.supplied ? [] : source.text))]);
  const paths = deliveries.flatMap(({ path, source }) => (source === 'inferred' ? path : []));
  return [...valueWords(paths)].filter((word) => !own.has(word) && !isPlain(word));
}

/** Of a JSON text, or of one with JSON on its lines. */
function fieldsIn(text: string): [name: string, value: unknown][] {
  const whole = tryParseJson(text, z.unknown());
  const values = whole ?? text.match(/\{.*\}/g)?.map((line) => tryParseJson(line, z.unknown()));
  const under = (name: string, value: unknown): [string, unknown][] => {
    if (Array.isArray(value)) return value.flatMap((item) => under(name, item));
    return isRecord(value) ? Object.entries(value).flatMap((field) => under(...field)) : [[name, value]];
  };
  return under('', values ?? []);
}
