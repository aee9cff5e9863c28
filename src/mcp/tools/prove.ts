import { resolve } from 'node:path';
import { z } from 'zod';
import { usageError } from '../../core/errors.ts';
import { findRepository } from '../../core/git.ts';
import { step } from '../../core/options.ts';
import { DEFAULT_TIMEOUT_MS, prove as runProof } from '../../investigate/prove/prove.ts';
import { LONGEST_TAIL, renderProof, renderTail } from '../../report/proof-text.ts';
import { KINDS } from '../../signature/counts/tool.ts';
import { confine, confineFolder, confineLinksIn, isFolder } from '../confine.ts';
import { COMMAND, FOLDER, path, seconds, WORD, withChosen } from '../parameters.ts';
import { defineTool } from '../tool.ts';

export const prove = defineTool({
  name: 'prove',
  title: 'Prove that tests really ran',
  description:
    'Runs tests, a linter or a type checker on this machine, with no isolation and no shell, and counts the work in ' +
    'its output. Use it before you say that tests pass. exit 0: the command succeeded and did the work. 1: not ' +
    'proven, as when it failed, every test was skipped, or there is nothing to count; `hint` says what to do, ' +
    'and `output` is the end of what it printed.',
  annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
  input: z.strictObject({
    command: COMMAND,
    folder: FOLDER,
    kind: z.enum(KINDS).optional().describe('What to count (default: tests)'),
    min: z.int().min(1).optional().describe('How many tests must run, or files be checked (default: 1)'),
    red: WORD.min(1).optional().describe("A commit with whose code today's tests must fail, such as HEAD"),
    results: z
      .array(path("A file or folder, from the server's folder"))
      .max(100)
      .optional()
      .describe('JUnit XML that the command writes, to count in place of its output'),
    timeout: seconds('Seconds for one run (default: 1800)'),
  }),
  async call({ command, folder, kind = 'tests', min = 1, red, results = [], timeout }, options) {
    if (!command[0]) throw usageError('command: the program has no name.');
    const cwd = confineFolder(folder);
    const reports = results.map((each) => resolve(confine(each)));
    for (const each of reports.filter(isFolder)) confineLinksIn(each);
    // `red` copies the whole repository.
    if (red !== undefined) confine((await findRepository(cwd))?.root);
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = withChosen(options, { timeout });
    step(options, `Running ${command.join(' ')}`);
    const { proof, tail } = await runProof({ command, cwd, kind, min, red, results: reports, timeoutMs }, options);
    return {
      exit: proof.proven ? 0 : 1,
      json: proof.proven ? proof : { ...proof, output: tail.slice(-LONGEST_TAIL) },
      text: (paint) => [renderProof(proof, paint), ...(proof.proven ? [] : renderTail(tail))].join('\n'),
    };
  },
});
