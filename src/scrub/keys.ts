import { matching, type Rule, WORD_START } from './rule.ts';

/** Keys that their providers mark, as a prefix and what follows it. */
const PROVIDERS: [prefix: string, rest: string][] = [
  ['(?:sk|rk)_(?:live|test)_|whsec_', '[A-Za-z\\d+/=]{8,250}'],
  ['sk-(?:ant-[a-z]{3,5}\\d\\d-|proj-|svcacct-|admin-|or-v1-)?', '(?=[A-Za-z_-]{0,60}\\d|[\\w-]{40})[\\w-]{20,250}'],
  ['gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt)-', '[\\w-]{20,250}'],
  ['xox[abeoprs]-|xapp-', '[A-Za-z\\d-]{10,250}'],
  ['hooks\\.slack\\.com/services/|discord(?:app)?\\.com/api/webhooks/', '[\\w/-]{20,250}'],
  ['AKIA|ASIA', '[A-Z\\d]{16}(?![A-Za-z\\d])'],
  ['AIza|GOCSPX-|ya29\\.', '[\\w-]{24,250}'],
  ['SG\\.', '[\\w-]{16,64}\\.[\\w-]{16,64}'],
  ['SK|key-', '[\\da-f]{32}(?![\\da-f])'],
  [
    'npm_|hf_|r8_|gsk_|xai-|lin_api_|ntn_|secret_|dop_v1_|shp(?:at|ss|ca|pa)_|sbp_|re_',
    '(?=[A-Za-z]{0,60}\\d)[A-Za-z\\d]{30,250}',
  ],
  ['pypi-|sq0(?:atp|csp)-|sntry[su]_|hvs\\.|ATATT|xkeysib-|pat-[a-z]{2}\\d-', '(?=[A-Za-z_-]{0,60}\\d)[\\w=-]{22,400}'],
];

const PEM =
  /(?<secret>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[\s\S]){16,16384}-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----|(?:(?:\s|\\+[nr]){1,20}[A-Za-z\d+/=]{16,100}){1,200}))/;

/** What is a secret wherever it stands. */
export const KEY_RULES: Rule[] = [
  matching(PEM, 'private_key'),
  matching(new RegExp(String.raw`${WORD_START}(?<secret>eyJ[\w-]{6,2000}\.[\w-]{3,8000}\.[\w-]{0,2000})`), 'jwt'),
  providerKeys(),
];

function providerKeys(): Rule {
  const any = PROVIDERS.map(([prefix, rest]) => `(?:${prefix})${rest}`).join('|');
  const prefix = new RegExp(`^(?:${PROVIDERS.map(([each]) => each).join('|')})`);
  const rule = matching(new RegExp(`${WORD_START}(?<secret>${any})`), 'api_key');
  return (text, isCode) =>
    [...rule(text, isCode)].map((found) => ({ ...found, prefix: prefix.exec(found.value)?.[0] }));
}
