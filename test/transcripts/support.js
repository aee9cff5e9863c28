import { join } from 'node:path';
import { readText } from '../../src/bundle/tree.ts';
import { listFailures } from '../../src/pipeline/transcript/read/failures.ts';
import { findSessions } from '../../src/pipeline/transcript/read/find.ts';
import { readSession } from '../../src/pipeline/transcript/read/session.ts';
import { Spool } from '../../src/pipeline/transcript/read/spool.ts';
import { rebuildProject } from '../../src/pipeline/transcript/rebuild/project.ts';
import { listTranscripts } from '../../src/pipeline/transcript/transcript.ts';
import { Scrubber } from '../../src/scrub/scrubber.ts';
import { file, folder, freshPath } from '../support/files.js';
import { Agent } from './agent.js';

export const agentIn = (format, files = {}, options) => new Agent(format, folder(files), options);
export const saved = (agent) => file('session.jsonl', agent.text);
export const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** For sessions whose point is their files: the command is only said to fail, and to pass. */
export const fails = (agent) => agent.ran('node check.js', 'Error: it is wrong\n', 1);
export const passes = (agent) => agent.ran('node check.js', 'fine\n');

/** The failures as `LINE KIND EXIT COMMAND`, and the calls that did not run as `LINE KIND`. */
export async function listed(...inputs) {
  const { failures, not_run } = await listTranscripts(inputs, {});
  return [
    ...failures.map(({ line, kind, exit, command, tool }) => `${line} ${kind} ${exit ?? '-'} ${command ?? tool}`),
    ...not_run.map(({ line, kind }) => `${line} ${kind}`),
  ];
}

/** The project of the first failure that ran its code, with its files as texts. */
export async function rebuilt(agentOrPath, repo) {
  const spool = new Spool(freshPath());
  try {
    const [files] = await findSessions([typeof agentOrPath === 'string' ? agentOrPath : saved(agentOrPath)], true, {});
    const session = await readSession(files, spool, {});
    const episode = listFailures([session], new Scrubber()).episodes.find(({ at }) => session.moments[at].key);
    const { rerun } = spool.get(session.moments[episode.at].place);
    const project = await rebuildProject(episode, rerun, repo, folder(), { out: join(folder(), 'out') });
    const texts = async (tree) =>
      Object.fromEntries(await Promise.all([...tree.keys()].map(async (path) => [path, await readText(tree, path)])));
    const [lost, lostInFix] = [project.lost, project.lostInFix].map((each) => Object.fromEntries(each));
    return {
      ...project,
      tree: project.files,
      files: await texts(project.files),
      fixed: await texts(project.fixed),
      lost,
      lostInFix,
    };
  } finally {
    spool.close();
  }
}
