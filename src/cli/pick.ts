import { usageError } from '../core/errors.ts';

export function parsePick(flag: unknown): number | undefined {
  if (flag === undefined) return undefined;
  if (/^[1-9]\d{0,8}$/.test(String(flag))) return Number(flag);
  throw usageError(`--pick is "${flag}"; expected a whole number of 1 or more.`);
}
