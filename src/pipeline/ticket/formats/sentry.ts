import { z } from 'zod';
import { formatJson, tryParseJson } from '../../../core/json.ts';
import { ANONYMOUS } from '../../../signature/failure.ts';
import type { Format, Part } from './format.ts';
import { languageOf, printChain, type Thrown } from './sentry-traces.ts';

const text = z.string().nullish().catch(undefined);
const number = z.number().nullish().catch(undefined);
const loose = z.record(z.string(), z.unknown());

const frameSchema = z.object({
  filename: text,
  abs_path: text,
  absPath: text,
  module: text,
  function: text,
  lineno: number,
  lineNo: number,
  colno: number,
  colNo: number,
  context_line: text,
  context: z.array(z.tuple([z.number(), text])).catch([]),
});
const exceptionSchema = z.object({
  type: text,
  value: text,
  module: text,
  mechanism: z.object({ exception_id: number, source: text }).nullish(),
  stacktrace: z.object({ frames: z.array(frameSchema).nullish() }).nullish(),
});
type Exception = z.infer<typeof exceptionSchema>;
const crumbSchema = z.object({ timestamp: z.unknown().optional(), data: loose.nullish() });
/** A list, or `{values: list}`. */
const values = <T>(item: z.ZodType<T>) =>
  z
    .preprocess(
      (value) => (Object(value).values?.length === undefined || Array.isArray(value) ? value : Object(value).values),
      z.array(item),
    )
    .catch([]);

const eventSchema = z.object({
  event_id: text,
  eventID: text,
  platform: text,
  exception: values(exceptionSchema),
  breadcrumbs: values(crumbSchema),
  entries: z.array(z.object({ type: z.string(), data: z.unknown() })).catch([]),
  modules: loose.nullish(),
  packages: loose.nullish(),
  contexts: z.object({ runtime: z.object({ name: text, version: text }).nullish() }).nullish(),
});

/** A Sentry event, from an SDK or the REST API, or an envelope. It becomes the log that the runtime would have printed. */
export const sentry: Format = {
  mayBe: (head) => /^\s*\{/.test(head) && /"(event_id|eventID|sent_at|exception)"\s*:/.test(head),
  async read(source, name, bytes) {
    const whole = describeEvent(source, name);
    if (whole) return whole;
    const items = itemsOf(await bytes());
    const events = items.flatMap(
      ({ type, payload }) => (type === 'event' && describeEvent(payload.toString(), name)) || [],
    );
    const attachments = items.flatMap(({ type, filename, payload }) =>
      type === 'attachment' && filename ? [{ name: filename, content: payload }] : [],
    );
    return events.length > 0 ? [...events, ...attachments] : undefined;
  },
};

/** After its own header, an envelope has a header line for each item, and then that many bytes, or one line. */
function itemsOf(envelope: Buffer): { type: string; filename?: string | null; payload: Buffer }[] {
  const lineEnd = (from: number): number =>
    envelope.includes('\n', from) ? envelope.indexOf('\n', from) : envelope.length;
  const items: ReturnType<typeof itemsOf> = [];
  for (let at = lineEnd(0) + 1; at < envelope.length; ) {
    const start = lineEnd(at) + 1;
    const header = tryParseJson(
      envelope.toString('utf8', at, start),
      z.object({ type: z.string(), length: z.int().min(0).optional(), filename: text }),
    );
    if (!header) break;
    const end = header.length === undefined ? lineEnd(start) : start + header.length;
    items.push({ ...header, payload: envelope.subarray(start, end) });
    at = lineEnd(end) + 1;
  }
  return items;
}

function describeEvent(json: string, name: string): Part[] | undefined {
  const event = tryParseJson(json, eventSchema);
  if (!event || !(event.event_id ?? event.eventID ?? event.platform)) return undefined;
  const entry = <T>(type: string, item: z.ZodType<T>): T[] =>
    values(item).parse(event.entries.find((each) => each.type === type)?.data);
  // The root cause comes first. A group's members are not causes.
  const chain = [...event.exception, ...entry('exception', exceptionSchema)].filter(
    ({ mechanism }) => !/^(errors|exceptions)\[/.test(mechanism?.source ?? ''),
  );
  if (chain.length === 0) return undefined;
  const runtime = event.contexts?.runtime;
  const thrown = chain.map(thrownOf);
  const language = languageOf(event.platform, thrown);
  const isPython = language === 'python';
  const versions = [
    ...(runtime?.version ? [`${isPython ? 'Python' : (runtime.name ?? '')} ${runtime.version}`] : []),
    ...Object.entries(event.modules ?? event.packages ?? {}).map(
      ([module, version]) => `${module}${isPython ? '==' : '@'}${version}`,
    ),
  ];
  // A breadcrumb has a status and no body.
  const entries = [...event.breadcrumbs, ...entry('breadcrumbs', crumbSchema)].flatMap(({ data }) => {
    const { url, status_code: status, method = data?.['http.method'] ?? 'GET' } = data ?? {};
    const query = data?.['http.query'] ? `?${String(data['http.query']).replace(/^\?/, '')}` : '';
    const code = status ?? data?.['http.response.status_code'];
    return typeof url === 'string' && typeof code === 'number'
      ? [{ request: { method: String(method), url: url + query }, response: { status: code } }]
      : [];
  });
  return [
    { name: `${name}.log`, content: printChain(language, thrown) },
    ...(versions.length > 0 ? [{ name: `${name}-versions.txt`, content: `${versions.join('\n')}\n` }] : []),
    ...(entries.length > 0 ? [{ name: `${name}.har`, content: formatJson({ log: { version: '1.2', entries } }) }] : []),
  ];
}

function thrownOf({ type, value, module, stacktrace }: Exception): Thrown {
  const frames = (stacktrace?.frames ?? []).map((frame) => ({
    path: frame.abs_path ?? frame.absPath ?? frame.filename ?? '',
    module: frame.module ?? '',
    // Sentry writes a question mark for a function with no name.
    name: frame.function?.replace(/\?$/, ANONYMOUS) ?? '',
    line: frame.lineno ?? frame.lineNo ?? 0,
    column: frame.colno ?? frame.colNo ?? 0,
    source: frame.context_line ?? frame.context.find(([line]) => line === frame.lineNo)?.[1] ?? '',
  }));
  return { type: type ?? 'Error', message: value ?? '', module: module ?? '', frames };
}
