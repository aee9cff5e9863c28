import type { Authoring } from '../../ecosystem/authoring.ts';
import { authoringFor } from '../../ecosystem/authorings.ts';
import type { Language } from '../../signature/language.ts';
import { LANGUAGES } from '../../signature/languages.ts';

/** Languages that we can only name. */
export const UNREAD_LANGUAGES = [{ language: 'C#', extension: /\.cs$/i, trace: /\.cs:line \d+/ }];

/** Languages with no bundles, so that a refusal says "not yet" and does not ask for what was sent. */
export const OTHER_LANGUAGES: { language: string; extension: RegExp }[] = [
  ...LANGUAGES.filter((language) => !authoringOf(language)).map(({ name, extension }) => ({
    language: name,
    extension,
  })),
  ...UNREAD_LANGUAGES,
];

/** Undefined for a language whose traces we read and whose bundles we cannot make. */
export function authoringOf({ id }: Language): Authoring | undefined {
  return authoringFor(id);
}
