import { posix } from 'node:path';
import { fileOf, readBytes, type Tree } from '../../bundle/tree.ts';
import { MB } from '../../core/limits.ts';
import { editableText } from '../../core/lossless.ts';
import type { Found } from '../../scrub/rule.ts';
import type { Scrubber } from '../../scrub/scrubber.ts';

const LARGEST_SCRUBBED = 64 * MB;
const SECRET_NAME =
  /^(?:\.env(?![\w.-]*[._-](?:example|sample|template|dist)$)(?:[._~-].*)?|\.dev\.vars|.*\.tfstate(?:\.backup)?|[\w.-]+\.env|\.envrc|\.(?:npm|yarn|pypi|net)rc(?:\.yml)?|pip\.(?:conf|ini)|\.git-credentials|\.pgpass|\.htpasswd|id_(?:rsa|dsa|ecdsa|ed25519)|.*\.(?:key|p12|pfx|jks|keystore|ppk))$/i;
const SECRET_FOLDER = /(?:^|\/)\.(?:(?:ssh|aws|gnupg|kube)\/|docker\/config\.json$)/;
const CODE = /\.(?:[cm]?[jt]sx?|vue|svelte|pyi?|go|rs|java|kt|scala|rb|php|p[lm]|t|c|cc|cpp|h|hpp|cs|swift|exs?)$/;
// RFC 2606 sets these aside for examples, so they are nobody's.
const EXAMPLE_ADDRESS = /(?:@|%40|\.)(?:example\.(?:com|org|net)|example|test|invalid|localhost)$/i;
const TEST_CARD = /^(?:4242|4111|4000|4012|5555|5105|3782|6011[ -]?1111)/;

/** A file whose purpose is to hold secrets. It goes into no bundle. */
export async function holdsSecrets(files: Tree, path: string): Promise<boolean> {
  if (isSecretName(path)) return true;
  const { size = 0 } = files.get(path) ?? {};
  if (size > 64 * 1024 || CODE.test(path)) return false;
  const text = (await readBytes(files, path)).toString('latin1');
  return (
    /^-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\r?$|"type": ?"service_account"/m.test(text) && !/\.mdx?$/.test(path)
  );
}

export function isSecretName(path: string): boolean {
  return SECRET_NAME.test(posix.basename(path)) || SECRET_FOLDER.test(path);
}

/** What the scrubber's rules find in a project that is no secret, and whose replacement would change what the code does. */
export function isPartOfCode({ kind, value, at, prefix }: Found, text: string, isCode: boolean): boolean {
  const before = text.slice(Math.max(0, at - 200), at).replace(/^[\s\S]*\n/, '');
  const isBare = isCode && !/["'`#]|\/\/|^\s*\*/.test(before);
  // Python multiplies matrices with an @.
  if (kind === 'email')
    return EXAMPLE_ADDRESS.test(value) || (isBare && !/\.(?:com|org|net|edu|gov|dev|[a-z]{2})$/.test(value));
  if (kind === 'card_number') return TEST_CARD.test(value) || isBare;
  if (prefix || !['password', 'secret', 'api_key'].includes(kind)) return false;
  // What lies between two strings, as in 'token=' + token + '&'; the next name in a list; a field's own label.
  const isBetweenStrings = /^(?:[+,].*[+,(]|[)\]].*[([,+]|\.\w+\()$/.test(value);
  const isListed = /["'`], *["'`]$/.test(before) && /^[A-Za-z_-]+$/.test(value);
  return (isCode && (isBetweenStrings || isListed)) || /^(?:password|secret|token)$/i.test(value);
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

export async function learnFiles(files: Tree, scrubber: Scrubber): Promise<void> {
  for (const [path, { size }] of files) {
    const text = size <= LARGEST_SCRUBBED ? editableText(await readBytes(files, path)) : undefined;
    if (text) scrubber.learn(isSecretName(path) ? markOpaque(text.text) : text.text, CODE.test(path));
  }
}

/** Only the secrets change: encodings, line endings and modes stay. What cannot be scrubbed is added to `dropped`. */
export async function scrubFiles(files: Tree, scrubber: Scrubber, dropped: Set<string>): Promise<Tree> {
  const scrubbed = new Map(files);
  for (const [path, { size, executable }] of files) {
    if (size > LARGEST_SCRUBBED) {
      scrubbed.delete(path);
      dropped.add(`${path} (too large to scrub)`);
      continue;
    }
    const bytes = await readBytes(files, path);
    const read = editableText(bytes);
    if (read) {
      const text = scrubber.scrub(read.text, { file: `repro/app/${path}`, isCode: CODE.test(path) });
      if (text !== read.text) scrubbed.set(path, fileOf(read.encode(text), executable));
    } else if (scrubber.leakIn(bytes.toString('latin1'))) {
      scrubbed.delete(path);
      dropped.add(`${path} (not text, and holds a secret)`);
    }
  }
  return scrubbed;
}
