import { matching, QUOTE, type Rule, type SecretKind, within } from './rule.ts';

const PASSWORD = 'pass(?:word|wd|phrase)?|pwd';
const SENSITIVE = `${PASSWORD}|secret|token|key|auth|authorization|session_?id`;
const IS_PASSWORD = new RegExp(`(?:^|[^a-z]|(?=P))(?:${PASSWORD.replaceAll('p', '[pP]')}|PASS(?:WORD|WD|PHRASE)?)$`);
// A cursor and a lookup key only sound like credentials. `PWD` is a folder.
const HARMLESS_NAME =
  /(page|next|continuation|cursor|sync|unexpected|invalid|stop|idempotency|public|publishable)[_-]?(token|key)$|^(OLD)?PWD$/i;
const NAMES_A_KEY =
  /(api|access|secret|private|signing|account|license|subscription|auth|app|master|encryption)[_-]?key$/i;
const ENV_KEY = /^(?!.*(PRIMARY|CACHE|SORT|PARTITION|STORAGE|OBJECT|FOREIGN|S3)_KEY)[A-Z\d_]+_KEY$/;
const PLACEHOLDER =
  /^(\W+|x+|redacted|removed|filtered|hidden|null|none|undefined|true|false|string|str|required|missing|deleted)$|^[<[({$%]|\$\{|\{\w*\}|\*{3}|\.{3}|^your[_-]/i;
const SCHEME = '(?:(?:[Bb]earer|[Tt]oken|Api-?[Kk]ey|Bot|OAuth) +)?';
const QUOTED_VALUE = String.raw`${QUOTE}${SCHEME}(?<secret>[^\s"'\`\\]{3,2000})(?=${QUOTE})`;

/** Whether a setting of this name, with this value, is a credential. */
function settingKind(name: string, value: string): SecretKind | false {
  if (PLACEHOLDER.test(value) || HARMLESS_NAME.test(name) || /^(https?:|\.{0,2}\/\w+\/)/.test(value)) return false;
  if (IS_PASSWORD.test(name)) return 'password';
  const isRandom = value.length >= 16 || (value.length >= 6 && /\d/.test(value) && /\D/.test(value));
  if (/key$/i.test(name))
    return (NAMES_A_KEY.test(name) || ENV_KEY.test(name)) && (isRandom || value.length >= 8) && 'api_key';
  return !/pass$/i.test(name) && (isRandom || (/secret$/i.test(name) && value.length >= 6)) && 'secret';
}

// The rules start at the word and look back for the rest of the name, which is many times quicker.
const NAME = String.raw`(?:${SENSITIVE})(?<=(?<name>[\w-]{1,60}))`;
const quotedSetting = matching(
  new RegExp(
    String.raw`${NAME}(?:${QUOTE}?\]?(?:: ?\w{3,6})? {0,9}(?:=>|:=|[:=]|\|\||\?\?)|${QUOTE},) {0,9}(?:\[\s{0,40})?b?${QUOTED_VALUE}`,
    'i',
  ),
  ({ name = '', secret }) => !/^[A-Z_]+$/.test(secret) && settingKind(name, secret),
);
/** `TOKEN=x`, `password: x`, `--password x`, "the secret is x", or an item under a YAML key. */
const bareSetting = matching(
  new RegExp(
    String.raw`${NAME}(?<between>=|: {1,9}|:\n {0,40}- | (?:is|was):? |(?<=--[\w-]{1,40}) )${SCHEME}(?<secret>[^\s"'\`\\,;&<>()[\]{}]{2,2000}[^\s"'\`\\,;&<>()[\]{}.])(?<after>[([]| [a-z])?`,
    'i',
  ),
  ({ name = '', between, secret, after = '' }, isCode) => {
    const isExpression = /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+$/.test(secret) || /^[([]/.test(after);
    // A plain word may be a variable in quoted code, or the start of a sentence.
    const isWord = /^[A-Za-z_]+$/.test(secret) && !(between === '=' && /^[A-Z\d_]+$/.test(name));
    const mayBeWord =
      IS_PASSWORD.test(name) &&
      after === '' &&
      !/is|was/.test(between ?? '') &&
      !/pass|pwd|^pw$/i.test(secret) &&
      secret.length >= 6;
    return !isCode && !isExpression && (!isWord || mayBeWord) && settingKind(name, secret);
  },
);
const inQuery = matching(
  /[?&](?<name>[\w-]{0,60}(?:key|token|secret|password|pwd|sig|signature|credential))=(?<secret>[\w.~%+/=-]{3,2000})/i,
  ({ name = '', secret }) =>
    /^(key|.*(sig|signature|credential))$/i.test(name) ? secret.length >= 16 && 'secret' : settingKind(name, secret),
);
/** A header or a parameter, as a HAR lists them. */
const namedPair = matching(
  new RegExp(String.raw`"name": ?"(?<name>[\w-]{0,60}(?:${SENSITIVE}))",\s{0,60}"value": ?${QUOTED_VALUE}`, 'i'),
  ({ name = '', secret }) => settingKind(name, secret),
);

const COOKIE_ATTRIBUTE = /^(path|domain|expires|max-age|samesite|priority)$/i;
const cookieHeader = within(
  new RegExp(
    String.raw`(?:cookie${QUOTE}?(?:,\s{0,60}"value":|[:=,]|\] ?=)(?:\s{1,40}-)?\s{0,40}\[?\s{0,40}|(?:--cookie| -b) )${QUOTE}?(?<secret>[\w.%-]{1,100}=[^\n\r]{1,8000}?)(?=$|[\n\r]|\\+[nr]|(?<!=)${QUOTE}(?!;))`,
    'i',
  ),
  matching(
    /(?<name>[\w.%-]{1,100})="?(?<secret>[^\s;,"\\]{4,4000})/,
    ({ name = '', secret }) => !COOKIE_ATTRIBUTE.test(name) && !PLACEHOLDER.test(secret) && 'cookie',
  ),
);
const cookieList = within(
  /"cookies": ?[[{](?<secret>[^\]]{1,60000})/,
  matching(/"value": ?"(?<secret>[^"\\\s]{4,4000})"/, 'cookie'),
);

/** What is a secret because of where it stands. */
export const CREDENTIAL_RULES: Rule[] = [
  matching(
    /:\/\/[^\s:/@'"]{0,100}:(?<secret>[^\s/'"\\]{1,200})@/,
    ({ secret }) => !PLACEHOLDER.test(secret) && 'password',
  ),
  matching(/:\/\/(?<secret>[\da-f]{32})@/, 'api_key'),
  matching(
    / (?:-u|--user)[ =]['"]?[^\s:'"]{1,100}:(?<secret>[^\s'"]{3,200})/,
    ({ secret }) => !PLACEHOLDER.test(secret) && !/^\d+$/.test(secret) && 'password',
  ),
  matching(
    /Basic +(?<secret>[A-Za-z\d+/]{6,2000}={0,2})/i,
    ({ secret }) =>
      /^[ -~]+:[ -~]*$/.test(Buffer.from(secret, 'base64').toString()) &&
      secret.length % 4 === 0 &&
      'basic_credentials',
  ),
  matching(
    /Bearer(?: +|%20)(?<secret>[\w.~+/=-]{5,4000}[\w=])/i,
    ({ secret }) => (/\d/.test(secret) || secret.length >= 16) && !PLACEHOLDER.test(secret) && 'bearer_token',
  ),
  cookieHeader,
  cookieList,
  namedPair,
  inQuery,
  quotedSetting,
  bareSetting,
];
