import { prefix, type Wrapper } from '../wrapper.ts';

const ISO = String.raw`\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:\d\d)`;
const REQUEST = String.raw`(?:[\da-f-]{36}|undefined)`;
const FORMS = [
  // Lambda's Node runtime, then its Python runtime.
  String.raw`^${ISO}\s{1,4}${REQUEST}\s{1,4}(?<level>[A-Z]{4,5})\s`,
  String.raw`^\[(?<level>[A-Z]{4,8})\]\t${ISO}\t${REQUEST}\t`,
  // `aws logs tail` names the stream; `--output text` and CSV exports give the time in milliseconds.
  String.raw`^${ISO} (?<writer>\d{4}/\d\d/\d\d/\S{0,80}\[\S{1,60}|[\w-]{1,60}/[\w-]{1,60}/[\da-f]{32})(?: |$)`,
  String.raw`^(?:EVENTS\t\d{13}\t|1\d{12}[,\t]"?)`,
].map((source) => prefix(new RegExp(source), { isStamped: true }));

const MAY_BE = /^(?:\d{4}-\S{17,35}\s+(?:[\da-f]{8}-|undefined|[\w-]+\/)|\d{13}|\[[A-Z]+\]\t|EVENTS)/;

export const cloudwatch: Wrapper = (text, previous) => {
  if (!MAY_BE.test(text)) return undefined;
  for (const form of FORMS) {
    const peeled = form(text, previous);
    if (peeled) return peeled;
  }
  return undefined;
};
