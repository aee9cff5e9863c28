const NOUNS =
  'id user order invoice customer account job row item record line column char position offset subscription payment charge ticket task session tenant product sku message batch block page attempt worker thread shard partition transaction';
const NOUN = NOUNS.replace(/\b\w/g, (first) => `[${first}${first.toUpperCase()}]`).replaceAll(' ', '|');
const AFTER_NOUN = String.raw`(?<=(?:\b(?:${NOUN}|ID)|_id|[a-z]Id)(?: |[:=] ?| ?#)['"]?)`;

const LONG_NUMBER: [RegExp, string] = [/(?<![\d.])\b\d{6,}\b/, '\\d+'];

/** Text that differs between two occurrences of one failure, and the RE2 pattern that stands for it. */
const VOLATILE: [found: RegExp, pattern: string][] = [
  // Many clients quote a response's headers, whose order, case and values are another's each time.
  [
    /(?<=[Hh]eaders?\b[\w:=( ]{1,20})\{(?=[^{}\n]{0,2000}['"](?:[Dd]ate|[Cc]ontent-[Tt]ype)['"])[^{}\n]*\}/,
    '\\{[^{}]*\\}',
  ],
  [/\b[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} [\d:]{8} GMT/, '[\\w,: ]+ GMT'],
  // A stand-in for a secret, which is another in every ticket.
  [/\b[\w.-]{0,40}?(?:Scrubb|SCRUBB|5c2bbed)[\w./=-]{0,400}\w/, '\\S+'],
  // Loopback stands in for every server, so an address never repeats.
  [/\b\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5})?\b|::1:\d{1,5}\b/, '\\S+'],
  [/\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?/, '\\d{4}-\\d\\d-\\d\\d[T ]\\S+'],
  [/\b\d\d:\d\d:\d\d(?:\.\d+)?\b/, '[\\d:.]+'],
  [/\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b/, '[0-9a-fA-F-]{36}'],
  // Redis names a script by its digest.
  [/(?<=\bf_)[0-9a-f]{40}\b/, '[0-9a-f]{40}'],
  [/\b0x[0-9a-fA-F]{6,}\b/, '0x[0-9a-fA-F]+'],
  // Prefixed ids such as req_8f2c, then long runs of hex or of mixed letters and digits.
  [
    /(?<=\b[a-z]{2,8}_)(?=[A-Za-z]{0,40}\d)[A-Za-z0-9]{4,}\b|(?<=\b[a-z]{2,4}_)(?<!sha_|utf_|err_|http_|aes_)\d{2,3}\b/,
    '[A-Za-z0-9]+',
  ],
  [/\b(?=[a-f]{0,40}\d)[0-9a-f]{12,}\b|\b(?=(?:[A-Za-z]{0,40}\d){3})[A-Za-z0-9]{16,}\b/, '[A-Za-z0-9]+'],
  [/(?<=localhost:|\bport |\bpid )\d{2,7}\b/, '\\d+'],
  [/\b\d{1,12}(?:\.\d{1,9})?(?= ?(?:ms|milliseconds|seconds)\b)/, '[\\d.]+'],
  [/\b[\w.+-]{1,64}@[a-z][\w-]{0,62}(?:\.[a-z][\w-]{0,62}){1,5}\b/, '\\S+@\\S+'],
  // Java prints an object's hash after its class.
  [/(?<=\w@)[0-9a-f]{6,8}\b/, '[0-9a-f]+'],
  // A short number is an id where a word before it says so, or in an address. Elsewhere it may be a status.
  [new RegExp(String.raw`${AFTER_NOUN}(?:[A-Za-z]{1,8}[-_]?)?\d(?:[\w-]{0,60}\w)?\b`), '[\\w-]+'],
  [
    /(?<=\b(?:[Ii]ndex|len|length)(?: is|:)? |\[|\.(?:py|rb|go|rs|php|java|[cm]?[jt]sx?):)\d{1,9}(?::\d{1,5})?(?=[\]\s,.)]|$)(?<!\[[1-5]\d\d)/,
    '[\\d:]+',
  ],
  [/(?<=[a-z]\/|[?&]\w{1,30}=)\d+(?=[/?&\s'"]|$)/, '\\d+'],
  LONG_NUMBER,
];

// A file's folder belongs to the machine; its name belongs to the bug. A URL's path is no folder.
const FOLDER =
  /(?<=^|[\s'"(=])(?:file:\/\/\/?|[A-Za-z]:[\\/]|\/(?=(?:srv|home|Users|usr|var|opt|app|tmp|etc|mnt|root|data|workspace|private|builds|code|Volumes)\/))(?:[^\s'"\\/]{1,255}[\\/]){0,40}|(?<=^|[\s'"(=])\/(?:[^\s'"/]{1,255}\/){1,40}(?=[^\s'"/]{1,255}\.(?:[cm]?[jt]sx?|py|rb|go|rs|php|java)\b)/;

const RULES: [RegExp, string][] = [[FOLDER, '[^\'"]*?'], ...VOLATILE];
const ANY = new RegExp(RULES.map(([found]) => `(${found.source})`).join('|'), 'g');

export type Piece = { literal: string } | { pattern: string };

/** Splits a message into what identifies the failure and what varies: ids, times, ports and paths. */
export function splitVolatile(message: string, isAssertion = false): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  // `matchAll` would copy the pattern, which takes longer than the search.
  for (let match = ANY.exec(message); match; match = ANY.exec(message)) {
    const rule = RULES[match.slice(1).findIndex((group) => group !== undefined)] as [RegExp, string];
    // An assertion's bare numbers are its values. One of ten digits or more is likelier a time.
    if (isAssertion && rule === LONG_NUMBER && match[0].length < 10) continue;
    pieces.push({ literal: message.slice(end, match.index) }, { pattern: rule[1] });
    end = match.index + match[0].length;
  }
  return [...pieces, { literal: message.slice(end) }];
}
