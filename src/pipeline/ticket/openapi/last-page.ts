import { isRecord } from '../../../core/json.ts';

// Field names, in lower case and without punctuation.
const MORE = /^(has(more|next)(pages?|items|results)?|more(results|itemsavailable)?|istruncated)$/;
const LAST = /^(islast(page)?|last|lastpage|done)$/;
const NEXT =
  /^(odata)?(next(page)?(cursor|token|url|uri|link|offset|marker|key)?|(next)?continuationtoken|lastevaluatedkey)$/;
const PAGES = /^(totalpages|pagecount|numpages|pages|lastpage|page|currentpage)$/;
const TOTAL = /^total(count|items|results|entries|records|size)$/;
const ENVELOPE = /^(meta(data)?|responsemetadata|pagination|paging|pageinfo|page|links|cursors?|data|result)$/;
const DEEPEST = 3;

/** The same body, saying that no page follows. A mock repeats its answer, so a client would otherwise page for ever. */
export function asLastPage(value: unknown, depth = 0, outer?: unknown[]): unknown {
  if (!isRecord(value) || depth > DEEPEST) return value;
  const items = Object.values(value).find(Array.isArray) ?? outer;
  const fields = Object.entries(value).map(([key, field]) => {
    const name = key.toLowerCase().replace(/[^a-z]/g, '');
    if (typeof field === 'boolean') return [key, MORE.test(name) ? false : (items && LAST.test(name)) || field];
    if (NEXT.test(name) && (items || name !== 'next')) return [key, field === '' ? '' : null];
    if (items && typeof field === 'number')
      return [key, PAGES.test(name) ? Math.min(field, 1) : isTotal(name, value) ? items.length : field];
    return [key, asLastPage(field, depth + 1, ENVELOPE.test(name) ? items : undefined)];
  });
  return Object.fromEntries(fields);
}

/** An order's `total` is money. That of a list stands beside an offset or a page. */
function isTotal(name: string, beside: object): boolean {
  const isPaged = Object.keys(beside).some((key) => /^(offset|limit|page|per_?page|start_?at|next)$/i.test(key));
  return TOTAL.test(name) || (isPaged && (name === 'total' || name === 'count'));
}
