export type SecretKind =
  | 'private_key'
  | 'api_key'
  | 'jwt'
  | 'bearer_token'
  | 'basic_credentials'
  | 'cookie'
  | 'password'
  | 'secret'
  | 'email'
  | 'card_number'
  | 'home_folder'
  | 'custom';

/** A secret in a text. */
export interface Found {
  kind: SecretKind;
  at: number;
  value: string;
  /** Its first characters, which say what kind of key it is and nothing about whose. */
  prefix?: string;
}

/** `isCode` where an unquoted word is a variable and never a value. */
export type Rule = (text: string, isCode: boolean) => Iterable<Found>;

type Groups = Record<string, string | undefined> & { secret: string };

/** A rule from a pattern with a group named `secret`. `kindOf` may turn a match down. */
export function matching(
  pattern: RegExp,
  kindOf: SecretKind | ((groups: Groups, isCode: boolean) => SecretKind | false),
): Rule {
  const regex = new RegExp(pattern, `${pattern.flags}gd`);
  return function* (text, isCode) {
    for (const match of text.matchAll(regex)) {
      const groups = match.groups as Groups;
      const kind = typeof kindOf === 'string' ? kindOf : kindOf(groups, isCode);
      const at = match.indices?.groups?.secret?.[0];
      if (kind && at !== undefined) yield { kind, at, value: groups.secret, prefix: groups.prefix };
    }
  };
}

/** Applies a rule inside each `secret` group of a pattern. */
export function within(pattern: RegExp, rule: Rule): Rule {
  const outer = matching(pattern, 'secret');
  return function* (text, isCode) {
    for (const { at, value } of outer(text, isCode)) {
      for (const found of rule(value, isCode)) yield { ...found, at: at + found.at };
    }
  };
}

/** A quotation mark, at any depth of escaping in JSON. */
export const QUOTE = String.raw`(?:\\{0,7}["'\`])`;
/** The start of a word, also after an escaped newline or a percent-encoded sign. */
export const WORD_START = String.raw`(?<![A-Za-z\d](?<!\\[nrt]|%[\dA-F]{2}))`;
