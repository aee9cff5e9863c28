// A project is full of made-up passwords and keys, which its tests depend on. This tells the real ones from them.
import { z } from 'zod';
import { tryParseJson } from '../core/json.ts';
import { type Found, isPersonal } from './rule.ts';
import { isOpaque, readsAsWords } from './shape.ts';

const MADE_UP = /example|dummy|placeholder|redacted|scrubbed|(.)\1{5}|123456|abcdef|a1b2c3|deadbeef/i;
const STOCK_WORD = /p[a@4][s$5]{2}|secret|test|change|admin|local|dev|1234/i;
const SHORTEST_PRIVATE_KEY = 110;

/** In a `sample`, such as a test or a manual, random-looking values are the norm, so it takes more than that. */
export function looksLive({ kind, value, prefix = '', isKnown }: Found, isSample = false): boolean {
  if (kind === 'custom') return true;
  if (isPersonal(kind)) return false;
  if (kind === 'private_key') return !isSample && value.length >= SHORTEST_PRIVATE_KEY;
  const own = kind === 'basic_credentials' ? Buffer.from(value, 'base64').toString() : value.slice(prefix.length);
  if (kind === 'jwt') return !isSample && !hasExpired(value) && isOpaque(value.split('.')[2] ?? '');
  if (MADE_UP.test(own)) return false;
  if (prefix) return !(isSample && prefix.includes('_test_')) && isRandomKey(own);
  if (isSample && !isKnown) return false;
  if (isOpaque(own)) return true;
  const shortest = kind === 'password' || kind === 'basic_credentials' ? 8 : 12;
  const isMixed = /\d/.test(own) && /[a-z]/i.test(own);
  return own.length >= shortest && isMixed && !readsAsWords(own) && !STOCK_WORD.test(own);
}

/** A fix is code too, and what only looks like a secret may be what makes it work. */
export function mayStayInFix(found: Found): boolean {
  const isOwnSecret = found.isKnown && !isPersonal(found.kind) && !readsAsWords(found.value);
  return !isOwnSecret && !looksLive(found);
}

/** Some providers use only capitals, which no change of case gives away. */
function isRandomKey(text: string): boolean {
  return isOpaque(text) || (/^[A-Z\d]{16,}$/.test(text) && new Set(text).size >= 8);
}

function hasExpired(token: string): boolean {
  const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
  return (tryParseJson(claims, z.object({ exp: z.number() }))?.exp ?? Infinity) * 1000 < Date.now();
}
