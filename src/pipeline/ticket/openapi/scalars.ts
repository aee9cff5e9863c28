import type { Part } from './document.ts';

const LONGEST = 1000;
const FORMATS = new Map(
  Object.entries({
    'date-time': '2024-01-15T12:00:00Z',
    date: '2024-01-15',
    time: '12:00:00Z',
    duration: 'PT1H',
    email: 'someone@example.com',
    uri: 'https://example.com/example',
    url: 'https://example.com/example',
    hostname: 'example.com',
    ipv4: '192.0.2.1',
    ipv6: '2001:db8::1',
    uuid: '00000000-0000-4000-8000-000000000001',
    byte: 'ZXhhbXBsZQ==',
    decimal: '1.00',
    int64: '1',
    uint64: '1',
    currency: 'usd',
  }),
);

export function sampleString({ format, minLength, maxLength }: Part): string {
  const formatted = typeof format === 'string' ? FORMATS.get(format) : undefined;
  return (
    formatted ?? 'example'.padEnd(Math.min(numberOr(minLength, 0), LONGEST), 'x').slice(0, numberOr(maxLength, LONGEST))
  );
}

/** One, or the nearest to it that the bounds allow. */
export function sampleNumber(schema: Part, isInteger: boolean): number {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, format } = schema;
  if (format === 'unix-time') return 1_705_320_000;
  // Before OpenAPI 3.1, "exclusive" is a flag on the bound, and not a bound of its own.
  const low = Math.max(numberOr(minimum, -Infinity), numberOr(exclusiveMinimum, -Infinity));
  const high = Math.min(numberOr(maximum, Infinity), numberOr(exclusiveMaximum, Infinity));
  const allows = (value: number): boolean =>
    (value > low || (value === low && exclusiveMinimum !== true && exclusiveMinimum !== low)) &&
    (value < high || (value === high && exclusiveMaximum !== true && exclusiveMaximum !== high));
  const unit = numberOr(multipleOf, 1) || 1;
  const [above, below] = [Math.ceil(low / unit) * unit, Math.floor(high / unit) * unit];
  const between = isInteger ? [] : [(low + high) / 2];
  return [unit, above, above + unit, below, below - unit, ...between].filter(Number.isFinite).find(allows) ?? 1;
}

export function numberOr(value: unknown, otherwise: number): number {
  return typeof value === 'number' && Number.isFinite(value) ? value : otherwise;
}
