/** What any API says, and what faultcase itself makes up. A fix may test for one, and none is anybody's data. */
const PLAIN = new Set(
  `true false null none nan undefined yes http https www com org net api json xml html text plain application data event
  list object array string item items page next prev first last self done stop length more error errors message type code
  doctype utf version status state result success successful succeeded failure failed fail pending processing progress
  queued running started complete completed finished ready active inactive enabled disabled open closed draft paid unpaid
  void refunded cancelled canceled expired deleted archived created updated approved rejected unknown invalid valid missing
  required not found bad request response rate limit limited exceeded too many requests unauthorized forbidden denied
  internal server service unavailable gateway timeout overloaded retry later try again bearer basic token access refresh auth oauth localhost
  user assistant system tool function content delta start chunk chat completion usd eur gbp
  sample fake value example faultcase scrubbed repro tls pem key`.split(/\s+/),
);

export const IS_NUMBER = /^[\d ,.-]+$/;

/** Too common or too short to say anything about anyone. A round number is a setting. */
export function isPlain(key: string): boolean {
  if (IS_NUMBER.test(key)) return key.replace(/\D/g, '').length <= 3 || /^\d\d0{2,4}$/.test(key);
  return PLAIN.has(key) || /^[ -~]{1,2}$|^v\d{1,2}$/.test(key);
}
