import { z } from 'zod';
import { tryParseJson } from '../../../core/json.ts';
import { escapeRegex } from '../../../core/text.ts';
import { CALLBACK, type Parameter } from '../../../ecosystem/calling.ts';
import { readsOfTarget } from '../world/chains.ts';
import { literalsIn, type Use } from '../world/samples.ts';
import { graft } from '../world/shape.ts';

const TYPES: [type: RegExp, use: Use][] = [
  [/\[\]$|^(Array|list|List|Sequence|Iterable)\b/, 'list'],
  [/^(Optional\[)?(string|str)\b/, 'text'],
  [/^(Optional\[)?(number|int|float)\b/, 'number'],
  [/^(Optional\[)?bool/, 'boolean'],
  [/^(\{|Record|object|dict|Dict|Mapping)/, 'object'],
];
const AN_OBJECT = /^(options|opts|config|params|payload|data|body|context|ctx|headers|metadata|filters?)$/;

/** A plain value for each parameter that needs one, shaped by its type and by what `code` reads from it. */
export function sampleArguments(parameters: Parameter[], code: string): unknown[] {
  const needed = parameters.slice(0, parameters.findLastIndex(({ isOptional }) => !isOptional) + 1);
  return needed.map(({ name, type = '' }) => {
    const reads = readsOfTarget(code, name);
    const use = TYPES.find(([pattern]) => pattern.test(type))?.[1] ?? (AN_OBJECT.test(name) ? 'object' : undefined);
    if (new RegExp(String.raw`(?<![\w$.])${escapeRegex(name)}(\?\.)?\(`).test(code)) return CALLBACK;
    if (/^['"]/.test(type)) return /[^'"]+/.exec(type)?.[0];
    if (/ur[li]$|endpoint$/i.test(name)) return 'https://api.faultcase.example/resource';
    if (/^path$/i.test(name)) return '/resource';
    // An id has a digit, so that a route takes any other in its place.
    if (/(^id|Id|_id)$/.test(name) && use !== 'number') return `${name.replace(/_?id$/i, '') || 'id'}-1`;
    return graft(undefined, [...(use ? [{ path: [], type: use }] : []), ...reads], literalsIn(code), name);
  });
}

/** The arguments of a call that the ticket quotes, where they are plain data. */
export function quotedArguments(name: string, text: string): unknown[] | undefined {
  const calls = text.matchAll(new RegExp(String.raw`(?<![\w$])${escapeRegex(name)}\(([^()\n]{1,500})\)`, 'g'));
  const asJson = (list: string): string =>
    list.replace(/"(?:[^"\\]|\\.)*"|'([^'\\]*)'|([A-Za-z_]\w*)(\s*:)?/g, (whole, quoted, word, colon) => {
      if (quoted !== undefined || colon) return JSON.stringify(quoted ?? word) + (colon ?? '');
      return /^(None|True|False)$/.test(word) ? word.toLowerCase().replace('none', 'null') : whole;
    });
  return [...calls].map(([, list = '']) => tryParseJson(`[${asJson(list)}]`, z.array(z.json()))).find(Boolean);
}
