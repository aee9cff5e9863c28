import { z } from 'zod';
import { tryParseJson } from '../../../core/json.ts';
import type { Exchange } from '../har.ts';
import { lineFinder } from '../place.ts';
import { isWhole, readInspected } from './inspected.ts';
import { compressionOf, decompress, headersOf, httpUrl, isFinalStatus } from './recorded.ts';

const definitionSchema = z.object({
  scope: z.string(),
  method: z.string().default('GET'),
  path: z.string(),
  status: z.coerce.number().default(200),
  response: z.unknown().optional(),
  rawHeaders: z.unknown().optional(),
  headers: z.unknown().optional(),
  responseIsBinary: z.boolean().optional(),
});

// The recorder always writes this option, and a mock that a person wrote is not something observed.
const RECORDED_CALL =
  /^ {0,8}nock\('([^'\n]{1,300})', \{"encodedQueryParams":true\}\)\s{1,20}\.([a-z]{3,7})\('([^'\n]{1,4000})'/gm;

/** The exchanges that nock's recorder wrote, as JSON or as code. None for any other text. */
export function readNock(file: string, text: string): Exchange[] {
  const lineAt = lineFinder(text);
  const found = /^\s*\[\s*\{/.test(text) && text.includes('"scope"') ? fromJson(text) : fromCode(text);
  return found.flatMap(([definition, offset]) => toExchange(definition, file, lineAt(offset)) ?? []);
}

/** Whether a file that parses as a program is only the recorder's output. */
export function isNockRecording(text: string): boolean {
  const statements = text.split('\n').filter((line) => /^[\w$]/.test(line));
  const isOwn = (line: string): boolean => /^nock\(|^(const|var|let|import) nock\b/.test(line);
  return text.search(RECORDED_CALL) >= 0 && statements.every(isOwn);
}

function fromJson(text: string): [definition: unknown, offset: number][] {
  const definitions = tryParseJson(text, z.array(z.unknown())) ?? [];
  const starts = [...text.matchAll(/"scope"\s{0,9}:\s{0,9}"http/g)];
  return definitions.map((each, i) => [each, (starts.length === definitions.length && starts[i]?.index) || 0]);
}

function fromCode(text: string): [definition: unknown, offset: number][] {
  const calls = [...text.matchAll(RECORDED_CALL)];
  return calls.flatMap(({ 1: scope, 2: method, 3: path, index }, i): [unknown, number][] => {
    const call = text.slice(index, calls[i + 1]?.index);
    const argumentsOf = (name: string): unknown[] | undefined => {
      const found = new RegExp(String.raw`\n {1,12}\.${name}\(`).exec(call);
      const list = found && readInspected(call, found.index + found[0].length - 1).value;
      return Array.isArray(list) ? list : undefined;
    };
    const [[query = {}] = [], reply] = [argumentsOf('query'), argumentsOf('reply')];
    if (!reply || !isWhole([query, reply[0]])) return [];
    const pairs = Object.entries(query ?? {}).flatMap(([name, values]) =>
      [values].flat().map((each) => `${name}=${each}`),
    );
    const [status, response, rawHeaders] = reply;
    const target = pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
    return [
      [{ scope, method, path: target, status, response: isWhole(response) ? response : undefined, rawHeaders }, index],
    ];
  });
}

function toExchange(definition: unknown, file: string, line: number): Exchange | undefined {
  const given = definitionSchema.safeParse(definition).data;
  const url = given && httpUrl(given.scope + given.path);
  if (!given || !url || !isFinalStatus(given.status)) return undefined;
  const headers = headersOf(given.rawHeaders ?? given.headers);
  const body = bodyOf(given.response, headers, given.responseIsBinary);
  return { method: given.method.toUpperCase(), url, status: given.status, headers, body, file, line };
}

function bodyOf(response: unknown, headers: Exchange['headers'], isBinary = false): Buffer | undefined {
  if (response === undefined) return undefined;
  // A compressed body is kept as its chunks, in hexadecimal.
  if (compressionOf(headers) && Array.isArray(response) && response.every((chunk) => typeof chunk === 'string'))
    return decompress(Buffer.from(response.join(''), 'hex'), headers);
  return typeof response === 'string'
    ? Buffer.from(response, isBinary ? 'hex' : 'utf8')
    : Buffer.from(JSON.stringify(response));
}
