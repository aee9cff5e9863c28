import type { Case } from '../../bundle/case.ts';
import { allWords, keyOf, mapWords, valueWords } from '../../bundle/disguise/words.ts';
import type { Scrubbed } from '../../bundle/evidence.ts';
import { mapCase, textsIn } from '../reproduce/select/values.ts';
import type { Sufficient } from '../ticket/gate/gate.ts';

const GAP = '…';
const OUR_HOST = /(https?:\/\/)?[\w.-]*faultcase\.example/g;

/** Keeps the values that a bundle made up out of what is told to people, who would take them for the customer's. */
export class MadeUpValues {
  readonly #standIns: string[];
  /** In the place of the ticket's own. */
  readonly #disguised: Set<string>;
  /** Of the arguments, settings and answers that we supplied. */
  readonly #supplied: Set<string>;

  constructor(evidence: Sufficient | undefined, given: Case, scrubbed: Scrubbed[] = []) {
    this.#standIns = scrubbed.flatMap(({ stand_in }) => stand_in || []).sort((a, b) => b.length - a.length);
    this.#disguised = new Set(evidence?.carried?.made_up?.words);
    const sent = (evidence?.sources ?? []).flatMap(({ text, supplied }) => (supplied ? [] : text));
    const theirs = allWords([...sent, evidence?.failure.message ?? '']);
    const answers = [...(given.server ?? []), ...(given.healthy ?? [])].filter(({ source }) => source === 'inferred');
    const ours = valueWords([
      ...textsIn(mapCase, [{ ...given, server: undefined, healthy: undefined }]),
      ...answers.map(({ json, set }) => JSON.stringify([json, set])),
    ]);
    // Any code has some small number in it.
    this.#supplied = new Set([...ours].filter((word) => !theirs.has(word) || /^\d+$/.test(word)));
  }

  hideSecrets(text: string): string {
    return this.#standIns.reduce((rest, standIn) => rest.replaceAll(standIn, GAP), text);
  }

  /** For text from a run. */
  hide(text: string): string {
    const bare = this.hideSecrets(text).replace(OUR_HOST, '');
    return mapWords(bare, (word) => (this.#disguised.has(keyOf(word)) ? GAP : word));
  }

  /** With a gap for each segment that is not wholly the customer's or a package's. */
  hideInPath(path: string): string {
    const isOurs = (segment: string): boolean =>
      this.hide(segment) !== segment || [...valueWords([segment])].some((word) => this.#supplied.has(word));
    return path
      .split('/')
      .map((segment) => (isOurs(segment) ? GAP : segment))
      .join('/');
  }
}
