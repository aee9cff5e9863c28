import type { Tool } from '../tool.ts';

export const uvu: Tool = {
  name: 'uvu',
  kind: 'tests',
  reader(notes) {
    let totals: Record<string, number> = {};
    return (line) => {
      const [, suite, title] = /^ {3}FAIL {2}(?: *([^"]+?) +)?"(.+)"$/.exec(line) ?? [];
      if (title) notes.name('failed', suite ? `${suite} > ${title}` : title);
      const [, label, count] = /^ {2}(Total|Passed|Skipped): +(\d+)$/.exec(line) ?? [];
      const { Total: ran, Passed: passed, Skipped: skipped } = totals;
      totals = label ? { ...totals, [label]: Number(count) } : {};
      if (!line.startsWith('  Duration: ') || ran === undefined || passed === undefined || passed > ran) return;
      notes.begin();
      notes.summary({ passed, failed: ran - passed, skipped });
    };
  },
};
