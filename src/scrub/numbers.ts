// Phone, card and bank account numbers.
import { countrySpecs } from 'ibantools';
import { parsePhoneNumberFromString } from 'libphonenumber-js/min';
import type { Field } from './fields.ts';
import { type Found, matchAt, matching } from './rule.ts';

const LABELLED = /\+?\(?\d(?:[ .()/-]{0,2}\d){5,20}(?![\w:-])/y;
const DATE = /^\d{4}-\d\d-\d\d|^\d+\.\d+$/;
// With its country's code, or as North America writes it. Other numbers look like any id, and need a label.
const PHONE =
  /\+(?<![\w+/.]\+)[1-9](?:[ .()-]{0,2}\d){6,16}(?!\w)|(?:\(\d{3}\) ?|\b\d{3}[-.])\d{3}[-.]\d{4}(?![\w-]|\.\d)/g;
const IBAN = /\b([A-Z]{2}\d\d)(?=((?: ?[A-Z\d]){11,30}))/g;

export const cards = matching(
  /(?<![\w.-])(?<secret>(?:[3-6]\d|2[2-7])\d\d(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5}))(?![\w-]|\.\d)/,
  ({ secret }) => isCardNumber(secret.replace(/\D/g, '')) && 'card_number',
);

/** As most countries write one at home, where a sentence says what it is. */
export const nationalPhones = matching(
  /(?<secret>\b0\d{1,4}(?:[ -]\d{2,8}){1,4})(?![\w:-])(?<=\b(?:call|ring|text|reach|number)\b[^\n]{1,50})/i,
  ({ secret }) => /^\d{10,12}$/.test(secret.replace(/\D/g, '')) && 'phone',
);

export function* phones(text: string): Iterable<Found> {
  for (const { index: at, 0: written } of text.matchAll(PHONE)) {
    const isSigned = /^\+\d+\.\d+$/.test(written);
    if (
      isSigned ||
      (!written.startsWith('+') && /[\w.-]/.test(text[at - 1] ?? '') && !/\b1[-.]$/.test(text.slice(at - 3, at)))
    )
      continue;
    // Another number may follow it, after a space.
    for (let value = written; value.length >= 8; value = value.slice(0, Math.max(0, value.lastIndexOf(' ')))) {
      const number = parsePhoneNumberFromString(value, 'US');
      if (!number?.isPossible()) continue;
      yield { kind: 'phone', at, value, prefix: value.startsWith('+') ? `+${number.countryCallingCode}` : '' };
      break;
    }
  }
}

/** Also one whose check digits are wrong, which is still nearly someone's. */
export function* ibans(text: string): Iterable<Found> {
  for (const { index: at, 1: head, 2: rest } of text.matchAll(IBAN)) {
    const written = `${head}${rest}`;
    const { chars = 0, bban_regexp: format } = countrySpecs[written.slice(0, 2)] ?? {};
    const value = format && new RegExp(`^(?: ?\\w){${chars}}`).exec(written)?.[0];
    if (!value || /\w/.test(text[at + value.length] ?? '')) continue;
    if (new RegExp(format).test(value.replaceAll(' ', '').slice(4)))
      yield { kind: 'bank_account', at, value, prefix: value.slice(0, 2) };
  }
}

export function labelledNumberIn(text: string, { label, at }: Field): Found[] {
  const value = matchAt(LABELLED, text, at)?.[0];
  if (!value || DATE.test(value)) return [];
  return [{ kind: label === 'phone' ? 'phone' : 'bank_account', at, value }];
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

/** 1 for an IBAN whose check digits are right. */
export function ibanRemainder(iban: string): number {
  const digits = [...(iban.slice(4) + iban.slice(0, 4))].map((each) => Number.parseInt(each, 36));
  return Number(BigInt(digits.join('')) % 97n);
}
