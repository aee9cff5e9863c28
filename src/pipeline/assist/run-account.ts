import { describeUnscripted, type JournalEntry } from '../../bundle/run-report.ts';
import { codeBlock } from '../../core/text.ts';
import type { Failure } from '../../signature/failure.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import type { Desk } from './desk.ts';

const MOST_REQUESTS = 30;
const MOST_FRAMES = 15;
const LONGEST_OUTPUT = 4000;
const LONGEST_BODY = 300;

/** A run as its author needs to see it. All that the program decided is quoted. */
export function accountOf(desk: Desk, title: string, { ending, failure, report, output }: ScenarioRun): string {
  const requests = report?.requests ?? [];
  const sections: [label: string, text: string | undefined][] = [
    ['The code', failure ? describeFailure(failure) : ending],
    ['What it was found to lack', report?.unmet.join('\n')],
    ['Its requests', ends(requests, MOST_REQUESTS, describeRequest) || 'none'],
    ['Its answers to the deliveries', report?.deliveries?.map((status) => status ?? 'none').join(', ')],
    ['Standard output', output?.stdout],
    ['Standard error', output?.stderr.replace(/^\[faultcase\] (?!the harness broke).*\n/gm, '')],
  ];
  const shown = sections.flatMap(([label, text]) =>
    // Scrubbed before it is cut, since half of a secret is not recognised.
    text?.trim()
      ? [`${label}:\n\n${codeBlock(cut(desk.scrub(cut(tidy(text), 16 * LONGEST_OUTPUT), false), LONGEST_OUTPUT))}`]
      : [],
  );
  return [`**${title}**`, ...shown].join('\n\n');
}

function describeFailure({ exception_type, message, frames, causes = [] }: Failure): string {
  return [
    `failed with ${exception_type}: ${cut(message, 1500)}`,
    ...frames
      .slice(-MOST_FRAMES)
      .reverse()
      .map(([module, name]) => `  in ${name} (${module})`),
    ...causes.map((cause) => `caused by ${cause.exception_type}: ${cut(cause.message, 300)}`),
  ].join('\n');
}

function describeRequest(request: JournalEntry): string {
  const { method, url, status, fault, route, body } = request;
  const sent = body ? `\n    sent: ${cut(body.replace(/\s+/g, ' '), LONGEST_BODY)}` : '';
  if (request.source === 'unscripted') return describeUnscripted(request) + sent;
  const notes = [route !== null && `route ${route + 1}`, fault && `fault ${fault}`].filter(Boolean).join(', ');
  return `${method} ${url} -> ${status ?? 'no response'} (${notes})${sent}`;
}

function ends<T>(items: T[], most: number, describe: (item: T) => string): string {
  const lines = (some: T[]): string[] => some.map(describe);
  if (items.length <= most) return lines(items).join('\n');
  return [...lines(items.slice(0, most / 2)), `(${items.length - most} more)`, ...lines(items.slice(-most / 2))].join(
    '\n',
  );
}

function cut(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text.slice(0, most / 2)} (${text.length - most} characters left out) ${text.slice(-most / 2)}`;
}

/** The scratch folder's name is of no use, and differs from run to run. */
function tidy(text: string): string {
  return text.replace(/(?:file:\/\/)?(?:\/[\w.-]+){1,8}\/scenario-\w+\//g, '');
}
