// The secrets in a project's files. A file that goes in as it is cannot be scrubbed, so a live one stops the work.
import { readBytes, type Tree } from '../../bundle/tree.ts';
import { usageError } from '../../core/errors.ts';
import type { ScrubSettings } from '../../core/options.ts';
import { isTestFile } from '../../core/test-files.ts';
import { someOf } from '../../core/text.ts';
import { isSecretName } from '../../scrub/around.ts';
import { type FoundInFile, findInFiles, isCodeName } from '../../scrub/files.ts';
import { looksLive } from '../../scrub/live.ts';
import { isPersonal } from '../../scrub/rule.ts';
import type { Scrubber } from '../../scrub/scrubber.ts';
import { isOpaque } from '../../scrub/shape.ts';
import { globMatcher } from './globs.ts';

const TEST_DATA =
  /(?:^|\/)(?:fixtures?|mocks?|cassettes|snapshots?)\/|(?:^|\/)\.env\.(?:test|testing|ci)$|(?:^|\/)conftest\.py$/i;
const MANUAL =
  /(?:^|\/)(?:docs?|examples?|samples?|demos?|bench(?:marks?)?)\/|\.(?:mdx?|rst|example|sample|template)$/i;

export interface Credentials {
  live: FoundInFile[];
  /** The places of those that are taken to be made up, and might not be. */
  doubtful: string[];
}

/** A file whose purpose is to hold secrets. */
export async function holdsSecrets(files: Tree, path: string): Promise<boolean> {
  if (isSecretName(path)) return true;
  const { size = 0 } = files.get(path) ?? {};
  if (size > 64 * 1024 || isCodeName(path)) return false;
  const text = (await readBytes(files, path)).toString('latin1');
  return (
    /^-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\r?$|"type"\s*:\s*"service_account"/m.test(text) &&
    !/\.mdx?$/.test(path)
  );
}

export function isTestData(path: string): boolean {
  return isTestFile(path) || TEST_DATA.test(path);
}

/** `surely` looks only for providers' keys and the secrets that the scrubber knows. */
export async function credentialsIn(
  files: Tree,
  scrubber: Scrubber,
  { allow = [] }: ScrubSettings = {},
  surely = false,
): Promise<Credentials> {
  const isAllowed = globMatcher(allow);
  const searched = new Map([...files].filter(([path]) => !isAllowed(path)));
  const [live, doubtful]: [FoundInFile[], string[]] = [[], []];
  for await (const found of findInFiles(searched, scrubber, surely)) {
    const isSample = found.isExample || isTestData(found.path) || MANUAL.test(found.path);
    if (looksLive(found, isSample)) live.push(found);
    else if (!isPersonal(found.kind) && (!isSample || isOpaque(found.value))) doubtful.push(found.place);
  }
  return { live, doubtful: [...new Set(doubtful)] };
}

export function requireNoneLive(live: FoundInFile[]): void {
  const [first] = live;
  if (!first) return;
  const places = someOf([...new Set(live.map(({ place, kind }) => `${place} (${kind})`))], 10);
  throw usageError(
    `A credential that looks live is at ${places}. Nothing was written.`,
    `Take it out of the file. If it may be shared, allow it in faultcase.yaml: scrub: { allow: [${JSON.stringify(first.path)}] }`,
  );
}
