import { posix } from 'node:path';
import type { SentFile, Serving } from '../../../ecosystem/calling.ts';
import type { Source } from '../evidence.ts';
import type { Sufficient } from '../gate/gate.ts';

export interface AppFile extends SentFile {
  source: Source;
}

/** What starts a handler that came without its server, and the `server` where that is a file of its own. */
export async function supplyServer(
  { authoring, failure, prose }: Sufficient,
  file: AppFile,
): Promise<{ serving?: Serving; server?: AppFile }> {
  const handler = failure.frames.find((frame) => authoring.ownerOf(frame).kind === 'app')?.name;
  const route =
    /(?:https:\/\/[\w.-]+|\bPOST )(\/[\w/-]*(?:hook|callback|event|notif)[\w/-]*)/i.exec(prose)?.[1] ?? '/handler';
  const serving = authoring.calling.serving(file, { handler, route, prose });
  if (!serving?.file) {
    file.program = {
      ...file.program,
      packages: [...new Set([...file.program.packages, ...(serving?.packages ?? [])])],
    };
    return { serving };
  }
  const { path, text } = serving.file;
  const program = authoring.readProgram(text, posix.extname(path));
  const supplied = `No input holds the server around the handler, so app/${path} is ours. A fix may change it.`;
  const source = { file: file.source.file, line: file.source.line, text, program, named: true, supplied };
  return { serving, server: { path, text, program, source, outline: await authoring.calling.outline(text) } };
}
