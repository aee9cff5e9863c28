import { plain } from '../report/terminal.ts';
import { diagnoseRunners } from '../runner/diagnose.ts';
import type { Action } from './command.ts';

export const action: Action = async ({ options }) => {
  const runners = await diagnoseRunners(options.signal);
  const usable = runners.some(({ name, works }) => works && name !== 'host');
  const error = { kind: 'infrastructure', message: 'Neither Docker nor the sandbox works here.' };
  return {
    exit: usable ? 0 : 2,
    json: { runners, ...(!usable && { error }) },
    text: (paint) =>
      runners
        .flatMap(({ name, works, detail, hint }) => [
          `${works ? paint('green', '✓') : paint('red', '✗')} ${name.padEnd(8)} ${plain(detail)}`,
          ...(hint ? [`           ${plain(hint)}`] : []),
        ])
        .join('\n'),
  };
};
