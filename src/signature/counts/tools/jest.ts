import { indentOf } from '../../lines.ts';
import { type Outcome, Outline, type Summary, type Tool, total } from '../tool.ts';

const MARKS: Record<string, Outcome> = { '✓': 'passed', '√': 'passed', '✕': 'failed', '×': 'failed' };

export const jest: Tool = {
  name: 'jest',
  kind: 'tests',
  reader(notes) {
    const outline = new Outline();
    let file = '';
    let listing = false;
    let afterSuites = false;
    let totals: Summary | undefined;
    return (line) => {
      if (totals) {
        // For an agent, jest names no file that passes, so only the rest of the summary backs it up.
        if (line.startsWith('Snapshots: ')) notes.begin();
        notes.summary(totals);
        totals = undefined;
      }
      const heading = /^(?:PASS|FAIL| PASS | FAIL ) (\S.*?\.\w+)(?: \([\d.]+ ?m?s.*\))?$/.exec(line);
      if (heading && !line.includes(' > ')) {
        file = heading[1] as string;
        listing = true;
        outline.close(0);
        return notes.begin();
      }
      if (/^No tests found(?:, exiting with code \d| related to files changed)/.test(line)) {
        notes.begin();
        return notes.summary({});
      }
      if (line === '') listing = false;
      const failure = file && /^ {2}● (.+)$/.exec(line)?.[1];
      if (failure === 'Test suite failed to run') return notes.unloaded(file);
      if (failure && failure !== 'Console')
        return notes.name('failed', `${file} > ${failure.replaceAll(' › ', ' > ')}`);
      if (listing && line.startsWith('  ')) {
        const test = /^ +([✓√✕×]|○ skipped|✎ todo) (.+?)(?: \([\d.]+ ?m?s\))?$/.exec(line);
        if (!test) return outline.open(indentOf(line), line.trim());
        const name = outline.nameOf(indentOf(line), test[2] as string);
        return notes.name(MARKS[test[1] as string] ?? 'skipped', `${file} > ${name}`);
      }
      if (/^Test Suites: .*\d+ total$/.test(line)) afterSuites = true;
      if (!afterSuites || !/^Tests: {7}(?:\d+ \w+, )*\d+ total$/.test(line)) return;
      afterSuites = false;
      const [passed, failed, skipped] = [total(line, 'passed'), total(line, 'failed'), total(line, 'skipped', 'todo')];
      if (passed + failed + skipped === total(line, 'total')) totals = { passed, failed, skipped };
    };
  },
};
