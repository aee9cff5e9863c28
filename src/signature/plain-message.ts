import { stripVTControlCharacters } from 'node:util';

// Python adds it while printing, and for some errors has it in the message too. Which, depends on its version.
const SUGGESTION = /\. Did you (?:mean|forget to import)\b.{0,300}\?$/m;

/** A message without what one printer of it adds and another leaves out: colour codes, and a suggested spelling. */
export function plainMessage(message: string): string {
  return stripVTControlCharacters(message).replace(SUGGESTION, '');
}
