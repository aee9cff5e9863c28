import { type Outcome, SUITE_FAILED, type Tool } from '../tool.ts';

const TOTAL =
  /^ {2}(\d+) (tests? (?:passed|failed|skipped|todo)|known failures?|hooks? failed|uncaught exceptions?|unhandled rejections?|tests? remained pending.*)$/;
const MOST_NAMES = 50_000;

export const ava: Tool = {
  name: 'ava',
  kind: 'tests',
  reader(notes) {
    const fresh = () => ({ passed: [] as string[], failed: [] as string[], skipped: [] as string[] });
    // Other tools list tests in the same way, so the names wait for the summary.
    let listed = fresh();
    let titles: string[] = [];
    let unloaded: string[] = [];
    /** Before version 5, a known failure is listed as a pass. */
    let isTagged = false;
    let totals: Map<string, number> | undefined;

    const list = (outcome: Outcome, name: string): void => {
      if (listed[outcome].length < MOST_NAMES) listed[outcome].push(name);
    };

    const finish = (counts: Map<string, number>): void => {
      const count = (pattern: RegExp): number =>
        [...counts].reduce((sum, [words, each]) => sum + (pattern.test(words) ? each : 0), 0);
      const isListed = listed.passed.length + listed.failed.length + listed.skipped.length + unloaded.length > 0;
      if (isListed) notes.begin();
      for (const [outcome, names] of Object.entries({ ...listed, failed: titles }))
        for (const name of names) notes.name(outcome as Outcome, name.replaceAll(' › ', ' > '));
      for (const file of unloaded) notes.unloaded(file);
      const isTroubled = count(/hook|unhandled|pending/) > 0 || count(/uncaught/) > unloaded.length;
      notes.summary({
        // Where a test fails, it does not say how many passed.
        passed: count(/passed/) || Math.max(0, listed.passed.length - (isTagged ? 0 : count(/known/))),
        failed: count(/^tests? failed/),
        skipped: count(/skipped|todo|known/),
        trouble: isTroubled ? SUITE_FAILED : undefined,
      });
      [listed, titles, unloaded, totals] = [fresh(), [], [], undefined];
    };

    return (line) => {
      const [, number, words] = TOTAL.exec(line) ?? [];
      if (words) {
        totals = (totals ?? new Map<string, number>()).set(words, Number(number));
        return;
      }
      if (totals) finish(totals);
      const [, mark, tag, name = ''] = /^ {2}([✔✘✖-]) (?:\[(fail|expected fail|skip|todo)\]:? )?(.+)$/.exec(line) ?? [];
      isTagged ||= tag === 'expected fail';
      const file = /^(\S+) exited with a non-zero exit code|^No tests found in (\S+?),?(?: |$)/.exec(name);
      if (file) unloaded.push(file[1] ?? (file[2] as string));
      else if (mark === '-' || tag === 'expected fail') tag && list('skipped', name);
      else if (mark === '✔') list('passed', name.replace(/ \([\d.]+m?s\)$/, ''));
      else if (mark) list('failed', name);
      else if (/^ {2}\S/.test(line)) {
        // A failure's line runs on into its message. Its title stands alone further down.
        const at = listed.failed.findIndex((each) => `${each} `.startsWith(`${line.trim()} `));
        if (at < 0) return;
        titles.push(line.trim());
        listed.failed[at] = '';
      }
    };
  },
};
