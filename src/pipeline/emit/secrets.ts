import { evidenceSchema, type Scrubbed } from '../../bundle/evidence.ts';
import { PATHS } from '../../bundle/layout.ts';
import { manifestSchema } from '../../bundle/manifest.ts';
import {
  filterTree,
  mergeTrees,
  readBytes,
  readText,
  readTextIfAny,
  subtree,
  type Tree,
  treeOf,
} from '../../bundle/tree.ts';
import type { GivenFile } from '../../core/given-file.ts';
import { tryParseJson } from '../../core/json.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { decodeText, escapeRegex, plural, toLf } from '../../core/text.ts';
import { secretsAround } from '../../scrub/around.ts';
import { findInFiles, keepWhatIsIn, LARGEST_WHOLE } from '../../scrub/files.ts';
import { mayStayInFix } from '../../scrub/live.ts';
import { Scrubber } from '../../scrub/scrubber.ts';
import { learnYaml } from '../../scrub/yaml.ts';

/** Says what was replaced, by kind and place. */
export function noteScrubbed({ report, count }: Scrubber, options: ExecutionOptions): void {
  if (count === 0) return;
  const kinds = [...new Set(report.map(({ kind }) => kind))].map((kind) => {
    const files = [...new Set(report.filter((each) => each.kind === kind).map(({ file }) => file))];
    return `${kind} in ${files.slice(0, 3).join(', ')}${files.length > 3 ? ' and more' : ''}`;
  });
  notice(options, `Replaced ${plural(count, 'secret')} with stand-ins: ${kinds.join('; ')}.`);
}

/** A fix is written against the customer's own code, secrets and all, and must fit the scrubbed copy. */
export function scrubFix({ name, bytes }: GivenFile, scrubber: Scrubber): GivenFile {
  const text = toLf(decodeText(bytes));
  scrubber.learn(text, true);
  return { name, bytes: Buffer.from(scrubber.scrub(text, { file: name, isCode: true })) };
}

/** For what is added to a bundle later. It knows the user's own secrets, and changes nothing that the bundle holds. */
export async function scrubberFor(
  bundle: Tree,
  fix: GivenFile | undefined,
  options: ExecutionOptions,
): Promise<Scrubber> {
  const evidence = tryParseJson(await readTextIfAny(bundle, PATHS.evidence), evidenceSchema);
  const standIns = [...new Set((evidence?.scrubbed ?? []).flatMap(({ stand_in }: Scrubbed) => stand_in ?? []))];
  const scrubber = new Scrubber(options.scrub, standIns);
  if (!fix) return scrubber;
  const [app, text] = [subtree(bundle, PATHS.app), toLf(decodeText(fix.bytes))];
  const pairs = await pairWithStandIns(text, app, standIns);
  for (const [secret, standIn] of pairs) scrubber.adopt(secret, standIn, 'secret', true);
  for (const each of await secretsAround(process.cwd())) scrubber.learn(each);
  const findings = [...scrubber.find(text, true)].filter(({ value }) => !pairs.has(value));
  await keepWhatIsIn(app, findings, scrubber);
  const manifest = tryParseJson(await readTextIfAny(bundle, PATHS.manifest), manifestSchema);
  if (manifest?.observe === 'output') scrubber.spares = (found) => !pairs.has(found.value) && mayStayInFix(found);
  return scrubber;
}

/** A bundle keeps no secret, so its stand-ins are paired with the fix's secrets by the lines that the two share. */
async function pairWithStandIns(fix: string, app: Tree, standIns: string[]): Promise<Map<string, string>> {
  const pairs = new Map<string, string>();
  if (standIns.length === 0) return pairs;
  const given = fix
    .split('\n')
    .filter((line) => line.length < 4000)
    .map((line) => line.replace(/^[-+](?![-+])/, '').trim());
  const longestFirst = standIns.toSorted((a, b) => b.length - a.length);
  const anyStandIn = new RegExp(`(${longestFirst.map(escapeRegex).join('|')})`);
  // A passphrase and a phone number may have spaces, as their stand-ins then may.
  const anySecret = (standIn: string): string =>
    standIn.includes(' ') ? `([^'"\`]+)` : `((?<=['"])[^'"\`]+(?=['"])|[^\\s'"\`]+)`;
  for (const [path, { size }] of app) {
    for (const line of size <= LARGEST_WHOLE ? (await readText(app, path)).split('\n') : []) {
      const parts = line.trim().split(anyStandIn);
      if (parts.length === 1 || parts.length > 9 || line.length >= 4000 || given.includes(line.trim())) continue;
      // A line that is nothing but a stand-in would fit any other.
      if (parts.every((part, i) => i % 2 === 1 || part === '')) continue;
      const pattern = new RegExp(`^${parts.map((part, i) => (i % 2 ? anySecret(part) : escapeRegex(part))).join('')}$`);
      const secrets =
        given
          .map((each) => pattern.exec(each))
          .find(Boolean)
          ?.slice(1) ?? [];
      for (const [i, secret] of secrets.entries()) pairs.set(secret, parts[2 * i + 1] as string);
    }
  }
  return pairs;
}

/** The bundle without the secrets that have been written into its case since that was compiled. */
export async function scrubCase(bundle: Tree, scrubber: Scrubber): Promise<Tree> {
  if (!bundle.has(PATHS.case)) return bundle;
  const text = decodeText(await readBytes(bundle, PATHS.case));
  const compiled = (await readTextIfAny(bundle, PATHS.compiled)) ?? '';
  const { spares, count } = scrubber;
  scrubber.spares = ({ value }) => compiled.includes(JSON.stringify(value).slice(1, -1));
  learnYaml(scrubber, text);
  const scrubbed = scrubber.scrub(text, { file: PATHS.case });
  scrubber.spares = spares;
  return scrubber.count > count ? mergeTrees(bundle, treeOf({ [PATHS.case]: scrubbed })) : bundle;
}

/** The last look. The program itself may have decoded a secret and printed it into what we wrote. */
export async function warnOfLeaks(bundle: Tree, scrubber: Scrubber, options: ExecutionOptions): Promise<void> {
  const told = new Set<string>();
  for await (const { kind, path, place } of findInFiles(ownFiles(bundle), scrubber, true)) {
    if (!told.has(path))
      notice(options, `A secret (${kind}) is still at ${place}. Take it out before you share the bundle.`);
    told.add(path);
  }
}

/** A bundle less its packages, our harness and the keys that were made for its mock. */
export function ownFiles(bundle: Tree): Tree {
  return filterTree(
    bundle,
    (path) => ![PATHS.vendor, PATHS.harness, PATHS.tls].some((folder) => path.startsWith(folder)),
  );
}
