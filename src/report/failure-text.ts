import type { SameBug } from '../investigate/compare.ts';
import type { LogFailure } from '../pipeline/log-failure.ts';
import type { FieldComparison } from '../signature/compare.ts';
import { factRow, type Paint, plain } from './terminal.ts';

export function renderFailure({ failure, language, fingerprint }: LogFailure, paint: Paint): string {
  const row = (label: string, text: string): string => factRow(paint, label, text, 12);
  return [
    `${paint('bold', plain(failure.exception_type))}: ${plain(failure.message)}`,
    ...failure.frames.map(([module, name], i) => row(i === 0 ? 'frames' : '', `${name} in ${module}`)),
    ...(failure.causes ?? []).map(({ exception_type, message }) => row('caused by', `${exception_type}: ${message}`)),
    row('language', language),
    row('fingerprint', fingerprint),
  ].join('\n');
}

export function renderComparison({ matches, fields, explanation, confidence, basis }: SameBug, paint: Paint): string {
  return [
    `${paint('bold', matches ? paint('green', 'SAME BUG') : paint('red', 'DIFFERENT BUGS'))}  ${plain(explanation)}`,
    ...renderFields(fields, paint),
    `Confidence: ${confidence}. ${basis}`,
  ].join('\n');
}

export function renderFields(fields: FieldComparison[], paint: Paint): string[] {
  return fields.flatMap(({ field, matches, expected, observed }) => {
    const label = `  ${matches ? paint('green', '✓') : paint('red', '✗')} ${field.padEnd(15)}`;
    return matches
      ? [label + plain(observed)]
      : [`${label}expected ${plain(expected)}`, `${' '.repeat(19)}found    ${plain(observed)}`];
  });
}
