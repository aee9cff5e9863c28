import { listOf, recordOf } from '../../../core/json.ts';
import { follow, type Part, unescaped } from './document.ts';

const PARAMETER = /\{[^{}]*\}/g;
const MULTI_SEGMENT = ['x-multi-segment', 'x-ms-skip-url-encoding', 'allowReserved'];

export interface Operation {
  /** Such as `GET /orders/{id}`. */
  name: string;
  definition: Part;
}

/** The operation that a request is for. The host plays no part: customers use sandboxes, regions and proxies. */
export function findOperation(document: Part, method: string, url: URL): Operation | undefined {
  const asked = segmentsOf(url.pathname);
  const fitting = Object.entries(recordOf(document.paths)).flatMap(([path, value]) => {
    const item = follow(document, value);
    if (!path.startsWith('/') || !Object.hasOwn(item, method.toLowerCase())) return [];
    const definition = recordOf(item[method.toLowerCase()]);
    // Some descriptions tell operations of one path apart by a query or a fragment.
    const own = segmentsOf(path.replace(/[?#].*/s, ''));
    const literal = own.join('').replace(PARAMETER, '').length;
    const greedy = own.findLastIndex((segment) => takesSlashes(segment, document, item, definition));
    return readingsOf(asked, own.length, greedy).flatMap((segments) => {
      const prefix = segments.slice(0, Math.max(0, segments.length - own.length));
      if (!fits(own, segments.slice(prefix.length))) return [];
      const bases = basesOf(document, item, definition);
      const isAtBase = bases.some((base) => fits(base, prefix));
      // A gateway may add to the front, or the base be left out. `/orders/1/items` is still not `/items`.
      const isMoved = literal > 0 && (prefix.length === 0 || isMount(prefix, bases));
      if (!isAtBase && !isMoved) return [];
      const rank = [Number(isAtBase), own.filter((segment) => !segment.includes('{')).length, literal, segments.length];
      return [{ name: `${method.toUpperCase()} ${path}`, definition, rank }];
    });
  });
  return fitting.sort((a, b) => b.rank.map((each, i) => each - (a.rank[i] as number)).find(Boolean) ?? 0)[0];
}

/** OpenAPI has no way to say so, and GitHub, AWS, Azure and Google each have their own. */
function takesSlashes(segment: string, document: Part, item: Part, operation: Part): boolean {
  if (!segment.includes('{')) return false;
  if (/\{[+*]|[+*]\}/.test(segment)) return true;
  return [...listOf(item.parameters), ...listOf(operation.parameters)]
    .map((parameter) => follow(document, parameter))
    .filter((parameter) => parameter.in === 'path' && segment.includes(`{${parameter.name}}`))
    .some((parameter) => MULTI_SEGMENT.some((key) => parameter[key] === true));
}

/** The segments as they are, and with each run of them that a template's `greedy` one could take as a single one. */
function readingsOf(asked: string[], length: number, greedy: number): string[][] {
  const end = asked.length - (length - 1 - greedy);
  const readings = [asked];
  for (let start = end - 2; greedy >= 0 && start >= greedy; start--)
    readings.push(asked.toSpliced(start, end - start, asked.slice(start, end).join('/')));
  return readings;
}

function basesOf(document: Part, item: Part, operation: Part): string[][] {
  const servers = [operation, item, document].map((part) => listOf(part.servers)).find((list) => list.length > 0);
  if (!servers) return [segmentsOf(typeof document.basePath === 'string' ? document.basePath : '')];
  return servers.map(recordOf).flatMap(({ url, variables }) => {
    if (typeof url !== 'string') return [];
    const filled = url.replace(PARAMETER, (whole) => {
      const value = recordOf(recordOf(variables)[whole.slice(1, -1)]).default;
      return typeof value === 'string' ? value : whole;
    });
    return [url, filled].map((each) => segmentsOf(each.replace(/^[^/]*\/\/[^/]*|^[^/]+/, '')));
  });
}

function isMount(prefix: string[], bases: string[][]): boolean {
  return (
    /^(api|rest|v\d[\w.]*)$/i.test(prefix.at(-1) as string) ||
    bases.some((base) => base.length > 0 && base.join('/') === prefix.slice(-base.length).join('/'))
  );
}

function segmentsOf(path: string): string[] {
  return path.split('/').filter(Boolean).map(unescaped);
}

function fits(template: string[], segments: string[]): boolean {
  return template.length === segments.length && template.every((each, i) => fitsSegment(each, segments[i] as string));
}

/** A parameter may be only part of a segment, as in `{id}.json`. */
function fitsSegment(template: string, segment: string): boolean {
  const [first = '', ...rest] = template.split(PARAMETER);
  const last = rest.pop();
  if (last === undefined) return template === segment;
  let at = segment.startsWith(first) ? first.length : -1;
  for (const text of rest) {
    const found = at < 0 ? -1 : segment.indexOf(text, at + 1);
    at = found < 0 ? -1 : found + text.length;
  }
  return at >= 0 && segment.length - last.length > at && segment.endsWith(last);
}
