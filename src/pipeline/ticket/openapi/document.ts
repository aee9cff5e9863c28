import { ContentError, usageError } from '../../../core/errors.ts';
import { parseJsonValue, recordOf } from '../../../core/json.ts';
import { excerpt, toLf } from '../../../core/text.ts';
import { parseYaml } from '../../../core/yaml.ts';

const MOST_HOPS = 50;

/** Any part of a description. Published ones are seldom valid throughout, so each field is checked where it is used. */
export type Part = Record<string, unknown>;

/** Throws a usage error for a text that is not OpenAPI 3 or Swagger 2. */
export function parseDocument(name: string, text: string): Part {
  const document = recordOf(parseEither(name, toLf(text.replace(/^\ufeff/, ''))));
  const version = document.openapi ?? document.swagger;
  if (typeof version !== 'string' && typeof version !== 'number')
    throw usageError(`${name} is not an OpenAPI or Swagger description: it has no "openapi" or "swagger" version.`);
  if (!/^[23](\.|$)/.test(String(version)))
    throw usageError(`${name} is of version ${excerpt(String(version), 20)}; OpenAPI 3 and Swagger 2 can be read.`);
  if (!Object.keys(recordOf(document.paths)).some((path) => path.startsWith('/')))
    throw usageError(`${name} describes no paths, so it can answer no request.`);
  return document;
}

/** The part itself, or what its `$ref` names, under its own other keys. Empty where that is not in this document. */
export function follow(document: Part, value: unknown): Part {
  let part = recordOf(value);
  for (let hops = 0; typeof part.$ref === 'string'; hops++) {
    if (hops > MOST_HOPS) return {};
    const { $ref, ...own } = part;
    const target = recordOf(pointedAt(document, $ref as string));
    part = Object.keys(own).length > 0 ? { ...target, ...own } : target;
  }
  return part;
}

export function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function pointedAt(document: Part, reference: string): unknown {
  if (!reference.startsWith('#/')) return undefined;
  const keys = reference.split('/').map((key) => unescaped(key).replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys
    .slice(1)
    .reduce<unknown>((at, key) => (Object.hasOwn(Object(at), key) ? (at as Part)[key] : undefined), document);
}

function parseEither(name: string, text: string): unknown {
  try {
    if (/^\s*\{\s*"/.test(text)) return parseJsonValue(name, text);
    return parseYaml(name, text, { merge: true, uniqueKeys: false });
  } catch (error) {
    throw error instanceof ContentError ? usageError(`${error.message}.`) : error;
  }
}
