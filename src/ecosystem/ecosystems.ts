import type { Ecosystem } from './ecosystem.ts';
import { node } from './node/node.ts';

const ECOSYSTEMS: Ecosystem[] = [node];

export function ecosystemOf(language: string): Ecosystem | undefined {
  return ECOSYSTEMS.find((ecosystem) => ecosystem.language === language);
}
