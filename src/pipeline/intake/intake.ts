import { posix } from 'node:path';
import { ContentError, usageError } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import { notice } from '../../core/options.ts';
import { excerpt } from '../../core/text.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';
import { AUTHORINGS } from '../../ecosystem/authorings.ts';
import { responseInError } from './error-response.ts';
import type { Evidence, Source } from './evidence.ts';
import { type InputFile, listInputs, readInput } from './files.ts';
import { type Exchange, looksLikeHar, readHar } from './har.ts';
import { OTHER_LANGUAGES } from './languages.ts';
import { readRawHttp } from './raw-http.ts';
import { type Scan, type Scanned, type ScanOptions, scanText } from './scan.ts';
import { isSnippetName, sourceExtension, sourceFromFile, sourcesFromTicket } from './sources.ts';
import { findRuntime, findVersion } from './versions.ts';

const LARGEST_TICKET = 4 * MB;

type Role = 'versions' | 'ticket' | 'log' | 'code' | 'har' | 'other';
type Texts = { file: string; text: string }[];

/** Reads the customer's files, and resolves to what they state. Nothing here guesses. */
export async function readEvidence(inputs: string[], out: string, options: ScanOptions): Promise<Evidence> {
  const { files, skipped } = await listInputs(inputs, out, options.maxInputBytes);
  for (const name of skipped) notice(options, `Left out ${name}, which is a link or a special file.`);
  const having = (...roles: Role[]): InputFile[] =>
    roles.flatMap((role) => files.filter((file) => roleOf(file) === role));
  const read = (list: InputFile[]): Promise<Texts> =>
    Promise.all(list.map(async (file) => ({ file: file.name, text: await readInput(file, options.maxInputBytes) })));

  const scan = await scanText(filesToScan(files), options);
  const [tickets, code] = [await read(having('ticket')), await read(having('code'))];
  const { authoring, sources = [] } = chooseLanguage(scan, code, tickets);
  const failure = authoring && scan.failures.get(authoring);
  if (failure && scan.ranked.length > 1)
    notice(
      options,
      `Took the ${failure.type} at ${failure.file}:${failure.line}, one of ${scan.ranked.length} failures. \`faultcase signature\` lists them, and --pick N takes another.`,
    );
  const mentioned = [...tickets, ...code].flatMap(
    ({ text }) => text.match(/(?<=https:\/\/)[a-z\d][a-z\d-]*(\.[a-z\d-]+)+/gi) ?? [],
  );
  const recorded = (await read(having('har'))).flatMap(({ file, text }) => readTraffic(file, text));
  const logs = await read(having('log').filter(({ size, isPacked }) => size < LARGEST_TICKET && !isPacked));
  const quoted = [...tickets, ...logs].flatMap(({ file, text }) => readRawHttp(file, text));
  return {
    files,
    title: titleOf(tickets[0]?.text) ?? (failure ? excerpt(`${failure.type}: ${failure.message}`, 100) : ''),
    authoring,
    foreign: failure ? undefined : findForeign(files, scan, authoring, sources),
    failure,
    sources,
    data: await read(having('other').filter((file) => file.encoding && file.size < LARGEST_TICKET)),
    runtime: authoring && findRuntime(authoring, scan.versionLines),
    // What a customer quotes is often their own later try, so it comes after the failing run.
    exchanges: [...recorded, ...(failure ? responseInError(failure, [...recorded, ...quoted]) : []), ...quoted],
    hosts: [...new Set(mentioned.map((host) => host.toLowerCase()))].slice(0, 100),
    versionOf: (name) => authoring && findVersion(authoring, scan.versionLines, name),
  };
}

/** The files that a failure is looked for in, most trusted first. */
export function filesToScan(files: InputFile[]): Scanned[] {
  return ['versions', 'log', 'ticket'].flatMap((role) =>
    files.filter((file) => roleOf(file) === role).map((file) => ({ ...file, isTicket: role === 'ticket' })),
  );
}

function roleOf({ name, size, encoding, head, isPacked }: InputFile): Role {
  const base = posix.basename(name).toLowerCase();
  if (!encoding) return 'other';
  if (isPacked) return 'log';
  if (looksLikeHar(base, head)) return 'har';
  if (isSnippetName(base) || AUTHORINGS.some(({ extensions }) => extensions.includes(sourceExtension(base))))
    return 'code';
  if (/version/.test(base) || AUTHORINGS.some(({ manifestName }) => manifestName.test(base))) return 'versions';
  if (/\.(log|out|err|jsonl|ndjson)(\.\w+)?$|(\b|_)(logs?|events|cloudwatch)(\b|_).*\.(json|csv)$/.test(base))
    return 'log';
  if (/\.(md|markdown|txt|text|eml)$|^[^.]+$/.test(base))
    return size > LARGEST_TICKET || /log|error|trace|output/.test(base) ? 'log' : 'ticket';
  return 'other';
}

/** The language of the failure; else of the code; else of the runtime that is named. */
function chooseLanguage(scan: Scan, code: Texts, tickets: Texts): { authoring?: Authoring; sources?: Source[] } {
  const candidates = AUTHORINGS.map((authoring) => {
    const isKnown = (file: string): boolean =>
      [...AUTHORINGS.flatMap((each) => each.extensions)].includes(sourceExtension(file)) ||
      OTHER_LANGUAGES.some(({ extension }) => extension.test(file));
    const own = code.filter(({ file }) => authoring.extensions.includes(sourceExtension(file)));
    const unlabelled = code.filter(({ file }) => !isKnown(file));
    const fromFiles = [...own, ...unlabelled]
      .filter(({ text }) => text.trim() !== '')
      .map(({ file, text }) => sourceFromFile(authoring, file, text));
    const sources =
      fromFiles.length > 0 ? fromFiles : tickets.flatMap(({ file, text }) => sourcesFromTicket(authoring, file, text));
    const signs = [
      scan.failures.get(authoring)?.frames.length,
      own.length,
      findRuntime(authoring, scan.versionLines),
      sources.some(({ program }) => program),
      scan.failures.has(authoring),
    ];
    return { authoring, sources, score: signs.reduce((score: number, sign) => score * 2 + (sign ? 1 : 0), 0) };
  });
  const [best] = candidates.sort((a, b) => b.score - a.score);
  return best && best.score > 0 ? best : {};
}

function findForeign(
  files: InputFile[],
  scan: Scan,
  authoring: Authoring | undefined,
  sources: Source[],
): Evidence['foreign'] {
  for (const { language, extension } of OTHER_LANGUAGES) {
    if (language === authoring?.ecosystem.runtimeName) continue;
    const hasCode = files.some(({ name }) => extension.test(name));
    const hasTrace = scan.otherTraces.has(language);
    if (hasTrace || (hasCode && sources.length === 0)) return { language, hasCode, hasTrace };
  }
  return undefined;
}

function readTraffic(file: string, text: string): Exchange[] {
  try {
    return readHar(file, text);
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw usageError(`${error.problems[0]}.`, 'Export the HAR again, or take it out of the folder.');
  }
}

function titleOf(ticket = ''): string | undefined {
  const line = /^Subject:(.+)$/im.exec(ticket.slice(0, 4000))?.[1] ?? excerpt(ticket, 400);
  return excerpt(line.replace(/^[\s#*]+/, '').replace(/[\s*]{1,9}$/, ''), 100) || undefined;
}
