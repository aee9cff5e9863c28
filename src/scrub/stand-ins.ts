import { generateKeyPairSync } from 'node:crypto';
import { luhn } from './personal.ts';
import type { Found } from './rule.ts';

const HEX_MARK = '5c2bbed';

/**
 * A value of the same shape that works where the secret did. It is made from a running number and never from
 * the secret, so that a guess cannot be checked against it.
 */
export function standInFor({ kind, value, prefix = '' }: Found, number: number): string {
  if (kind === 'email') return `user${number}${value.includes('@') ? '@' : '%40'}scrubbed.example`;
  if (kind === 'home_folder') return `scrubbed${number}`;
  if (kind === 'card_number') return cardLike(value, number);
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
  const filler = [...(mark.slice(0, room).padEnd(room, pad) + digits)];
  // A short one has no room for separators as well.
  const text =
    length < 16
      ? (mark + pad.repeat(16)).slice(0, Math.max(1, value.length - digits.length)) + digits
      : value.replace(/[^-./=]/g, () => filler.shift() as string);
  return /[a-z]/.test(value) ? text : text.toUpperCase();
}

function cardLike(value: string, number: number): string {
  const length = value.replace(/\D/g, '').length;
  // The first two digits name the network.
  const body = value.slice(0, 2) + String(number).padStart(length - 3, '0');
  const digits = [...body, String((10 - luhn(`${body}0`)) % 10)];
  return value.replace(/\d/g, () => digits.shift() as string);
}

/** A real key that guards nothing, written with the line breaks or escapes of the original. */
function keyLike(value: string, number: number): string {
  const [, label = '', separator = '\n'] =
    /^-----BEGIN ([A-Z ]+)-----([^A-Za-z\d]*(?:(?<=\\)[nr][^A-Za-z\d]*)*)/.exec(value) ?? [];
  const der = Buffer.from(value.replace(/-----[A-Z ]+-----|\\+[nr]|[^A-Za-z\d+/]/g, ''), 'base64');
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
