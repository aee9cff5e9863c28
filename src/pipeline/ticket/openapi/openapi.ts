import { usageError } from '../../../core/errors.ts';
import { listOf, recordOf } from '../../../core/json.ts';
import { formatBytes, LIMITS, MB } from '../../../core/limits.ts';
import { follow, type Part, parseDocument } from './document.ts';
import { asLastPage } from './last-page.ts';
import { findOperation } from './operations.ts';
import { sampleOf } from './sample.ts';

const LARGEST_BODY = 4 * MB;
const JSON_TYPE = /[/+]json\b|^\*\/\*/;
/** The mock sets the first ones itself, and a `Link` would promise another page. */
const LEFT_OUT = /^(content-(type|length|encoding)|transfer-encoding|connection|link|x-next-page)$/;

export interface DescribedResponse {
  /** Such as `GET /orders/{id}`. */
  operation: string;
  status: number;
  /** By lower-case name. */
  headers: Record<string, string>;
  body: string | undefined;
}

export interface OpenApi {
  /** One for each status that is described, healthy ones first. None for a request that no operation fits. */
  responsesFor(method: string, url: URL): DescribedResponse[];
}

/** Reads OpenAPI 3 or Swagger 2, in JSON or YAML. Throws a usage error that starts with `name` for anything else. */
export function readOpenApi(name: string, text: string): OpenApi {
  const document = parseDocument(name, text);
  return {
    responsesFor(method, url) {
      const operation = findOperation(document, method, url);
      if (!operation) return [];
      const produces = listOf(operation.definition.produces ?? document.produces);
      return byStatus(recordOf(operation.definition.responses)).map(([status, described]) => {
        const response = follow(document, described);
        const headers = headersOf(document, response);
        const isEmpty = [204, 205, 304].includes(status) || method.toUpperCase() === 'HEAD';
        const content = isEmpty ? undefined : contentOf(document, response, produces);
        if (!content) return { operation: operation.name, status, headers, body: undefined };
        const body = serialise(content, `${name}: the ${status} response of ${operation.name}`);
        return { operation: operation.name, status, headers: { 'content-type': content.type, ...headers }, body };
      });
    },
  };
}

function byStatus(responses: Part): [number, unknown][] {
  const found = new Map<number, unknown>();
  // Whole numbers come first among an object's keys, so `200` beats `2XX`.
  for (const [key, response] of Object.entries(responses)) {
    const status = /^[2-5](\d\d|xx)$/i.test(key) ? Number(key.replace(/x/gi, '0')) : undefined;
    if (status && !found.has(status)) found.set(status, response);
  }
  const fallback = [...found.keys()].some((status) => status < 400) ? 500 : 200;
  if (responses.default && !found.has(fallback)) found.set(fallback, responses.default);
  return [...found].sort(([a], [b]) => a - b);
}

interface Content {
  type: string;
  value: unknown;
}

function contentOf(document: Part, response: Part, produces: unknown[]): Content | undefined {
  // Swagger 2 has one schema for all types, and an example for each.
  const examples = recordOf(response.examples);
  const listed = [...Object.keys(examples), ...produces.filter((each) => typeof each === 'string'), 'application/json'];
  const older = listed.map((type) => [type, { schema: response.schema, example: examples[type] }] as const);
  const offered = response.content ? Object.entries(recordOf(response.content)) : older;
  const isJson = ([type]: readonly [string, unknown]): number => Number(JSON_TYPE.test(type));
  const isOwnDefault = (each: unknown): number => Number(each === older.at(-1));
  for (const [type, media] of offered.toSorted((a, b) => isOwnDefault(a) - isOwnDefault(b) || isJson(b) - isJson(a))) {
    const { example, examples: named, schema } = recordOf(media);
    const stated = [example, ...Object.values(recordOf(named)).map((each) => follow(document, each).value)];
    const value = stated.find((each) => each !== undefined) ?? sampleOf(document, schema);
    const known = value === undefined && response.content && JSON_TYPE.test(type) ? {} : value;
    if (known === undefined || !isHeaderValue(type)) continue;
    // Only JSON is made from a schema.
    if (JSON_TYPE.test(type) || typeof known !== 'object')
      return { type: type.includes('*') ? 'application/json' : type, value: known };
  }
  return undefined;
}

function serialise({ type, value }: Content, subject: string): string {
  if (!JSON_TYPE.test(type)) return String(value);
  let size = 0;
  const tooLarge = (): Error =>
    usageError(`${subject} is over ${formatBytes(LARGEST_BODY)}, or nests deeper than ${LIMITS.nesting} levels.`);
  // With YAML's aliases, a short example can be huge, or hold itself.
  const measure = (part: unknown, depth: number): void => {
    size += typeof part === 'string' ? part.length + 2 : 4;
    if (size > LARGEST_BODY || depth > LIMITS.nesting) throw tooLarge();
    if (typeof part !== 'object' || part === null) return;
    for (const [key, each] of Object.entries(part)) {
      size += Array.isArray(part) ? 0 : key.length;
      measure(each, depth + 1);
    }
  };
  const data = typeof value === 'string' ? unlessQuoted(value) : value;
  measure(data, 0);
  return JSON.stringify(asLastPage(data));
}

/** An example of JSON is often written as a string that holds it. */
function unlessQuoted(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

function headersOf(document: Part, response: Part): Record<string, string> {
  const headers = Object.entries(recordOf(response.headers)).flatMap(([given, described]) => {
    const [name, header] = [given.toLowerCase(), follow(document, described)];
    if (LEFT_OUT.test(name) || !/^[\w-]+$/.test(name)) return [];
    const value = header.example ?? sampleOf(document, header.schema ?? header);
    return value !== undefined && typeof value !== 'object' && isHeaderValue(String(value)) ? [[name, `${value}`]] : [];
  });
  return Object.fromEntries(headers);
}

function isHeaderValue(text: string): boolean {
  return /^[ -~]{1,2000}$/.test(text);
}
