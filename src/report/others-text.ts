import type { OtherFailure } from '../pipeline/log-failure.ts';
import { type Paint, plain } from './terminal.ts';

const MOST_LISTED = 10;

/** The failures that were not chosen, to go below the one that was. */
export function renderOthers(others: OtherFailure[], paint: Paint): string {
  if (others.length === 0) return '';
  const rows = others.slice(0, MOST_LISTED).map(({ pick, exception_type: type, message, file, line, count }) => {
    const place = `${file}:${line}${count > 1 ? `, ${count} times` : ''}`;
    return `  ${String(pick).padStart(2)}  ${plain(message ? `${type}: ${message}` : type)}  ${paint('dim', plain(place))}`;
  });
  const rest = others.length > MOST_LISTED ? [`  and ${others.length - MOST_LISTED} more, which --json lists`] : [];
  return ['\n\nOther failures; choose one with --pick N:', ...rows, ...rest].join('\n');
}
