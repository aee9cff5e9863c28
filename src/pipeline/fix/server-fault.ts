import { isTransient } from '../../bundle/faults/catalogue.ts';
import type { RunReport } from '../../bundle/run-report.ts';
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
