import { SUITE_FAILED, type Tool } from '../tool.ts';

export const jasmine: Tool = {
  name: 'jasmine',
  kind: 'tests',
  reader(notes) {
    let list: 'failed' | 'skipped' | undefined;
    let [isStarted, filtered, brokenSuites] = [false, 0, 0];
    return (line) => {
      if (line === 'Started') {
        [isStarted, list, filtered, brokenSuites] = [true, undefined, 0, 0];
        notes.begin();
      }
      if (isStarted && line === 'Failures:') list = 'failed';
      if (isStarted && line === 'Pending:') list = 'skipped';
      if (isStarted && line.startsWith('Suite error: ')) brokenSuites++;
      const name = list && /^\d+\) (.+)$/.exec(line)?.[1];
      if (list && name) notes.name(list, name);
      const [, ran, all] = /^Ran (\d+) of (\d+) specs?$/.exec(line) ?? [];
      if (all) filtered = Number(all) - Number(ran);
      if (isStarted && line === 'No specs found') notes.summary({});
      const [, specs, failures, pending = 0] =
        /^(\d+) specs?, (\d+) failures?(?:, (\d+) pending specs?)?$/.exec(line) ?? [];
      if (!specs) return;
      // It counts a suite's own error among the failures.
      const failed = Math.max(0, Number(failures) - brokenSuites);
      const passed = Math.max(0, Number(specs) - failed - Number(pending));
      const trouble = brokenSuites > 0 ? SUITE_FAILED : undefined;
      notes.summary({ passed, failed, skipped: Number(pending) + filtered, trouble });
      [isStarted, list] = [false, undefined];
    };
  },
};
