import { codeSpan, inertProse } from '../../core/text.ts';
import type { PinSearch } from '../fix/pins.ts';
import type { Reproduction } from '../reproduce/reproduction.ts';

/** A search for a pin, and why the pin that it found was not kept, if it was not. */
export type PinStory = PinSearch & { dropped?: string };

export function pinOf({ tried, dropped, isInterrupted }: PinStory): PinSearch['tried'][number] | undefined {
  return dropped || isInterrupted ? undefined : tried.findLast(({ result }) => result === 'passed');
}

/** What the other versions showed, for the analysis. */
export function pinFindings(story: PinStory, reproduction: Reproduction): string[] {
  const { faults, found, fixture, healthyRun, failingRun, isRejection } = reproduction;
  const misbehaves = faults.length > 0 || (found && !found.isSound && !fixture.deliveries);
  const { tried, suspects, dropped, stopped } = story;
  const cite = (runs: PinStory['tried']): string =>
    runs.map(({ id, name, version }) => `${codeSpan(`${name} ${version}`)} [${id}]`).join(', ');
  const having = (...wanted: string[]): PinStory['tried'] => tried.filter(({ result }) => wanted.includes(result));
  const [pin, failed, doubted] = [pinOf(story), having('unchanged', 'failed'), having('doubted')];
  const claims: string[] = [];
  if (pin) {
    const own = suspects.find(({ name }) => name === pin.name)?.version as string;
    claims.push(
      `With ${cite([pin])} in place of ${codeSpan(own)} [${failingRun}], the failure is gone. That pin is the bundle's patch.`,
    );
  }
  if (story.isInterrupted && having('passed').length > 0)
    claims.push(`It passed with ${cite(having('passed'))}, but the search did not finish, so no version is offered.`);
  const farther = story.isInterrupted ? [] : having('passed').slice(0, -1);
  if (farther.length > 0) claims.push(`It also passed with ${cite(farther)}, further from their own version.`);
  if (dropped)
    claims.push(
      `${cite(having('passed').slice(-1))} passed once, and is not offered, since it could not then be verified: ${inertProse(dropped)}`,
    );
  if (!pin && having('unanswered').length > 0)
    claims.push(
      `With ${cite(having('unanswered'))} it makes a request that the fixture lacks, so nothing shows whether that is a fix.`,
    );
  if (failed.length > 0) claims.push(`It does not pass with ${cite(failed)}.`);
  if (doubted.length > 0)
    claims.push(`The error is gone with ${cite(doubted)}, but may only be hidden. That is not offered as a fix.`);
  // Whose side it is on is for the summary to say.
  if (having('passed').length === 0 && misbehaves && healthyRun && !isRejection && (tried.length > 0 || !stopped))
    claims.push(`${describeTried(story)}.`);
  return claims;
}

function describeTried({ tried, isServersOwn }: PinStory): string {
  if (tried.length > 0) return 'No version that was tried copes with that response';
  if (isServersOwn) return 'The code only reports what the server did, so no other version of a package was tried';
  return 'There is no other version of a package in the trace to try';
}

export function pinUnknowns(story: PinStory): string[] {
  const names = story.suspects.map(({ name }) => codeSpan(name)).join(' or ');
  const pin = pinOf(story);
  if (pin) {
    const nearer = pin.kind === 'stated' ? ', or whether a nearer version passes too' : '';
    return [`What else changes with ${codeSpan(`${pin.name} ${pin.version}`)}${nearer}. Only this scenario was run.`];
  }
  if (story.stopped) return [`Whether another version of ${names} passes. ${inertProse(story.stopped)}`];
  return story.tried.length > 0 ? [`Whether a version of ${names} that is not listed below passes.`] : [];
}
