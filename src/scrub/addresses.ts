// Public IP addresses. Private, loopback and documentation ones are nobody's.
import ipaddr from 'ipaddr.js';
import { type Found, lineBefore } from './rule.ts';

const V4 = /\b\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}(?!\w|\.\w)/g;
const V6 = /\b[23][\da-f]{3}(?::[\da-f]{0,4}){2,7}(?![\w.])/gi;
const RESOLVER = /^(?:8\.8\.[84]\.[84]|1\.[01]\.[01]\.1|9\.9\.9\.9)$/;
const NETWORK_WORD =
  /(?:\b|_)(?:ip|ipv4|addr(?:ess)?|host|client|remote|peer|server|from|for|to|proxy|E[A-Z]{5,})\W*$|Ip\W*$/i;
/** As in `Chrome/120.0.0.0`, `opencv-python==4.8.0.76` and `"version": "1.2.3.4"`. */
const BEFORE_VERSION = /(?:[A-Za-z\d][/.-]|[=<>~!]= ?|[\^~]|(?:version|release|build|ver|§|section|oid)\W{0,5})$/i;
/** A row of `pip list`, or a package and its version in a sentence. */
const AFTER_NAME = /[A-Za-z][\w.-]*(?:@|["']?:? +["'(]?)$/;

export function* ipAddresses(text: string): Iterable<Found> {
  for (const { index: at, 0: value } of text.matchAll(V4)) {
    if (!ipaddr.IPv4.isValidFourPartDecimal(value) || RESOLVER.test(value) || !isPublic(value)) continue;
    const after = text.slice(at + value.length, at + value.length + 4);
    const isNetwork = value.endsWith('.0') && /^\/\d/.test(after);
    if (!isNetwork && !isVersion(value, lineBefore(text, at).slice(-60), after))
      yield { kind: 'ip_address', at, value };
  }
  for (const { index: at, 0: written } of text.matchAll(V6)) {
    const value = written.replace(/(?<!:):$/, '');
    if (text[at - 1] !== ':' && ipaddr.IPv6.isValid(value) && isPublic(value)) yield { kind: 'ip_address', at, value };
  }
}

function isPublic(address: string): boolean {
  return ipaddr.parse(address).range() === 'unicast';
}

function isVersion(value: string, before: string, after: string): boolean {
  if (/^:\d/.test(after) || NETWORK_WORD.test(before)) return false;
  const [major = 0, minor = 0] = value.split('.').map(Number);
  // An object identifier, or a section's number.
  if ((major < 3 && minor < 6) || /^(?:1?\d\.){3}1?\d$/.test(value)) return true;
  const isLow = major < 13 && minor < 100;
  if (
    /\d\.$/.test(before) ||
    (BEFORE_VERSION.test(before) && (isLow || !before.endsWith('/') || value.includes('.0.')))
  )
    return true;
  return AFTER_NAME.test(before) && (isLow || (major < 32 && value.includes('.0.')));
}
