import type { Evidence, Source } from '../evidence.ts';

const PLACEHOLDER = 'https://api.faultcase.example/resource';
const MOST_FUNCTIONS = 4;
// They cannot name a function, or the calling code has a use for them.
const TAKEN =
  /^(default|delete|new|async|await|class|import|function|fetch|axios|got|client|Sdk|requests|httpx|aiohttp|json|print|eval)$/;

/** Calling code for an error log that came with none, where the trace shows a client that we know. */
export function reconstruct(evidence: Evidence): Source | undefined {
  const { authoring, failure, sources, exchanges, output } = evidence;
  if (!authoring || !failure || sources.length > 0) return undefined;
  const own = failure.frames.filter((frame) => authoring.ownerOf(frame).kind === 'app');
  const functions = own.filter(
    ({ path, name }) => path === own.at(-1)?.path && /^[A-Za-z_]\w*$/.test(name) && !TAKEN.test(name),
  );
  const log = output.find(({ file }) => file === failure.file)?.text.split('\n') ?? [];
  const around = log.slice(Math.max(0, failure.line - 60), failure.line + 200).map((line) => line.slice(0, 500));
  const text = [
    failure.message,
    ...failure.causes.map(({ message }) => message),
    ...failure.frames.map(({ path }) => path),
    ...around,
  ].join('\n');
  const stated = exchanges.findLast(({ status }) => status === 0 || status >= 400) ?? exchanges.at(-1);
  const [, milliseconds, seconds] = /(?:timeout of|'request' for) (\d+) ?ms|timeout=([\d.]+)/i.exec(text) ?? [];
  const isAborted = /TimeoutError|AbortError/.test(failure.type);
  const written = authoring.calling.callingCode({
    functions: [...new Set(functions.map(({ name }) => name))].slice(-MOST_FUNCTIONS),
    failure,
    packages: packagesIn(evidence),
    text,
    method:
      stated && /^[A-Z]+$/.test(stated.method)
        ? stated.method
        : (/\b(POST|PUT|PATCH|DELETE)\b/.exec(failure.message)?.[1] ?? 'GET'),
    url: stated?.url.href ?? addressIn(text) ?? addressIn(evidence.prose) ?? PLACEHOLDER,
    timeoutMs: Number(milliseconds) || Number(seconds) * 1000 || (isAborted ? 1000 : undefined),
  });
  if (!written) return undefined;
  const supplied = `No input holds the customer's code. What runs is our reconstruction of a ${written.client} call, from the trace.`;
  const { file, line } = failure;
  return {
    file,
    line,
    text: written.text,
    program: authoring.readProgram(written.text, written.extension),
    named: false,
    supplied,
  };
}

/** Those whose frames are in the trace, the nearest to the customer's code first. */
export function packagesIn({ authoring, failure }: Evidence): string[] {
  const owners = (failure?.frames ?? []).map((frame) => authoring?.ownerOf(frame));
  const innermost = owners.findLastIndex((owner) => owner?.kind === 'app');
  const names = [...owners.slice(innermost + 1), ...owners].flatMap((owner) =>
    owner?.kind === 'library' ? [owner.name] : [],
  );
  return [...new Set(names)];
}

/** As the errors of HTTP clients give it: whole, or as a host with perhaps a path. */
function addressIn(text: string): string | undefined {
  const whole = /(?:\b(?:url|to|at|from)\W{1,4})(https?:\/\/[^\s'"<>),]+)/.exec(text)?.[1];
  const host = /(?:host=['"]|hostname: '|ENOTFOUND |EAI_AGAIN |to host |Host: )([a-z\d][\w.-]*[a-z\d])/i.exec(
    text,
  )?.[1];
  const scheme = /\bHTTPConnection/.test(text) ? 'http' : 'https';
  const address = whole ?? (host && `${scheme}://${host}${/with url: (\/\S*)/.exec(text)?.[1] ?? '/resource'}`);
  return address && URL.canParse(address) ? address : undefined;
}
