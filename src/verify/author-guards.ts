import { PATHS } from '../bundle/layout.ts';
import { ticketSchema } from '../bundle/ticket.ts';
import { filterTree, readText, subtree, type Tree } from '../bundle/tree.ts';
import type { Guard } from '../bundle/verdict.ts';
import { tryParseJson } from '../core/json.ts';
import { MB } from '../core/limits.ts';
import { isOurDockerfile, isOurHarness } from '../ecosystem/templates.ts';
import { literalText } from '../signature/message.ts';
import { guard, guardUnless } from './findings.ts';
import type { Bundle } from './inspect.ts';
import { isProtected } from './patch-scope.ts';
import { commentMark } from './source-lines.ts';

const LARGEST_INPUT_SEARCHED = 16 * MB;

export interface Authorship {
  guards: Guard[];
  /** The Dockerfile and harness are ours and the test is only data, so no code of the author's takes part in judging. */
  judgedByUs: boolean;
  hasOurImage: boolean;
}

/** How far the bundle's own author has to be trusted. A person may have good reasons for each of these, so they flag. */
export async function inspectAuthorship(bundle: Bundle): Promise<Authorship> {
  const { tree, ecosystem } = bundle;
  const ours = !bundle.classic && ecosystem;
  const hasOurHarness = ours && isOurHarness(ours, subtree(tree, PATHS.harness));
  const hasOurImage = ours && isOurDockerfile(ours, await readText(tree, PATHS.dockerfile));
  const foreign = !hasOurHarness ? 'harness' : !hasOurImage && 'Dockerfile';
  const judgedByUs = ours && !foreign && (await ours.isDeclarative(await readText(tree, PATHS.repro + ours.testFile)));
  // With no harness to compare, it is still the verifier that reads the output.
  const isReadByUs = !ecosystem && bundle.manifest.observe === 'output';
  const harness = bundle.classic
    ? 'a classic bundle has no harness: its test shares a process with the code that it judges'
    : foreign &&
      !isReadByUs &&
      `the ${foreign} is not one that this version of faultcase knows, so the bundle judges itself`;
  return {
    judgedByUs: judgedByUs === true,
    hasOurImage: hasOurImage === true,
    guards: [guardUnless('our_harness', 'flagged', harness), ...(await inputGuards(bundle))],
  };
}

/** The source files that a patch could change. */
export function customerCode({ tree, manifest }: Bundle): Tree {
  return filterTree(
    tree,
    (path) => path.startsWith(PATHS.app) && commentMark(path) !== undefined && !isProtected(manifest, path),
  );
}

/** The code and the signature should both come from what the customer sent. */
async function inputGuards(bundle: Bundle): Promise<Guard[]> {
  const inputs = filterTree(bundle.tree, (path) => path.startsWith(PATHS.input) || path === PATHS.ticket);
  if (inputs.size === 0)
    return ['customer_code', 'customer_signature'].map((name) =>
      guard(name, 'not_applied', 'the bundle holds nothing of a ticket'),
    );
  const code = new Map<string, string>();
  const isCaptured = bundle.manifest.observe === 'output';
  for (const path of isCaptured ? [] : customerCode(bundle).keys())
    code.set(path, squeeze(await readText(bundle.tree, path)));
  // A type of ours names something that no log prints.
  let phrases = bundle.signature.exception_type.startsWith('faultcase.')
    ? []
    : literalText(bundle.signature.message_regex).map(squeeze);
  let searchedAll = true;
  for (const [path, { size }] of inputs) {
    searchedAll &&= size <= LARGEST_INPUT_SEARCHED;
    const text = size <= LARGEST_INPUT_SEARCHED ? squeeze(await sentIn(inputs, path)) : '';
    for (const [file, source] of code) if (text.includes(source)) code.delete(file);
    phrases = phrases.filter((phrase) => !text.includes(phrase));
  }
  const [altered] = code.keys();
  return [
    isCaptured
      ? guard('customer_code', 'not_applied', 'the project was captured whole')
      : guardUnless('customer_code', 'flagged', altered && `${altered} is not code that the ticket holds`),
    phrases.length > 0 && !searchedAll
      ? guard('customer_signature', 'not_applied', 'the log is too large to search')
      : guardUnless(
          'customer_signature',
          'flagged',
          phrases.length > 0 && "the signature's message is nowhere in the ticket",
        ),
  ];
}

/** What the customer sent of an input. */
async function sentIn(inputs: Tree, path: string): Promise<string> {
  if (path !== PATHS.ticket) return readText(inputs, path);
  const { sources = [], failure } = tryParseJson(await readText(inputs, path), ticketSchema) ?? {};
  const errors = [failure?.message, failure?.member?.message];
  return [...sources.flatMap(({ text, supplied }) => (supplied ? [] : text)), ...errors].join('\n');
}

/** Without what indenting, quoting in a mail and escaping in JSON would change. */
function squeeze(text: string): string {
  return text.replace(/\\[nrt]|[\s>\\]+/g, '');
}
