import type { Missing } from '../../bundle/refusal.ts';
import { codeSpan } from '../../core/text.ts';
import type { Mishap } from './read/failures.ts';
import type { Kind } from './read/outcome.ts';
import type { Lack } from './rebuild/needs.ts';
import type { Rebuilt } from './rebuild/project.ts';

const MOST_NAMED = 20;
const ASK_FOR_FAILURE =
  'Give a transcript in which a test or a program of the project fails, or run that command with `faultcase capture`.';

const WHAT_IT_WAS: Partial<Record<Kind, string>> = {
  shell: "failed, and ran none of the project's code",
  machine: "failed because of the agent's own machine, which a bundle does not have",
  agent: 'ended in an error of its own, with no command that failed',
  denied: 'was denied, and so did not run',
  tool_error: 'was refused by the tool, and so did not run',
  interrupted: 'was interrupted',
  unanswered: 'has no result',
};

export function nothingToRun(mishap: Mishap | undefined): Missing {
  const why = mishap
    ? `${subjectOf(mishap)} ${WHAT_IT_WAS[mishap.kind]}: ${mishap.message}`
    : 'The transcript shows no command that failed.';
  return { kind: 'error_traceback', why, how_to_collect: ASK_FOR_FAILURE };
}

export function passesHere(tried: Mishap[]): Missing {
  const why = `The transcript does not say how its commands ended. ${tried.map((each) => `${subjectOf(each)} does not fail when it is run again.`).join(' ')}`;
  return {
    kind: 'error_traceback',
    why,
    how_to_collect: 'Choose another with --pick, or give --repo the project as it was.',
  };
}

export function lacking(lacks: Lack[], { lost, repo }: Rebuilt): Missing[] {
  return lacks.slice(0, MOST_NAMED).map(({ path, need }) => ({
    kind: 'source_file',
    why: `${path} cannot be rebuilt, and ${need}. It ${lost.get(path) ?? (repo ? 'is in neither the transcript nor --repo' : 'is never shown in the transcript')}.`,
    how_to_collect: repo
      ? `Give --repo a copy of the project that has ${path} as it was when the command failed.`
      : "Add --repo with the project's folder.",
  }));
}

export function noProject(mishap: Mishap, hasRepo: boolean): Missing {
  return {
    kind: 'source_file',
    why: `${subjectOf(mishap)} ran in a folder of which ${hasRepo ? 'neither the transcript nor --repo has' : 'the transcript shows'} ${hasRepo ? 'any' : 'no'} file.`,
    how_to_collect: 'Give --repo the folder of the project in which it ran.',
  };
}

function subjectOf({ command, tool, path, line }: Mishap): string {
  return `${command === null ? `The ${tool === 'session' ? tool : `${tool} call`}${path ? ` on ${path}` : ''}` : codeSpan(command)} at line ${line}`;
}
