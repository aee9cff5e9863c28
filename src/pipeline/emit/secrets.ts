import { evidenceSchema, type Scrubbed } from '../../bundle/evidence.ts';
import { PATHS } from '../../bundle/layout.ts';
import { mergeTrees, readBytes, readText, readTextIfAny, subtree, type Tree, treeOf } from '../../bundle/tree.ts';
import type { GivenFile } from '../../core/given-file.ts';
import { tryParseJson } from '../../core/json.ts';
import { MB } from '../../core/limits.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { decodeText, escapeRegex, plural, toLf } from '../../core/text.ts';
import { Scrubber } from '../../scrub/scrubber.ts';
import { learnYaml } from '../../scrub/yaml.ts';

const LARGEST_SCANNED = 64 * MB;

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

/** A bundle keeps no secret, so its stand-ins are paired with the fix's secrets by the lines that the two share. */
export async function scrubberFor(
  bundle: Tree,
  fix: GivenFile | undefined,
  options: ExecutionOptions,
): Promise<Scrubber> {
  const evidence = tryParseJson(await readTextIfAny(bundle, PATHS.evidence), evidenceSchema);
  const standIns = [...new Set((evidence?.scrubbed ?? []).flatMap(({ stand_in }: Scrubbed) => stand_in ?? []))];
  const scrubber = new Scrubber(options.scrub, standIns);
  if (!fix || standIns.length === 0) return scrubber;
  const given = toLf(decodeText(fix.bytes))
    .split('\n')
    .filter((line) => line.length < 4000)
    .map((line) => line.replace(/^[-+](?![-+])/, '').trim());
  const anyStandIn = new RegExp(
    `(${standIns
      .sort((a, b) => b.length - a.length)
      .map(escapeRegex)
      .join('|')})`,
  );
  for (const path of subtree(bundle, PATHS.app).keys()) {
    for (const line of (await readText(bundle, PATHS.app + path)).split('\n')) {
      const parts = line.trim().split(anyStandIn);
      if (parts.length === 1 || parts.length > 9) continue;
      const pattern = new RegExp(`^${parts.map((part, i) => (i % 2 ? `([^\\s'"\`]+)` : escapeRegex(part))).join('')}$`);
      const secrets =
        given
          .map((each) => pattern.exec(each))
          .find(Boolean)
          ?.slice(1) ?? [];
      for (const [i, secret] of secrets.entries()) scrubber.adopt(secret, parts[2 * i + 1] as string, 'secret', true);
    }
  }
  return scrubber;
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
  for (const [path, { size }] of bundle) {
    if (size > LARGEST_SCANNED || [PATHS.vendor, PATHS.harness, PATHS.tls].some((folder) => path.startsWith(folder)))
      continue;
    const text = await readText(bundle, path);
    const leak = scrubber.leakIn(text);
    const line = leak && text.slice(0, leak.at).split('\n').length;
    if (leak)
      notice(options, `A secret (${leak.kind}) is still at ${path}:${line}. Take it out before you share the bundle.`);
  }
}
