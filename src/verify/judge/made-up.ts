// A bundle's values were chosen so that the code, and any fix of that time, ran as it did on the ticket's own.
// Another fix may tell them apart, and then its runs here say nothing of the customer's data.
import { opposite, shapeOf, substitute } from '../../bundle/disguise/disguise.ts';
import { isPlain } from '../../bundle/disguise/plain-words.ts';
import { allWords } from '../../bundle/disguise/words.ts';
import type { Server } from '../../bundle/fixture.ts';
import { readVersioned } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import { type MadeUp, ticketSchema } from '../../bundle/ticket.ts';
import { readText } from '../../bundle/tree.ts';
import { courseOf, departureOf } from '../../trials/course.ts';
import { matches, type ScenarioRun } from '../../trials/scenario-runs.ts';
import { isSource } from '../source-lines.ts';
import { doubt } from './finding.ts';
import type { Side } from './runs.ts';
import type { Subject } from './subject.ts';
import type { Variation } from './variation.ts';

const MOST_GUESSES = 10;

export const USE_THE_TICKET =
  'Give `faultcase run` the ticket again, with this fix and --force, or with --include-input';

/** What the ticket may have held, by made-up word. */
type Guess = Map<string, string>;

export const madeUpValues: Variation = (subject) => [
  dependsOnMadeUp(subject).then((depends) =>
    depends === undefined
      ? undefined
      : {
          name: 'made_up_values',
          when: "other values stand for the ticket's own",
          does: 'it goes the same way',
          findings: depends ? [doubt(`it goes another way. ${USE_THE_TICKET}`)] : [],
        },
  ),
];

/** Undefined where no value is made up, the fix changes no code, or it was run on the real ones. */
export async function dependsOnMadeUp(subject: Subject): Promise<boolean | undefined> {
  const { tree } = subject.bundle;
  const madeUp = tree.has(PATHS.ticket) ? (await readVersioned(tree, PATHS.ticket, ticketSchema)).made_up : undefined;
  if (!madeUp || subject.wording.after === subject.wording.before || wasTried(subject, madeUp)) return undefined;
  const guesses = [new Map(madeUp.words.map((word) => [word, opposite(word)])), ...namedBy(subject, madeUp)];
  return (await Promise.all(guesses.map((guess) => goesOtherwise(subject, madeUp, guess)))).includes(true);
}

function wasTried({ patch }: Subject, { tried_fix: files }: MadeUp): boolean {
  if (!files) return false;
  const changed = [...patch.added, ...patch.removed].map(({ path }) => path);
  return [...changed, ...Object.keys(files)].every((path) => patch.tree.get(path)?.sha256 === files[path]);
}

/** A word that only the fix has may be one that was replaced, since those keep their shapes. */
function namedBy({ wording, server }: Subject, { words }: MadeUp): Guess[] {
  const known = allWords([wording.before, JSON.stringify(server)]);
  const added = [...allWords([...wording.added])].filter((word) => !known.has(word) && !isPlain(word));
  const guesses: Guess[] = [];
  for (const word of words) {
    const alike = added.filter((each) => shapeOf(each) === shapeOf(word)).slice(0, MOST_GUESSES);
    for (const [at, each] of alike.entries()) guesses[at] = (guesses[at] ?? new Map()).set(word, each);
  }
  return guesses;
}

async function goesOtherwise(subject: Subject, madeUp: MadeUp, guess: Guess): Promise<boolean> {
  const { bundle, runs, server, healthy, reference } = subject;
  const change = (text: string): string => substitute(text, guess);
  const files = await changedFiles(subject, change);
  const run = async (side: Side, given: Server): Promise<ScenarioRun> =>
    (await runs.run(side, JSON.parse(change(JSON.stringify(given))), { files })).run;
  const [patched, healthyRun] = await Promise.all([run('patched', server), reference && run('unpatched', healthy)]);
  const own = subject.patched.run;
  // The values of an encoded body stay as they are, while those of the healthy one change.
  const isComparable = !JSON.stringify(server).includes('"base64":');
  const outcomeOf = (each: ScenarioRun, against?: ScenarioRun): string =>
    [
      courseOf(each),
      against && isComparable && departureOf(each, against),
      madeUp.under_stated_result && each.exit,
    ].join();
  const isSame = outcomeOf(patched, healthyRun) === outcomeOf(own, reference?.run);
  // It misses the stated result both times, and what it gives instead is worked out from these values.
  const isDerived =
    madeUp.under_stated_result &&
    Boolean(own.report?.unmet_expect?.length) &&
    patched.report?.stdout !== change(own.report?.stdout ?? '');
  if (isSame && !isDerived) return false;
  // The real values cannot have been such, if the customer's code goes another way with them.
  if (reference && healthyRun && courseOf(healthyRun) !== courseOf(reference.run)) return false;
  const [failing, again] = await Promise.all([
    run('unpatched', server),
    runs.run('patched', server, { isRepeat: true }),
  ]);
  const isSteady = isSame
    ? again.run.report?.stdout === own.report?.stdout
    : outcomeOf(again.run, reference?.run) === outcomeOf(own, reference?.run);
  return isSteady && matches(failing, bundle.signature);
}

/** Those that hold values: the code's data, and ours that start it. */
async function changedFiles(
  { bundle, patch }: Subject,
  change: (text: string) => string,
): Promise<Record<string, string>> {
  const ours = [PATHS.repro + bundle.ecosystem?.testFile, ...bundle.manifest.protected];
  const files: Record<string, string> = {};
  for (const [path, { sha256 }] of bundle.tree) {
    const holdsValues = ours.includes(path) || (path.startsWith(PATHS.app) && !isSource(path));
    if (!holdsValues || patch.tree.get(path)?.sha256 !== sha256) continue;
    const text = await readText(bundle.tree, path);
    if (change(text) !== text) files[path] = change(text);
  }
  return files;
}
