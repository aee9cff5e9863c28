import { escapeRegex } from '../../core/text.ts';
import type { Effects } from './effects.ts';
import type { FindInvention } from './requests.ts';
import type { VariationRuns } from './runs.ts';
import { isNumber, wordsOf } from './text.ts';
import { leavesOfRequest } from './values.ts';
import type { Wording } from './wording.ts';

const MOST_NAMES = 4;
const SUFFIX = 'zz';
const NOT_TAKEN = /unexpected|unknown|unrecogni[sz]ed|not (allowed|permitted)/i;

/**
 * A request is made of the customer's values, the server's and a package's. What is none of those the patch made up,
 * and no run against a mock can show that it is right. The name of a method is the package's word, even in an address.
 */
export function inventionFinder(wording: Wording, unpatched: Effects[], packageNames: string[] = []): FindInvention {
  const seen = unpatched.flatMap(textsOf).join('\n');
  const old = new Set(wordsOf(`${wording.before}\n${seen}`));
  const isNewWord = (word: string): boolean =>
    !old.has(word) && (wording.addedData.has(word) || (isNumber(word) && wording.added.has(word)));
  const isNewName = (name: string): boolean =>
    wording.after.search(spelt(name)) >= 0 && `${wording.before}\n${seen}`.search(spelt(name)) < 0;
  return ({ keys, value }) => {
    // A switch has no value of the customer's to show that they wanted it.
    const known = /^(true|false)$/i.test(value) ? [] : packageNames;
    const name = keys.find((key) => !known.includes(key) && isNewName(key));
    return name ?? (wordsOf(value).some(isNewWord) ? value : undefined);
  };
}

/** Those new fields of its requests that are the package's: misspelt in the patch, they are not sent on misspelt. */
export async function fieldsOfPackage(
  runs: VariationRuns,
  { sources }: Wording,
  invention: FindInvention,
  patched: Effects,
): Promise<string[]> {
  const names = [...new Set(fieldsSent(patched))].filter((name) => invention({ keys: [name], value: '' }));
  const ifOfPackage = async (name: string): Promise<string[]> => {
    const misspelt = name + SUFFIX;
    const files = Object.fromEntries(sources.map(({ path, text }) => [path, text.replace(spelt(name), `$&${SUFFIX}`)]));
    const actual = await runs.run('patched', patched.server, { files });
    const message = actual.run.failure?.message ?? '';
    if (message.includes(misspelt)) return NOT_TAKEN.test(message) ? [name] : [];
    const isSentOn = fieldsSent(actual).some((field) => field.toLowerCase() === misspelt.toLowerCase());
    return actual.requests.length >= patched.requests.length && !isSentOn ? [name] : [];
  };
  return (await Promise.all(names.slice(0, MOST_NAMES).map(ifOfPackage))).flat();
}

/** Outside Python's import lines, whose keywords are common names of fields. */
function spelt(name: string): RegExp {
  return new RegExp(String.raw`(?<![\w-])${escapeRegex(name)}(?![\w-])(?! [\w.]+ import )`, 'gi');
}

function fieldsSent({ requests }: Effects): string[] {
  return requests.slice(0, 200).flatMap((request) => leavesOfRequest(request).flatMap(({ keys }) => keys));
}

function textsOf({ run, requests, received }: Effects): string[] {
  const leaves = [...received, ...requests.slice(0, 200).flatMap(leavesOfRequest)];
  return [run.failure?.message ?? '', ...leaves.flatMap(({ keys, value }) => [...keys, value])];
}
