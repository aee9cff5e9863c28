import { indentOf } from '../../lines.ts';
import { Outline, type Tool } from '../tool.ts';

const DEEPEST_TITLE = 20;
const MOST_NAMES = 50_000;
const LONGEST_NAME = 1000;

export const mocha: Tool = {
  name: 'mocha',
  kind: 'tests',
  reader(notes) {
    const outline = new Outline();
    // Other tools list tests in the same way, so only the last ones before a summary are mocha's.
    let listed: Record<'passed' | 'skipped', string[]> = { passed: [], skipped: [] };
    let ticks = 0;
    let inSummary: 'backed' | 'bare' | undefined;
    let failuresLeft = 0;
    let nextFailure = 1;
    let title: string[] | undefined;

    const list = (outcome: keyof typeof listed, name: string): void => {
      if (listed[outcome].length < MOST_NAMES) listed[outcome].push(name.slice(0, LONGEST_NAME));
    };
    const keepLast = (outcome: keyof typeof listed, count: number): void => {
      for (const name of count > 0 ? listed[outcome].slice(-count) : []) notes.name(outcome, name);
    };

    /** The list under the summary has each failure's groups and title, a line each, and then a colon. */
    const readFailure = (line: string): void => {
      const number = `  ${nextFailure}) `;
      if (line.startsWith(number)) title = [];
      if (!title) return;
      title.push(title.length === 0 ? line.slice(number.length) : line.trim());
      if (!line.endsWith(':') && title.length < DEEPEST_TITLE) return;
      notes.name('failed', title.join(' > ').replace(/:$/, ''));
      title = undefined;
      nextFailure++;
      failuresLeft--;
    };

    const readListing = (line: string): void => {
      const indent = indentOf(line);
      const test = /^ +([✔✓√-]|\d+\)) (.+?)(?: \(\d+m?s\)|: \d+ms)?$/.exec(line);
      if (!test) {
        if (/^ {2}[․.,!]+$/.test(line)) ticks += line.length;
        else if (indent >= 2 && indent % 2 === 0) outline.open(indent, line.trim());
        return;
      }
      const name = outline.nameOf(indent, test[2] as string);
      if (test[1] === '-') list('skipped', name);
      else if (!test[1]?.endsWith(')')) {
        list('passed', name);
        ticks++;
        // Jest and vitest have another tick, node:test a finer time, and AVA no suites.
        if (test[1] === '✔' && indent > 2 && !/\.\d+ms\)/.test(line)) notes.begin();
      }
    };

    return (line) => {
      const passing = /^ {2}(\d+) passing \(\d+(?:ms|s|m|h)\)$/.exec(line);
      const more = inSummary && /^ {2}(\d+) (pending|failing)$/.exec(line);
      if (passing) {
        const passed = Number(passing[1]);
        if (passed <= ticks) notes.begin();
        notes.summary({ passed }, passed > ticks);
        keepLast('passed', passed);
        [inSummary, failuresLeft, nextFailure] = [passed <= ticks ? 'backed' : 'bare', 0, 1];
      } else if (more) {
        if (more[2] === 'failing') failuresLeft = Number(more[1]);
        else keepLast('skipped', Number(more[1]));
        notes.amend({ [more[2] === 'failing' ? 'failed' : 'skipped']: Number(more[1]) });
      } else {
        if (inSummary === 'backed') [ticks, listed] = [0, { passed: [], skipped: [] }];
        inSummary = undefined;
        if (failuresLeft > 0) readFailure(line);
        else readListing(line);
      }
    };
  },
};
