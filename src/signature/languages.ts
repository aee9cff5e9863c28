import type { Language } from './language.ts';
import { go } from './languages/go.ts';
import { java } from './languages/java.ts';
import { node } from './languages/node.ts';
import { php } from './languages/php.ts';
import { python } from './languages/python.ts';
import { ruby } from './languages/ruby.ts';
import { rust } from './languages/rust.ts';

/** Where a line could be from two of them, the first wins. */
export const LANGUAGES: Language[] = [java, go, ruby, php, rust, node, python];

export const LANDMARK = new RegExp(LANGUAGES.map(({ landmark }) => landmark.source).join('|'));

const LATER_LANDMARK = new RegExp(`[\\r\\n][ |]{0,12}(?:${LANDMARK.source})`);

/** Whether a text of several lines has a stack in it. */
export function holdsStack(text: string): boolean {
  return LATER_LANDMARK.test(text);
}
