// No run of today's code can show what a fix will depend on, and a wrong verdict is worse than a listed word.
import { z } from 'zod';
import type { Case } from '../../../bundle/case.ts';
import { isRecord, tryParseJson } from '../../../core/json.ts';
import { isPlain } from '../../../scrub/disguise/plain-words.ts';
import { allWords, keyOf, valueWords } from '../../../scrub/disguise/words.ts';
import type { App } from '../../ticket/draft/app.ts';

const OF_CHOICE = /(status|state|type|kind|object|event|reason)$|^(error|(error|decline)?_?code)$/i;
const CHOICE = /^([a-z]+([_.-][a-z]+){0,5}|[A-Z]+(_[A-Z]+){0,5})$/;
const MOST_CHOICES = 8;
const NUMBER = /^\d{1,9}(\.\d+)?$/;

/** The words of the few choices that a field such as `status` has in these texts. A fix may test for one. */
export function choicesIn(texts: string[]): Set<string> {
  const choices = new Map<string, Set<string>>();
  for (const [name, value] of texts.flatMap(fieldsIn))
    if (OF_CHOICE.test(name)) choices.set(name, (choices.get(name) ?? new Set<string>()).add(String(value)));
  const few = [...choices.values()].flatMap((values) => (values.size > MOST_CHOICES ? [] : [...values]));
  return valueWords(few.filter((value) => CHOICE.test(value)));
}

/** The numbers that the code may compute with: of JSON, those in the fields that it names. */
export function operandsIn(texts: string[], shown: Set<string>): string[] {
  const values = texts.flatMap((text) => {
    const fields = fieldsIn(text);
    const isNamed = (name: string): boolean => name.split(/[\W_]+/).every((part) => shown.has(keyOf(part)));
    return fields.length > 0 ? fields.flatMap(([name, value]) => (isNamed(name) ? String(value) : [])) : text;
  });
  return [...valueWords(values)].filter((word) => NUMBER.test(word));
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
