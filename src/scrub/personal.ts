import { type Found, matching, type Rule } from './rule.ts';

const DOMAIN = /(?:@|%40)(?:[A-Za-z\d-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![\w(-])/g;
// A package's version, a picture's scale, an image's digest or a git remote.
const NOT_AN_ADDRESS = /^git@|@(\d+\.(\d+|x)\.|\dx\.)|\.(js|mjs|cjs|ts|py|tgz|png|jpg|service)$/;
const SHARED_HOMES = /^(Shared|Public|Default|node|runner|app|user|linuxbrew)$/;

/** What says who the customer, or their customer, is. */
export const PERSONAL_RULES: Rule[] = [
  emails,
  matching(
    /(?<![\w.-])(?<secret>(?:[3-6]\d|2[2-7])\d\d(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5}))(?![\w-]|\.\d)/,
    ({ secret }) => isCardNumber(secret.replace(/\D/g, '')) && 'card_number',
  ),
  // Not after a host name or a variable, where it would be a part of a URL.
  matching(
    /\/(?:home|Users)\/(?<=(?:^|[^\w}.]|\\[nrt]|\/mnt\/[a-z])\/(?:home|Users)\/)(?<secret>[\p{L}_][\p{L}\p{N}._-]{0,63})(?<![.])/u,
    isOwnHome,
  ),
  matching(/:(?:\\{1,8})Users\\{1,8}(?<secret>[^\\/:*?"'<>|\n]{1,64}(?=\\)|[\p{L}\p{N}._-]{1,64})/iu, isOwnHome),
];

/** Starts from the `@`, since trying every word as a mailbox is slow. */
function* emails(text: string): Iterable<Found> {
  for (const { index, 0: domain } of text.matchAll(DOMAIN)) {
    const before = text
      .slice(Math.max(0, index - 64), index)
      .replace(/\\[nrt]|\\u00[\da-f]{2}|%(?!2B)[\dA-F]{2}/gi, (escaped) => ' '.repeat(escaped.length));
    const mailbox = /[\p{L}\p{N}](?:[\p{L}\p{N}._+-]|%2B|'(?=\p{L}{2}))*$/iu.exec(before)?.[0];
    const isUserInfo = /:\/\/[^\s/]*$/.test(before);
    if (mailbox && !isUserInfo && !NOT_AN_ADDRESS.test(mailbox + domain))
      yield { kind: 'email', at: index - mailbox.length, value: mailbox + domain };
  }
}

function isOwnHome({ secret }: { secret: string }): 'home_folder' | false {
  return !SHARED_HOMES.test(secret) && 'home_folder';
}

/** One long number in ten passes the checksum, so its length must fit its network too. */
function isCardNumber(digits: string): boolean {
  return (
    /^(4\d{15}|4\d{12}|(5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$/.test(digits) && luhn(digits) === 0
  );
}

export function luhn(digits: string): number {
  const doubled = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
  return (
    [...digits]
      .reverse()
      .reduce((sum, digit, i) => sum + (i % 2 ? (doubled[Number(digit)] as number) : Number(digit)), 0) % 10
  );
}
