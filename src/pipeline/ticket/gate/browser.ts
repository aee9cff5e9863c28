import type { Missing } from '../../../bundle/refusal.ts';
import type { Evidence } from '../evidence.ts';

const BROWSER_SAYS =
  /blocked by CORS policy|Cross-Origin Request Blocked|TypeError: (Failed to fetch|Load failed)$|NetworkError when attempting to fetch/m;

/** Code for a browser may fail in Node as well, so this is asked only once it has not. */
export function browserLimit({ failure, output }: Evidence): Missing | undefined {
  const paths = (failure?.frames ?? []).flatMap(({ path }) => path || []);
  const isServed = paths.length > 0 && paths.every((path) => /^https?:\/\//.test(path));
  // A server's ticket may well quote what a browser made of its failure.
  const isOfServer = paths.some((path) => /^(node:|\/)|\.py$/.test(path));
  if (!isServed && (isOfServer || !output.some(({ text }) => BROWSER_SAYS.test(text)))) return undefined;
  return {
    kind: 'unsupported_runtime',
    why: 'The failure is from a browser, and faultcase cannot run code in one.',
    how_to_collect:
      'Reproduce it in a browser yourself. If the same call fails in Node, that script can be the ticket.',
  };
}
