import type { Ecosystem } from './ecosystem.ts';
import { node } from './node/node.ts';
import { python } from './python/python.ts';

export const ECOSYSTEMS: Ecosystem[] = [node, python];

export function ecosystemOf(language: string): Ecosystem | undefined {
  return ECOSYSTEMS.find((ecosystem) => ecosystem.language === language);
}
