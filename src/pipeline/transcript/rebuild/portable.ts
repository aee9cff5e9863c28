import { stripVTControlCharacters } from 'node:util';
import { foldersUp } from '../../capture/capture.ts';
import type { Rebuilt } from './project.ts';

const VERSIONED_PYTHON = /(?<![\w.-])python(3\.\d+)(?= )/g;
const RUNS_SCRIPT = /^(?:npm|pnpm) (?:run )?[\w:-]+(?: [^;&|]*)?$/;
/** What npm prints before each script: its name, and its line with the arguments that were passed on. */
const BANNER = /^> .+\r?\n> (.+?)\r?$/gm;

export interface Portable {
  command: string;
  /** The series that the command asked for by name. */
  python?: string;
  /** What had to be assumed. */
  note?: string;
}

/** An agent's command, as a bundle can run it. */
export function portable(command: string, output: string, { files, folder, repo }: Rebuilt): Portable {
  const hasManifest = repo || foldersUp(folder).some((above) => files.has(`${above}package.json`));
  const scripts =
    hasManifest || !RUNS_SCRIPT.test(command) ? [] : [...stripVTControlCharacters(output).matchAll(BANNER)];
  const script = scripts.length === 1 ? scripts[0]?.[1] : undefined;
  // Any other program is a package, whose version only the manifest knows.
  if (script && /^node [^;&|$]*$/.test(script))
    return {
      command: script,
      note: `package.json is not shown, so the bundle runs \`${script}\`, as npm said it did.`,
    };
  // That series may not be had, and then the bundle has no program by its name.
  const [python] = [...command.matchAll(VERSIONED_PYTHON)].map(([, series]) => series);
  return { command: command.replace(VERSIONED_PYTHON, 'python3'), python };
}
