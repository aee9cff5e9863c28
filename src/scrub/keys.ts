import { type Found, matching, type Rule } from './rule.ts';
import { isOpaque } from './shape.ts';

/** Keys that their providers mark, as a prefix and what follows it. */
const PROVIDERS: [prefix: string, rest: string][] = [
  ['(?:sk|rk)_(?:live|test)_|whsec_', '[A-Za-z\\d+/=]{8,}'],
  ['sk-(?:ant-[a-z]{3,5}\\d\\d-|proj-|svcacct-|admin-|or-v1-)?', '(?=[A-Za-z_-]{0,60}\\d|[\\w-]{40})[\\w-]{20,}'],
  ['gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt)-', '[\\w-]{20,}'],
  ['xox[abeoprs]-|xapp-', '[A-Za-z\\d-]{10,}'],
  ['hooks\\.slack\\.com/services/|discord(?:app)?\\.com/api/webhooks/', '[\\w/-]{20,}'],
  ['AKIA|ASIA', '[A-Z\\d]{16}(?![A-Za-z\\d])'],
  ['AIza|GOCSPX-|ya29\\.', '[\\w-]{24,}'],
  ['SG\\.', '[\\w-]{16,64}\\.[\\w-]{16,64}'],
  ['SK|key-', '[\\da-f]{32}(?![\\da-f])'],
  [
    'npm_|hf_|r8_|gsk_|xai-|lin_api_|ntn_|secret_|dop_v1_|shp(?:at|ss|ca|pa)_|sbp_|re_',
    '(?=[A-Za-z]{0,60}\\d)[A-Za-z\\d]{30,}',
  ],
  ['pypi-|sq0(?:atp|csp)-|sntry[su]_|hvs\\.|ATATT|xkeysib-|pat-[a-z]{2}\\d-', '(?=[A-Za-z_-]{0,60}\\d)[\\w=-]{22,}'],
];

// No word ends in these, so they count even where only a colour code stood before them.
const WORD_START = String.raw`(?:(?<![A-Za-z\d])|(?=[sr]k_live_|whsec_|gh[pousr]_|github_pat_|xox[bp]-))`;
const PEM =
  /(?<secret>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[\s\S]){16,16384}-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----|(?:\s{1,20}[A-Za-z\d+/=]{16,100}){1,200}))/;
const PREFIX = new RegExp(`^(?:${PROVIDERS.map(([prefix]) => prefix).join('|')})`);
const KEY = new RegExp(
  PROVIDERS.map(([prefix, rest]) => `(?:${prefix})(?<=${WORD_START}(?:${prefix}))${rest}`).join('|'),
  'g',
);

/** What is a secret wherever it stands. */
export const KEY_RULES: Rule[] = [
  // Code that writes a key has both of its ends, and no key between them.
  matching(PEM, ({ secret }) => secret.split(/[^A-Za-z\d+/]/).some(isKeyLine) && 'private_key'),
  matching(/(?<secret>eyJ(?<![A-Za-z\d]eyJ)[\w-]{6,2000}\.[\w-]{3,}\.[\w-]*)/, 'jwt'),
  providerKeys,
];

function isKeyLine(line: string): boolean {
  return line.length >= 40 || isOpaque(line);
}

export function* providerKeys(text: string): Iterable<Found> {
  for (const { index: at, 0: value } of text.matchAll(KEY))
    yield { kind: 'api_key', at, value, prefix: PREFIX.exec(value)?.[0] };
}
