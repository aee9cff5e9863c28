import type { z } from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

/** The keys of a JSON Schema as a nested Markdown list. Keys that were listed once are not listed again. */
export function describeKeys(schema: Schema, indent = '', listed = new Map<string, string>()): string[] {
  return Object.entries(schema.properties ?? {}).flatMap(([key, value]) => {
    const property = value as Schema;
    const inner = (property.items ?? property) as Schema;
    const line = `${indent}- \`${key}\` (${typeOf(property)})${property.description ? `: ${property.description}` : ''}`;
    if (!inner.properties) return [line];
    const shape = JSON.stringify(inner.properties);
    const twin = listed.get(shape);
    if (twin) return [line, `${indent}  - the keys of \`${twin}\``];
    listed.set(shape, key);
    return [line, ...describeKeys(inner, `${indent}  `, listed)];
  });
}

function typeOf({ type, enum: choices, const: only, anyOf }: Schema): string {
  if (only !== undefined) return String(only);
  return (choices ?? anyOf?.map(typeOf))?.join(' or ') ?? String(type ?? 'any JSON');
}
