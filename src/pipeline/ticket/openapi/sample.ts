import { isRecord, listOf, recordOf } from '../../../core/json.ts';
import { follow, type Part } from './document.ts';
import { numberOr, sampleNumber, sampleString } from './scalars.ts';

const MOST_SCHEMAS = 5000;
const MOST_ITEMS = 20;
const DEEPEST = 30;
const TYPE = /^(object|array|string|file|integer|number|boolean)$/;
/** How deep optional fields go, in each attempt. In a large API, every object leads to every other. */
const OPTIONAL_DEPTHS = [6, 4, 3, 2, 1, 0];

interface Walk {
  document: Part;
  optionalDepth: number;
  /** The schemas that may still be looked at. */
  left: number;
  /** Those that are being filled in, for cycles. */
  open: Set<unknown>;
}

/** A value that the schema allows, with the examples that it gives. Undefined where it says nothing. */
export function sampleOf(document: Part, schema: unknown): unknown {
  let value: unknown;
  for (const optionalDepth of OPTIONAL_DEPTHS) {
    const walk = { document, optionalDepth, left: MOST_SCHEMAS, open: new Set() };
    value = sample(schema, 0, walk);
    if (walk.left > 0) break;
  }
  return value;
}

function sample(given: unknown, depth: number, walk: Walk): unknown {
  const identity = recordOf(given).$ref ?? given;
  if (!isRecord(given) || walk.open.has(identity) || walk.open.size > DEEPEST || walk.left-- <= 0) return undefined;
  walk.open.add(identity);
  const value = fill(follow(walk.document, given), depth, walk);
  walk.open.delete(identity);
  return value;
}

function fill(schema: Part, depth: number, walk: Walk): unknown {
  const stated = [schema.const, schema.example, listOf(schema.examples)[0], schema.default, ...listOf(schema.enum)];
  const known = stated.find((each) => each !== undefined && each !== null);
  if (known !== undefined) return known;
  const parts = listOf(schema.allOf).map((each) => sample(each, depth, walk));
  const values: unknown[] = [...parts, chosen(schema, depth, walk)].filter((each) => each !== undefined);
  // The bare `type` beside a composition says less than its parts do.
  if (values.length === 0 || schema.properties) values.push(ofType(schema, depth, walk));
  return values.length > 1 && values.some(isRecord) ? Object.assign({}, ...values.filter(isRecord)) : values[0];
}

/** The first alternative that gives a value. */
function chosen({ oneOf, anyOf, discriminator }: Part, depth: number, walk: Walk): unknown {
  for (const alternative of [...listOf(oneOf), ...listOf(anyOf)]) {
    const value = sample(alternative, depth, walk);
    if (value === undefined || value === null) continue;
    const [{ propertyName, mapping }, { $ref }] = [recordOf(discriminator), recordOf(alternative)];
    if (typeof propertyName !== 'string' || typeof $ref !== 'string' || !isRecord(value)) return value;
    const mapped = Object.entries(recordOf(mapping)).find(([, target]) => target === $ref)?.[0];
    const isUnsaid = value[propertyName] === undefined || value[propertyName] === sampleString({});
    return { ...value, [propertyName]: mapped ?? (isUnsaid ? $ref.split('/').at(-1) : value[propertyName]) };
  }
  return undefined;
}

function ofType(schema: Part, depth: number, walk: Walk): unknown {
  const types = [schema.type].flat().map((each) => (typeof each === 'string' ? each.trim().toLowerCase() : ''));
  const implied = schema.properties || schema.additionalProperties ? 'object' : schema.items ? 'array' : undefined;
  const type = types.find((each) => TYPE.test(each)) ?? implied;
  if (type === 'object') return objectOf(schema, depth, walk);
  if (type === 'array') return arrayOf(schema, depth, walk);
  if (type === 'string' || type === 'file') return sampleString(schema);
  if (type === 'integer' || type === 'number') return sampleNumber(schema, type === 'integer');
  if (type === 'boolean') return true;
  return types.includes('null') ? null : undefined;
}

function objectOf({ properties, required }: Part, depth: number, walk: Walk): Part {
  const fields = Object.entries(recordOf(properties)).flatMap(([name, schema]) => {
    const isRequired = listOf(required).includes(name);
    if (recordOf(schema).writeOnly === true || (!isRequired && depth > walk.optionalDepth)) return [];
    // Clients take any error, or a deletion, for the outcome.
    if (!isRequired && /^(errors?|error_?(code|message|description)|deleted)$/i.test(name)) return [];
    const value = sample(schema, depth + 1, walk);
    return value === undefined && !isRequired ? [] : [[name, value ?? null]];
  });
  return Object.fromEntries(fields);
}

function arrayOf({ items, prefixItems, minItems, maxItems }: Part, depth: number, walk: Walk): unknown[] {
  const count = Math.min(Math.max(numberOr(minItems, 1), 1), numberOr(maxItems, MOST_ITEMS), MOST_ITEMS);
  const tuple = [...listOf(prefixItems), ...listOf(items)];
  const schemas = tuple.length > 0 ? tuple : Array.from({ length: count }, () => items);
  return schemas.map((each) => sample(each, depth, walk)).filter((each) => each !== undefined);
}
