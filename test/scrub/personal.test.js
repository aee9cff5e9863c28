import { isValidIBAN } from 'ibantools';
import { expect, it } from 'vitest';
import { expectReplaced, scrub } from './support.js';

// The numbers are those that regulators and banks set aside for examples.
it.each([
  ['call «+44 20 7946 0958» today', 'phone'],
  ['{"to":"«+14155550123»"}', 'phone'],
  ['To=«%2B14155550123»&Body=hi', 'phone'],
  ['«+1 415 555 0123» 200 OK', 'phone'],
  ['reach me on «(415) 555-0123».', 'phone'],
  ['or «415-555-0123»', 'phone'],
  ['call me on «020 7946 0958».', 'phone'],
  ['Tel: «020 7946 0958»', 'phone'],
  ['"phoneNumber": "«07700900123»"', 'phone'],
  ['«93.184.216.34» - - [01/Jan/2025] "GET /"', 'ip_address'],
  ['connect ECONNREFUSED «3.5.7.9»:443', 'ip_address'],
  ['x-forwarded-for: «93.184.216.34», 10.0.0.1', 'ip_address'],
  ['GET http://«93.184.216.34»/a', 'ip_address'],
  ['from [«2606:2800:220:1::1946»]:443', 'ip_address'],
  ['IBAN «DE89 3704 0044 0532 0130 00» BIC', 'bank_account'],
  ['"iban":"«GB82WEST12345698765432»"', 'bank_account'],
  ['Account number: «31926819»', 'bank_account'],
  ['sort code «60-16-13»', 'bank_account'],
  ['"routing_number": "«110000000»"', 'bank_account'],
])('replaces the number in %j', (marked, kind) => expect(expectReplaced(marked)).toMatchObject([{ kind }]));

it.each([
  '127.0.0.1 10.1.2.3 192.168.0.7 169.254.1.1 203.0.113.5 0.0.0.0 ::1 fe80::1 8.8.8.8 and 34.64.0.0/10',
  'Chrome/120.0.0.0 opencv-python==4.8.0.76 "version": "1.2.3.4" 1.3.6.1.4.1.311',
  'opencv-python    4.8.0.76\ntypes-requests 2.31.0.6\n',
  '2025-01-01T10:00:00+05:30, 10:00:00 +0100, 2025:10:00:00, +12.3456789, @@ -1,3 +1,4 @@, 1.0.0+20250101120000',
  'order 4155550123, 123-456-7890-1, account 12345678, DE12, mobile: true',
])('leaves %j', (text) => expect(scrub(text).text).toBe(text));

it('gives a number one stand-in however it is grouped', () => {
  const [spaced, plain] = scrub('+44 20 7946 0958, +442079460958').text.split(', ');
  expect([spaced.replaceAll(' ', ''), plain]).toEqual([plain, expect.stringMatching(/^\+44555\d{7}$/)]);
});

it('gives an IBAN a stand-in that is valid only if it was', () => {
  const standIns = scrub('GB82WEST12345698765432 GB83WEST12345698765432').text.split(' ');
  expect(standIns.map((each) => [/^GB\d\dXXXX/.test(each), isValidIBAN(each)])).toEqual([
    [true, true],
    [true, false],
  ]);
});
