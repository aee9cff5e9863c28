import { listOf, recordOf } from '../../../../core/json.ts';
import { absolute, type Call, type Change, type Effect, type Hunk } from '../call.ts';
import { patchEffects } from '../patches.ts';
import { type Fields, integerOf, parseFields, stringOf } from './format.ts';

const SHELL =
  /^(?:(?:run_|exec(?:ute)?_)?(?:bash|shell|terminal)(?:_cmd|_command)?|(?:run|exec(?:ute)?)_command|execute)$/i;
const READ = /^(?:read|read_?file)$/i;
const WRITE = /^(?:write|write_file|create_file)$/i;
const EDIT = /^(?:edit|multi_?edit|str_?replace|search_replace)$/i;
const NUMBERED = /^ *(\d+)(?:→|\t|$)(.*)$/s;
const DEFAULT_READ_LINES = 2000;
const LONGEST_READ_LINE = 2000;

/** A tool's use in the formats that are made of messages. */
export interface Use {
  line: number;
  tool: string;
  cwd: string;
  input: Fields;
}

export function useOf(block: Fields, line: number, cwd: string): Use {
  const given = block.input ?? block.arguments;
  const input = typeof given === 'string' && !given.startsWith('{') ? { patch: given } : parseFields(given);
  const folder = stringOf(input.working_directory, input.workdir, input.cwd);
  return { line, tool: stringOf(block.name, block.tool) ?? '', cwd: absolute(cwd, folder ?? '.'), input };
}

/** What is known of a call before its result. */
export function subjectOf({ line, tool, cwd, input }: Use): Omit<Call, 'status' | 'output'> {
  if (SHELL.test(tool)) return { line, tool, cwd, command: stringOf(input.command, input.cmd) };
  const path = stringOf(input.file_path, input.path, input.target_file, input.filename, input.notebook_path);
  return { line, tool, cwd, path: path && absolute(cwd, path) };
}

/** Of a call that worked. `details` is what Claude Code keeps beside the text that the model saw. */
export function effectsOf(use: Use, output = '', details: Fields = {}): Effect[] {
  const { tool, cwd, input } = use;
  if (/^apply_?patch$/i.test(tool)) return patchEffects(stringOf(input.patch, input.input) ?? '', cwd);
  const { path } = subjectOf(use);
  if (!path || details.staged === true) return [];
  return changesOf(use, output, details).map((change) => ({ ...change, path }));
}

function changesOf({ tool, input }: Use, output: string, details: Fields): Change[] {
  if (READ.test(tool)) return shownBy(input, output, recordOf(details.file));
  if (/^delete(?:_file)?$/i.test(tool)) return [{ is: 'remove' }];
  const opaque: Change = { is: 'opaque', by: `the ${tool} tool`, how: 'rewrites' };
  if (/^(?:edit_?(?:file|notebook)|notebook_?edit)$/i.test(tool)) return [opaque];
  const original = stringOf(details.originalFile, details.originalFileContents);
  const isNew = details.type === 'create' || output.startsWith('File created successfully');
  const before: Change[] = isNew ? [{ is: 'absent' }] : original ? [{ is: 'seen', text: original }] : [];
  // The person may alter a change before they accept it. The details then hold what was written.
  const isAltered = details.userModified === true;
  if (WRITE.test(tool)) {
    const text = stringOf(details.content, isAltered || (input.content ?? input.contents));
    return [...before, text === undefined ? opaque : { is: 'write', text }];
  }
  if (!EDIT.test(tool)) return [];
  const edits = listOf((isAltered ? details : input).edits).map(recordOf);
  const single = isAltered
    ? { old_string: details.oldString, new_string: details.newString, replace_all: details.replaceAll }
    : {
        ...input,
        old_string: details.oldString ?? input.old_string,
        new_string: details.newString ?? input.new_string,
      };
  const hunks = edits.length > 1 ? undefined : hunksOf(details.structuredPatch);
  return [
    ...before,
    ...(edits.length > 0 ? edits : [single]).flatMap(({ old_string: old, new_string: text, replace_all }): Change[] => {
      if (typeof old !== 'string' || typeof text !== 'string') return [opaque];
      if (old === '') return [{ is: 'write', text }];
      return [{ is: 'replace', old, new: text, all: replace_all === true, hunks }];
    }),
  ];
}

function hunksOf(patch: unknown): Hunk[] {
  return listOf(patch)
    .map(recordOf)
    .map(({ lines, newStart }) => ({
      start: integerOf(newStart),
      lines: listOf(lines).filter((line): line is string => typeof line === 'string' && /^[-+ ]/.test(line)),
    }));
}

function shownBy(input: Fields, output: string, file: Fields): Change[] {
  if (typeof file.content === 'string') {
    const lines = file.content.split('\n');
    const start = Math.max(1, integerOf(file.startLine) ?? 1);
    const count = integerOf(file.numLines) ?? lines.length;
    const ends = start + count > (integerOf(file.totalLines) ?? Infinity) && file.truncatedByTokenCap !== true;
    if (count === 0) return ends && start === 1 ? [{ is: 'seen', text: '' }] : [];
    if (ends && start === 1) return [{ is: 'seen', text: file.content }];
    return [{ is: 'lines', start, lines: file.truncatedByTokenCap === true ? lines.slice(0, -1) : lines, ends }];
  }
  if (/^<system-reminder>Warning: the file exists but the contents are empty/.test(output))
    return [{ is: 'seen', text: '' }];
  const rows = output.split('\n');
  const start = Number(NUMBERED.exec(rows[0] as string)?.[1]);
  const lines: string[] = [];
  for (const row of rows) {
    const [, number, text = ''] = NUMBERED.exec(row) ?? [];
    if (Number(number) !== start + lines.length || text.length >= LONGEST_READ_LINE) break;
    lines.push(text);
  }
  if (lines.length === 0 || start < 1) return [];
  const rest = rows.slice(lines.length).join('\n').trim();
  const isUncut = rest === '' || (rest.startsWith('<system-reminder>') && !/truncat|partial/i.test(rest));
  const ends = isUncut && lines.length < (integerOf(input.limit) ?? DEFAULT_READ_LINES);
  return [
    ends && start === 1
      ? { is: 'seen', text: lines.join('\n'), loose: lines.at(-1) !== '' }
      : { is: 'lines', start, lines, ends },
  ];
}
