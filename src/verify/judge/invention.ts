import { escapeRegex } from '../../core/text.ts';
import type { Effects } from './effects.ts';
import type { FindInvention } from './requests.ts';
import { isNumber, wordsOf } from './text.ts';
import { leavesOfRequest } from './values.ts';
import type { Wording } from './wording.ts';

/**
 * A request is made of the customer's values, the server's and a package's. What is none of those the patch made up,
 * and no run against a mock can show that it is right. The name of a method is the package's word, even in an address.
 */
export function inventionFinder(wording: Wording, unpatched: Effects[]): FindInvention {
  const seen = unpatched.flatMap(textsOf).join('\n');
  const old = new Set(wordsOf(`${wording.before}\n${seen}`));
  const isNewWord = (word: string): boolean =>
    !old.has(word) && (wording.addedData.has(word) || (isNumber(word) && wording.added.has(word)));
  const isNewName = (name: string): boolean => {
    const spelt = new RegExp(String.raw`(?<![\w-])${escapeRegex(name)}(?![\w-])`, 'i');
    return spelt.test(wording.after) && !spelt.test(wording.before) && !spelt.test(seen);
  };
  return ({ keys, value }) => keys.find(isNewName) ?? (wordsOf(value).some(isNewWord) ? value : undefined);
}

function textsOf({ run, requests, received }: Effects): string[] {
  const leaves = [...received, ...requests.slice(0, 200).flatMap(leavesOfRequest)];
  return [run.failure?.message ?? '', ...leaves.flatMap(({ keys, value }) => [...keys, value])];
}
