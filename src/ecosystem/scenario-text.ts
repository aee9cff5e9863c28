import { ANY_TEXT, type Behaviour, type Scenario } from '../bundle/scenario.ts';

const LINE_WIDTH = 90;

export interface Field {
  key: keyof Scenario;
  comment?: string;
  value: unknown;
}

/** How a language writes data. */
export interface LiteralSyntax {
  key(key: string): string;
  indent: string;
  truth: string;
}

/** The fields that a test file needs to state, each with its explanation. */
export function explainScenario({
  entry,
  args,
  env,
  stdin,
  mustRun,
  mustRequest,
  tolerate,
  plainErrors,
  clock,
  seed,
  stallSeconds,
  heartbeats,
  reference,
  control,
  expect,
  absent,
}: Scenario): Field[] {
  const masks = JSON.stringify(reference ?? '').includes(ANY_TEXT) ? ` ${ANY_TEXT} stands for any text.` : '';
  const fields: Field[] = [
    { key: 'entry', value: entry },
    { key: 'args', value: args },
    { key: 'env', comment: 'Harmless values for the variables that the code reads.', value: env },
    { key: 'stdin', comment: 'What is typed to it.', value: stdin },
    { key: 'mustRun', comment: 'The code that failed must still run.', value: mustRun },
    { key: 'mustRequest', comment: 'It must still call the server.', value: mustRequest },
    { key: 'tolerate', comment: 'Errors that it logs and that are not this failure.', value: tolerate },
    { key: 'plainErrors', comment: 'It logs its error without a stack.', value: plainErrors },
    {
      key: 'clock',
      comment: 'The time as the program sees it.',
      value: clock && { ...clock, frozen: clock.frozen || undefined },
    },
    { key: 'seed', comment: 'Its random numbers are the same in every run.', value: seed },
    { key: 'stallSeconds', comment: 'With no progress for this long, it has hung.', value: stallSeconds },
    { key: 'heartbeats', comment: 'It prints these while it hangs, too.', value: heartbeats },
    {
      key: 'reference',
      comment: `What the unpatched code does with the fault removed.${masks}`,
      value: reference && compact(reference),
    },
    {
      key: 'control',
      comment: "What it does against the fixture's control: a healthy server with other values.",
      value: control && compact(control),
    },
    { key: 'expect', comment: 'What its author says that it does once fixed.', value: expect && compact(expect) },
    { key: 'absent', comment: 'It prints these while the bug is there, and must not once fixed.', value: absent },
  ];
  return fields.filter(({ key, value }) => (value || value === 0) && (key === 'control' || !isEmpty(value)));
}

/** Strings are written as JSON, which reads the same in JavaScript and Python whatever they hold. */
export function formatLiteral(value: unknown, syntax: LiteralSyntax, depth: number): string {
  if (typeof value !== 'object' || value === null) return value === true ? syntax.truth : JSON.stringify(value);
  const isList = Array.isArray(value);
  const items = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => (isList ? '' : `${syntax.key(key)}: `) + formatLiteral(item, syntax, depth + 1));
  const [open, close] = isList ? '[]' : '{}';
  const flat = items.join(', ');
  if (flat.length <= LINE_WIDTH && !flat.includes('\n'))
    return isList || flat === '' ? `${open}${flat}${close}` : `{ ${flat} }`;
  return `${open}\n${items.map((item) => `${syntax.indent.repeat(depth + 1)}${item},\n`).join('')}${syntax.indent.repeat(depth)}${close}`;
}

function compact(behaviour: Behaviour): object {
  return Object.fromEntries(Object.entries(behaviour).filter(([, value]) => !isEmpty(value)));
}

function isEmpty(value: unknown): boolean {
  return typeof value === 'object' && Object.keys(value as object).length === 0;
}
