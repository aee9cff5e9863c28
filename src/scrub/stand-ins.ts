import { generateKeyPairSync } from 'node:crypto';
import { ibanRemainder, luhn } from './numbers.ts';
import type { Found } from './rule.ts';

const HEX_MARK = '5c2bbed';
const MARKED = /^(?:scrubbedx*\d*|5c2bbed0+\d+|user\d+@scrubbedexample)$/i;
const GROUPED = ['phone', 'card_number', 'bank_account'];

/** A stand-in that shows itself to be one, also to a scrubber that did not make it. */
export function isMarked({ value, prefix = '' }: Pick<Found, 'value' | 'prefix'>): boolean {
  return /scr|5c2/i.test(value) && MARKED.test(value.slice(prefix.length).replace(/[-./=]/g, ''));
}

/** A number is the same however its digits are grouped. */
export function identityOf({ kind, value }: Found): string {
  return GROUPED.includes(kind) ? value.replace(/[^\dA-Z+]/g, '') : value;
}

/** A stand-in, grouped as this finding is. */
export function laidOutLike(standIn: string, { kind, value }: Found): string {
  if (!GROUPED.includes(kind)) return standIn;
  const characters = [...standIn];
  return value.replace(/[\dA-Z+]/g, () => characters.shift() ?? '');
}

/**
 * A value of the same shape that works where the secret did. It is made from a running number and never from
 * the secret, so that a guess cannot be checked against it.
 */
export function standInFor({ kind, value, prefix = '' }: Found, number: number): string {
  if (kind === 'email') return `user${number}@scrubbed.example`;
  if (kind === 'home_folder') return `scrubbed${number}`;
  if (kind === 'card_number') return cardLike(value, number);
  if (kind === 'ip_address') return addressLike(value, number);
  if (kind === 'bank_account' && prefix) return ibanLike(value, number);
  if (kind === 'phone' || kind === 'bank_account')
    return digitsLike(value, prefix || (/^[+0]/.exec(value)?.[0] ?? ''), number);
  if (kind === 'private_key') return keyLike(value, number);
  return prefix + textLike(value.slice(prefix.length), number);
}

/** The same length, separators and kind of character. */
export function textLike(value: string, number: number): string {
  const length = value.replace(/[-./=]/g, '').length;
  const isHex = /^[\da-f-]{16,}$/i.test(value);
  const [mark, pad] = /^[\d-]+$/.test(value) ? ['9', '0'] : isHex ? [HEX_MARK, '0'] : ['Scrubbed', 'x'];
  const digits = String(number);
  const room = Math.max(1, length - digits.length);
  const filler = mark.slice(0, room).padEnd(room, pad) + digits;
  let used = 0;
  const take = (count: number): string => {
    used += count;
    return filler.slice(used - count, used);
  };
  // A short one has no room for separators as well.
  const text =
    length < 16
      ? (mark + pad.repeat(16)).slice(0, Math.max(1, value.length - digits.length)) + digits
      : value.replace(/[^-./=]+/g, (part) => take(part.length));
  return /[a-z]/.test(value) ? text : text.toUpperCase();
}

function cardLike(value: string, number: number): string {
  // The first two digits name the network.
  const body = value.slice(0, 2) + String(number).padStart(value.length - 3, '0');
  return body + String((10 - luhn(`${body}0`)) % 10);
}

function digitsLike(value: string, prefix: string, number: number): string {
  const length = value.length - prefix.length;
  return (
    prefix +
    String(number)
      .padStart(length - 3, '0')
      .padStart(length, '5')
      .slice(-length)
  );
}

/** Its check digits are right if those of the original are. */
function ibanLike(value: string, number: number): string {
  const digits = [...String(number)];
  const account = [...value.slice(4)].reverse().map((each) => (/\d/.test(each) ? (digits.pop() ?? '0') : 'X'));
  const withCheck = (check: number): string =>
    value.slice(0, 2) + String(check).padStart(2, '0') + account.toReversed().join('');
  return withCheck(((ibanRemainder(value) - ibanRemainder(withCheck(2)) + 97) % 97) + 2);
}

/** From ranges that are set aside, and that lead to nobody. */
function addressLike(value: string, number: number): string {
  if (value.includes(':')) return `2001:db8::${(number >> 16).toString(16)}:${(number & 0xffff).toString(16)}`;
  const network = number < 2 ** 17 ? `198.${18 + (number >> 16)}` : `240.${(number >> 16) & 255}`;
  return `${network}.${(number >> 8) & 255}.${number & 255}`;
}

/** A real key that guards nothing, with the line breaks of the original. */
function keyLike(value: string, number: number): string {
  const [, label = '', separator = '\n'] = /^-----BEGIN ([A-Z ]+)-----([^A-Za-z\d]*)/.exec(value) ?? [];
  const der = Buffer.from(value.replace(/-----[A-Z ]+-----|[^A-Za-z\d+/]/g, ''), 'base64');
  const type = ({ 'RSA PRIVATE KEY': 'pkcs1', 'EC PRIVATE KEY': 'sec1', 'PRIVATE KEY': 'pkcs8' } as const)[label];
  // The three usual kinds differ plainly in size.
  const generate = () =>
    type === 'pkcs8' && der.length <= 50
      ? generateKeyPairSync('ed25519')
      : type === 'sec1' || (type === 'pkcs8' && der.length < 300)
        ? generateKeyPairSync('ec', { namedCurve: 'P-256' })
        : generateKeyPairSync('rsa', { modulusLength: 2048 });
  const body = type
    ? generate().privateKey.export({ type, format: 'der' })
    : Buffer.from(`Scrubbed key number ${number}`);
  return [
    `-----BEGIN ${label}-----`,
    ...(body.toString('base64').match(/.{1,64}/g) ?? []),
    `-----END ${label}-----`,
  ].join(separator);
}
