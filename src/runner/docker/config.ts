import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codeOf, infrastructureError } from '../../core/errors.ts';
import { decodeText } from '../../core/text.ts';

export function configFolder(env: NodeJS.ProcessEnv): string {
  return env.DOCKER_CONFIG || join(env.HOME || homedir(), '.docker');
}

export function readConfig(path: string): Record<string, unknown> | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return JSON.parse(decodeText(readFileSync(path)).trim() || '{}');
  } catch (error) {
    // The parser's own message would quote the file, and so perhaps a password.
    throw infrastructureError(
      `Docker's ${path} cannot be read: ${codeOf(error) ?? 'it is not JSON'}`,
      'Mend that file.',
    );
  }
}
