import type { Exported } from '../investigate/export/export.ts';
import { factRow, outcomeWord, type Paint, plain, shellWord } from './terminal.ts';

export function renderExport(result: Exported, paint: Paint): string {
  if (result.outcome === 'refused') return `${outcomeWord(paint, 'red', 'NOT EXPORTED')}  ${plain(result.reason)}`;
  const packages = Object.entries(result.packages).map(([name, version]) => `${name} ${version}`);
  return [
    `${outcomeWord(paint, 'green', 'EXPORTED')}  ${shellWord(result.out)} fails before the patch, as the bundle does, and passes after it.`,
    factRow(paint, 'tests', `${result.code}, from the folder in which ${result.framework} is started`),
    factRow(paint, 'asserts', `what it ${result.asserts.join(', ')}`),
    factRow(paint, 'needs', packages.join(', ')),
  ].join('\n');
}
