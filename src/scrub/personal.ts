import { ipAddresses } from './addresses.ts';
import { cards, ibans, nationalPhones, phones } from './numbers.ts';
import { type Found, isInLiteral, matching, type Rule } from './rule.ts';

const DOMAIN = /@(?:[A-Za-z\d-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![\w(-])/g;
// A package's version, a picture's scale, an image's digest or a git remote.
const NOT_AN_ADDRESS = /^git@|@(\d+\.(\d+|x)\.|\dx\.)|\.(js|mjs|cjs|ts|py|tgz|png|jpg|service)$/;
const SHARED_HOMES = /^(Shared|Public|Default|node|runner|app|user|linuxbrew)$/;

/** What says by its shape alone who the customer, or their customer, is. */
export const PERSONAL_RULES: Rule[] = [
  emails,
  onlyInLiterals(cards),
  ibans,
  onlyInLiterals(phones),
  nationalPhones,
  ipAddresses,
];

export const HOME_RULES: Rule[] = [
  // Not after a host name or a variable, where it would be a part of a URL.
  matching(
    /\/(?:home|Users)\/(?<=(?:^|[^\w}.]|\/mnt\/[a-z])\/(?:home|Users)\/)(?<secret>[\p{L}_][\p{L}\p{N}._-]{0,63})(?<![.])/u,
    isOwnHome,
  ),
  matching(/:\\Users\\(?<secret>[^\\/:*?"'<>|\n]{1,64}(?=\\)|[\p{L}\p{N}._-]{1,64})/iu, isOwnHome),
];

/** Starts from the `@`, since trying every word as a mailbox is slow. */
function* emails(text: string, isCode: boolean): Iterable<Found> {
  for (const { index, 0: domain } of text.matchAll(DOMAIN)) {
    const before = text.slice(Math.max(0, index - 64), index);
    const word = /(?<=([\p{L}\p{N}._+'-]*))$/u.exec(before)?.[1] ?? '';
    const mailbox = /[\p{L}\p{N}](?:[\p{L}\p{N}._+-]|'(?=\p{L}{2}))*$/u.exec(word)?.[0];
    if (!mailbox || /:\/\/[^\s/]*$/.test(before) || NOT_AN_ADDRESS.test(mailbox + domain)) continue;
    // Python multiplies matrices with an @.
    const isProduct = isCode && !isInLiteral(text, index) && !/\.(?:com|org|net|edu|gov|dev|[a-z]{2})$/.test(domain);
    if (!isProduct) yield { kind: 'email', at: index - mailbox.length, value: mailbox + domain };
  }
}

function isOwnHome({ secret }: { secret: string }): 'home_folder' | false {
  return !SHARED_HOMES.test(secret) && 'home_folder';
}

/** Elsewhere in code, a number is one to compute with. */
function onlyInLiterals(rule: Rule): Rule {
  return (text, isCode) => [...rule(text, isCode)].filter(({ at }) => !isCode || isInLiteral(text, at));
}
