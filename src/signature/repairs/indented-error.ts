import type { LogLine, Repair } from '../wrapper.ts';
import { jsonRecord } from '../wrappers/json.ts';

const LONGEST_OBJECT = 300;

/** Lambda's console shows a function's error as indented JSON, with the type and message apart from the stack. */
export const indentedError: Repair = (lines) => {
  const result: LogLine[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as LogLine;
    const isError = line.text === '{' && /^\s+"error(?:Message|Type)": /.test(lines[at + 1]?.text ?? '');
    const texts = isError ? lines.slice(at, at + LONGEST_OBJECT).map(({ text }) => text.trim()) : [];
    const end = texts.indexOf('}');
    const printed = end < 0 ? undefined : jsonRecord(texts.slice(0, end + 1).join(''), '')?.[0]?.text;
    for (const text of printed?.split('\n') ?? [line.text]) result.push(printed ? { ...line, text } : line);
    if (printed) at += end;
  }
  return result;
};
