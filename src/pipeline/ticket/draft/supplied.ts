import { posix } from 'node:path';
import { isPlainPath } from '../../../bundle/patch-parse.ts';
import type { Program } from '../../../ecosystem/authoring.ts';
import type { SentFile, Written } from '../../../ecosystem/calling.ts';
import type { Source } from '../evidence.ts';
import { missingFiles } from '../gate/gaps.ts';
import type { Sufficient } from '../gate/gate.ts';
import { packagesIn } from '../gate/reconstruct.ts';

export interface AppFile {
  /** From `app/`. */
  path: string;
  source: Source;
  program: Program;
}

export function asSent({ path, source, program }: AppFile): SentFile {
  return { path, text: source.text, program };
}

/** In place of a module that was not sent, where it only sets up a client that the trace shows. */
export function supplyClient(evidence: Sufficient, importer: AppFile, specifier: string): AppFile | undefined {
  const written = evidence.authoring.calling.clientModule(asSent(importer), specifier, packagesIn(evidence));
  const why = `No input holds ${specifier}, so app/${written?.path} is ours: the client that the trace shows, with every default.`;
  return written && isPlainPath(written.path) ? supplied(evidence, written, importer, why) : undefined;
}

/** In place of any other module that was not sent, for an author to fill. */
export function supplyBlank(evidence: Sufficient, importer: AppFile, specifier: string): AppFile | undefined {
  const { authoring, hasAuthor } = evidence;
  const target = posix.join(posix.dirname(importer.path), specifier);
  const isNamed = [...authoring.extensions, '.json'].includes(posix.extname(target));
  const path = isNamed ? target : target + authoring.extensions[0];
  if (!hasAuthor || !isPlainPath(target)) return undefined;
  const why = `No input holds ${specifier}, so app/${path} stands in for it.`;
  const blank = supplied(evidence, { path, text: '' }, importer, why);
  return { ...blank, source: { ...blank.source, lacks: missingFiles([specifier]) } };
}

/** A server around a handler that came without one. */
export function supplyServer(evidence: Sufficient, file: AppFile): AppFile | undefined {
  const { authoring, failure, prose } = evidence;
  const handler = failure.frames.find((frame) => authoring.ownerOf(frame).kind === 'app')?.name;
  const route =
    /(?:https:\/\/[\w.-]+|\bPOST )(\/[\w/-]*(?:hook|callback|event|notif)[\w/-]*)/i.exec(prose)?.[1] ?? '/handler';
  const written = authoring.calling.server(asSent(file), { handler, route, prose });
  const why = `No input holds the server around the handler, so app/${written?.path} is ours. A fix may change it.`;
  return written && supplied(evidence, written, file, why);
}

function supplied({ authoring }: Sufficient, { path, text }: Written, { source }: AppFile, why: string): AppFile {
  const program = authoring.readProgram(text, posix.extname(path));
  return { path, program, source: { file: source.file, line: source.line, text, program, named: true, supplied: why } };
}
