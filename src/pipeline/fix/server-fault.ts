import { isTransient } from '../../bundle/faults/catalogue.ts';
import type { JournalEntry, RunReport } from '../../bundle/run-report.ts';
import type { Nature } from '../../ecosystem/authoring.ts';

/**
 * Whether a package only reported that the server was down, busy or unreachable. Another version could pass only by
 * retrying, which mends nothing that was wrong with this one.
 */
export function isServersOwn({ requests }: RunReport, nature: Nature): boolean {
  const last = requests.findLast(({ fault }) => fault !== null);
  if (nature !== 'raised' || !last?.fault) return false;
  return (
    last.method === 'CONNECT' || last.status === null || (last.status >= 400 && isTransient(`http_${last.status}`))
  );
}

/**
 * The error that a run logged in place of a crash, if it gives the status of a refusal that no retry cures. Nothing
 * better can come of that response.
 */
export function reportedRefusal(report: RunReport, message: string, nature: Nature): string | undefined {
  const isRefusal = ({ status }: JournalEntry): boolean => (status ?? 0) >= 400 && !isTransient(`http_${status}`);
  const refused = report.requests.findLast(({ fault }) => fault !== null);
  if (nature !== 'crash' || !refused || !isRefusal(refused)) return undefined;
  return new RegExp(String.raw`(?<![\w.])${refused.status}\b`).test(message) ? report.logged.at(-1) : undefined;
}
