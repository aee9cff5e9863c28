// The user's own secrets, which a command may print and a patch may quote with nothing beside them to say what they are.
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { findRepository } from '../core/git.ts';
import { MB } from '../core/limits.ts';
import { contains } from '../core/paths.ts';
import { decodeText } from '../core/text.ts';

const SECRET_NAME =
  /^(?:\.env(?![\w.-]*[._-](?:example|sample|template|dist)$)(?:[._~-].*)?|\.dev\.vars|.*\.tfstate(?:\.backup)?|[\w.-]+\.env|\.envrc|\.(?:npm|yarn|pypi|net)rc(?:\.yml)?|pip\.(?:conf|ini)|\.git-credentials|\.pgpass|\.htpasswd|id_(?:rsa|dsa|ecdsa|ed25519)|.*\.(?:key|p12|pfx|jks|keystore|ppk))$/i;
const SECRET_FOLDER = /(?:^|\/)\.(?:(?:ssh|aws|gnupg|kube)\/|docker\/config\.json$)/;

export function isSecretName(path: string): boolean {
  return SECRET_NAME.test(posix.basename(path)) || SECRET_FOLDER.test(path);
}

/** Texts to learn from: the variables, and the files of secrets from `cwd` up to `top`, or else to its repository's top. */
export async function secretsAround(cwd: string, top?: string): Promise<string[]> {
  const texts = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
  const start = await realpath(cwd);
  const last = top ?? (await findRepository(start).catch(() => undefined))?.root ?? start;
  for (let folder = start; ; folder = dirname(folder)) {
    for (const name of (await readdir(folder).catch(() => [])).filter(isSecretName)) {
      const stats = await stat(join(folder, name)).catch(() => undefined);
      if (stats?.isFile() && stats.size <= MB)
        texts.push(markOpaque(await readFile(join(folder, name)).then(decodeText, () => '')));
    }
    if (contains(folder, last)) return texts;
  }
}

/** A file of secrets with its random-looking values marked as such, whatever names they have there. */
export function markOpaque(text: string): string {
  const words = text.match(/[\w+~-]{12,}/g) ?? [];
  const isOpaque = (run: string): boolean =>
    (run.length >= 12 && /\d/.test(run) && /[A-Za-z]/.test(run)) || (run.length >= 24 && /[a-z][A-Z]/.test(run));
  return [text, ...words.filter((word) => word.split(/[_-]/).some(isOpaque)).map((word) => `SECRET=${word}`)].join(
    '\n',
  );
}
