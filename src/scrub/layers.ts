// A log holds JSON that holds a URL that holds a key. The rules read each layer decoded, and the original is edited in place.

// Also where a log system has escaped the control character, or a paste has lost it.
const COLOUR = /(?:\p{Cc}(?<!\s)|\\{1,16}(?:u001b|x1b|033|e)|%1B|#033|\^\[|␛)\[[\d;]{0,40}[mK]|\[\d[\d;]{0,40}m/giu;
const ESCAPE =
  /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|["'\\/nrt])|%[0-7][\da-fA-F]|%[c-fC-F][\da-fA-F](?:%[89abAB][\da-fA-F]){1,3}|&(?:quot|apos|amp|lt|gt|nbsp|#\d{2,4}|#x[\da-fA-F]{2,4});/g;
const NAMED: Record<string, string> = {
  '\\n': '\n',
  '\\r': '\r',
  '\\t': '\t',
  '&quot;': '"',
  '&apos;': "'",
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&nbsp;': ' ',
};
const DEEPEST = 6;

export interface Layer {
  text: string;
  /** Where a part of `text` stands in the original. */
  source(start: number, end: number): [start: number, end: number];
}

/** The text without its colours, and then with one more level of escapes undone each time, until none is left. */
export function layersOf(text: string): Layer[] {
  // Mail and word processors put in spaces that do not break.
  const spaced = text.replace(/[\u00a0\u202f]/g, ' ');
  const layers = [replaced({ text: spaced, source: (start, end) => [start, end] }, COLOUR, () => '')];
  while (layers.length <= DEEPEST) {
    const outer = layers.at(-1) as Layer;
    const inner = replaced(outer, ESCAPE, unescaped);
    if (inner.text.length === outer.text.length) break;
    layers.push(inner);
  }
  return layers;
}

/** What a value is, however it is written. */
export function decoded(written: string): string {
  return /[\\%&[]/.test(written) ? (layersOf(written).at(-1) as Layer).text : written;
}

/** `text`, with each sign escaped as `written` escapes it. */
export function writtenLike(text: string, written: string): string {
  if (!/[\\%&]/.test(written)) return text;
  const plain = layersOf(written).at(-1) as Layer;
  return text.replace(/[^A-Za-z\d]/g, (sign) => {
    const at = plain.text.indexOf(sign);
    return at < 0 ? sign : written.slice(...plain.source(at, at + 1));
  });
}

function replaced(outer: Layer, pattern: RegExp, replacement: (found: string) => string): Layer {
  // For each replacement, where it is in the new text, and by how much all that follows has moved.
  const [places, shifts]: [number[], number[]] = [[], []];
  let shift = 0;
  const text = outer.text.replace(pattern, (found: string, at: number) => {
    const short = replacement(found);
    // What vanishes lies between two characters, and belongs to neither.
    places.push(at - shift - (short === '' ? 0.5 : 0));
    shift += found.length - short.length;
    shifts.push(shift);
    return short;
  });
  if (shift === 0) return outer;
  const shiftBefore = (at: number): number => {
    let [low, high] = [0, places.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((places[middle] as number) < at) low = middle + 1;
      else high = middle;
    }
    return shifts[low - 1] ?? 0;
  };
  return { text, source: (start, end) => outer.source(start + shiftBefore(start), end + shiftBefore(end - 0.5)) };
}

function unescaped(written: string): string {
  if (written.length === 2 || /^&\w/.test(written)) return NAMED[written] ?? written.slice(1);
  if (written.startsWith('%')) {
    const character = Buffer.from(written.replaceAll('%', ''), 'hex').toString();
    return character.includes('\ufffd') ? written : character;
  }
  const isDecimal = /^&#\d/.test(written);
  return String.fromCharCode(Number.parseInt(written.replace(/^(?:\\.|&#x?)/, ''), isDecimal ? 10 : 16));
}
