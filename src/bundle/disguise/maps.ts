// The keys of an object that maps ids or names to records are values, and not the names of fields.
import { z } from 'zod';
import { isRecord, tryParseJson } from '../../core/json.ts';

/** All of its values are records, and they have most of their fields in common. */
export function isMap(value: unknown): value is Record<string, unknown> {
  const records = isRecord(value) ? Object.values(value).filter((each) => each !== null) : [];
  if (records.length < 2 || !records.every(isRecord)) return false;
  const fields = new Set(records.flatMap(Object.keys));
  const shared = [...fields].filter((field) => records.every((record) => Object.hasOwn(record, field)));
  return shared.length * 2 > fields.size;
}

/** Of the maps in a JSON text. */
export function keysOfMaps(text: string): Set<string> {
  const keys = new Set<string>();
  const waiting = /^\s*[[{]/.test(text) ? [tryParseJson(text, z.unknown())] : [];
  for (const value of waiting) {
    if (isMap(value)) for (const key of Object.keys(value)) keys.add(key);
    if (typeof value === 'object') for (const each of Object.values(value ?? {})) waiting.push(each);
  }
  return keys;
}
