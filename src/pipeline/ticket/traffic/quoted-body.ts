import type { Exchange } from '../har.ts';

const CHUNK_SIZE = /^[\da-f]{1,8}$/i;
const DOCUMENT_END = /<\/html>\s*$/i;

/** The body among the lines that follow a response's headers, where sentences may follow it. Undefined for none. */
export function quotedBody(following: string[], headers: Exchange['headers']): Buffer | undefined {
  const header = (wanted: string): string => headers.find(([name]) => name === wanted)?.[1] ?? '';
  const lines = withoutChunkSizes(following, /chunked/i.test(header('transfer-encoding')));
  const text = lines.join('\n');
  const body =
    jsonAtStart(text) ?? ofLength(lines, Number(header('content-length'))) ?? byForm(lines, header('content-type'));
  return body ? Buffer.from(body) : undefined;
}

/** Only a capture of the wire has them; curl takes them out. */
function withoutChunkSizes(lines: string[], isChunked: boolean): string[] {
  const last = lines.indexOf('0');
  if (!isChunked || last < 2 || !CHUNK_SIZE.test(lines[0] ?? '')) return lines;
  const chunks: string[][] = [];
  for (const line of lines.slice(0, last)) {
    if (CHUNK_SIZE.test(line)) chunks.push([]);
    else chunks.at(-1)?.push(line);
  }
  return [chunks.map((chunk) => chunk.join('\n')).join('')];
}

/** A body with no final line feed has the shell's next prompt on its last line. */
export function jsonAtStart(text: string): string | undefined {
  if (!/^[{[]/.test(text)) return undefined;
  let [depth, inString] = [0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string;
    if (character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if ('{['.includes(character)) depth++;
    // A stream has one value a line.
    else if ('}]'.includes(character) && --depth === 0 && !/^\n?\{"/.test(text.slice(at + 1, at + 4)))
      return text.slice(0, at + 1);
  }
  return undefined;
}

/** The most lines that add up to the declared length, with either line ending. */
function ofLength(lines: string[], length: number): string | undefined {
  let body: string | undefined;
  let bytes = 0;
  for (const [count, line] of lines.entries()) {
    bytes += Buffer.byteLength(line);
    for (const ending of ['\r\n', '\n']) {
      const spare = length - bytes - count * ending.length;
      if (spare === 0 || spare === ending.length) body = lines.slice(0, count + 1).join(ending) + (spare ? ending : '');
    }
  }
  return body;
}

function byForm(lines: string[], type: string): string {
  const closing = lines[0]?.startsWith('<') ? lines.findIndex((line) => DOCUMENT_END.test(line)) : -1;
  if (closing >= 0) return lines.slice(0, closing + 1).join('\n');
  const isStream = /event-stream/i.test(type);
  const end = isStream ? lines.findIndex((line) => !/^(?:$|(?:data|event|id|retry)?:)/.test(line)) : lines.indexOf('');
  const text = (end < 0 ? lines : lines.slice(0, end)).join('\n').trim();
  return isStream && text ? `${text}\n\n` : text;
}
