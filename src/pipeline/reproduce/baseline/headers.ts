// The mock sets these itself, or a healthy last page has none.
const LEFT_OUT =
  /^(content-(type|length|encoding)|transfer-encoding|connection|location|link|retry-after|set-cookie|authorization|get|set|has|raw|append|update|items|entries|forEach|x-next.*)$/i;
const READ =
  /(?<!\b(?:req|request|self|event|session|config))\.headers(?:\.get\(['"]([\w-]{1,60})['"]|\[['"]([\w-]{1,60})['"]\](?! ?=[^=])|\??\.([a-z]{1,30})\b(?!\(| ?=[^=]))/g;

/** A plain value for each response header that the code reads. */
export function headersRead(code: string): Record<string, string> {
  const names = [...code.matchAll(READ)].map((match) => String(match.slice(1).find(Boolean)).toLowerCase());
  return Object.fromEntries(names.filter((name) => !LEFT_OUT.test(name)).map((name) => [name, sampleOf(name)]));
}

function sampleOf(name: string): string {
  if (/date$|modified$|expires$/.test(name)) return 'Thu, 01 Jan 2026 00:00:00 GMT';
  if (/pages?$|count$|total$|reset$/.test(name)) return '1';
  return /limit|remaining/.test(name) ? '100' : name === 'etag' ? '"sample-etag"' : `sample-${name}`;
}
