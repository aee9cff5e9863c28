import type { Repair } from '../wrapper.ts';

const POSITION = /^At (?:line|.{1,300}\.ps1):\d+ char:\d+$/;
const LONGEST_RECORD = 12;

/** Windows PowerShell turns a program's first line on stderr into an error record of its own. */
export const powershell: Repair = (lines) => {
  const dropped = new Set<number>();
  lines.forEach(({ text }, at) => {
    if (!POSITION.test(text)) return;
    const record = lines.slice(at, at + LONGEST_RECORD);
    const last = record.findIndex((line) => line.text.includes('FullyQualifiedErrorId : NativeCommandError'));
    if (last < 0) return;
    for (let i = 0; i <= last + (record[last + 1]?.text === '' ? 1 : 0); i++) dropped.add(at + i);
    const first = lines.slice(Math.max(0, at - 3), at).findLast((line) => /^\S+ : /.test(line.text));
    if (first) first.text = first.text.replace(/^\S+ : /, '');
  });
  return dropped.size > 0 ? lines.filter((_, at) => !dropped.has(at)) : lines;
};
