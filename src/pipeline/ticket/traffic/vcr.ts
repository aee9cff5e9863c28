import { isMap, isNode, isSeq } from 'yaml';
import { z } from 'zod';
import { ContentError } from '../../../core/errors.ts';
import { parseYamlDocument } from '../../../core/yaml.ts';
import type { Exchange } from '../har.ts';
import { lineFinder } from '../place.ts';
import { decompress, headersOf, httpUrl, isFinalStatus } from './recorded.ts';

const CASSETTE = /^(?:\{?\s{0,8}"|\{"version": ?1, ?")?((?:http_)?interactions)"?:/m;
const content = z.union([z.string(), z.instanceof(Uint8Array)]).nullish();
const interactionSchema = z.object({
  request: z.object({ method: z.string().min(1), uri: z.string() }),
  response: z.object({
    status: z.object({ code: z.coerce.number(), message: z.string().nullish() }).optional(),
    headers: z.unknown().optional(),
    body: z.object({ string: content, base64_string: z.string().optional() }).nullish(),
    // As older releases of vcrpy record httpx.
    status_code: z.number().optional(),
    content,
  }),
});

/** The exchanges of a cassette of vcrpy or VCR, in YAML or JSON. None for any other text. */
export function readCassette(file: string, text: string): Exchange[] {
  const key = CASSETTE.exec(text.slice(0, 2000))?.[1];
  if (!key) return [];
  try {
    // Ruby marks bytes with one exclamation mark.
    const source = text.replace(/: !binary \|/g, ':  !!binary |');
    const lineAt = lineFinder(source);
    const document = parseYamlDocument(file, source, { uniqueKeys: false });
    const list = document.get(key);
    if (!isSeq(list)) return [];
    return list.items.flatMap((item) => {
      if (!isMap(item)) return [];
      const response = item.get('response', true);
      const line = lineAt((isNode(response) && response.range?.[0]) || 0);
      return toExchange(item.toJS(document), file, line) ?? [];
    });
  } catch (error) {
    // Cut short, past a limit, or with aliases that multiply or lead nowhere.
    if (error instanceof ContentError || error instanceof RangeError || error instanceof ReferenceError) return [];
    throw error;
  }
}

function toExchange(interaction: unknown, file: string, line: number): Exchange | undefined {
  const { request, response } = interactionSchema.safeParse(interaction).data ?? {};
  const [url, status] = [httpUrl(request?.uri), response?.status?.code ?? response?.status_code];
  if (!request || !response || !url || !isFinalStatus(status)) return undefined;
  const headers = headersOf(response.headers);
  const encoded = response.body?.base64_string;
  const kept = encoded === undefined ? (response.body?.string ?? response.content) : Buffer.from(encoded, 'base64');
  const body = typeof kept === 'string' ? Buffer.from(kept) : kept ? decompress(Buffer.from(kept), headers) : undefined;
  const reason = response.status?.message || undefined;
  return { method: request.method.toUpperCase(), url, status, reason, headers, body, file, line };
}
