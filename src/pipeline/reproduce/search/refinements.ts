import { STATUS_CODES } from 'node:http';
import { addressOf, type Case, type Rule } from '../../../bundle/case.ts';
import { isRecord } from '../../../core/json.ts';
import { escapeRegex } from '../../../core/text.ts';
import type { Clues } from '../clues.ts';
import { fieldsOf } from '../compile/fields.ts';
import { isPlainFault, jsonOf } from '../compile/replies.ts';
import { isOfConnection } from '../compile/server.ts';
import { repaired } from '../complete/repairs.ts';
import { messageOf } from '../distance.ts';
import { isGuess, replacing, substituting, withEntries, without } from '../entries.ts';
import { type Experiment, type Outcome, requestsOf, ruleFor } from '../experiment.ts';
import { withSamples } from '../services/samples.ts';
import type { Change } from './change.ts';
import { echoedValues } from './echo.ts';
import { isSameRequest, place, positionAt, positionsIn } from './positions.ts';

const MOST_ANSWERS_BACK = 5;

type Step = Omit<Change, 'weight'>;

/** Changes that the run itself suggests, to the change that led to it. `rule` is the one that this added. */
export function refinementsOf(
  outcome: Outcome,
  rule: Rule | undefined,
  root: Outcome,
  { clues, lab }: Experiment,
): Step[] {
  const { run } = outcome.trial;
  const lacking = withSamples(outcome.case, run, lab.draft, clues);
  const supplied = !outcome.match && (lacking ?? (run.failure && repaired(outcome.case, run.failure)));
  return [
    ...persisting(outcome),
    ...(lab.draft.staysConnected ? onlyLogged(outcome, rule, clues) : []),
    ...(rule
      ? [
          ...moved(outcome, rule, root, clues),
          ...withFieldAskedFor(outcome, rule),
          ...otherStatuses(outcome, rule, clues),
        ]
      : []),
    ...echoing(outcome, rule, clues),
    ...(supplied ? [{ case: supplied, says: 'the program has what its error asked for' }] : []),
  ];
}

/** How often in a row the first request that met this rule was made. */
export function attemptsAt(outcome: Outcome, rule: Rule): number {
  const requests = requestsOf(outcome);
  const isOfHost = isOfConnection(rule);
  const first = requests.find((request) =>
    isOfHost ? request.method === 'CONNECT' && request.fault : ruleFor(outcome, request) === rule,
  );
  // A failed connection shows no request, so any later one may be its retry.
  return first
    ? requests.slice(requests.indexOf(first)).filter((each) => isOfHost || isSameRequest(each, first)).length
    : 0;
}

/** A client that asked again got past a fault that the customer's did not. */
function persisting(outcome: Outcome): Step[] {
  const isOutlasted = (rule: Rule): boolean =>
    rule.source !== 'stated' &&
    isPlainFault(rule) &&
    rule.times !== undefined &&
    attemptsAt(outcome, rule) > rule.times;
  const outlasted = outcome.match ? undefined : outcome.case.server?.findLast(isOutlasted);
  return outlasted ? [altering(outcome, outlasted, { times: undefined })] : [];
}

/** A client that connects again by itself ends well, and what the customer complains of is the error in its log. */
function onlyLogged({ case: given, trial: { run } }: Outcome, rule: Rule | undefined, { message }: Clues): Step[] {
  const start = message.split(/[\n\d]/)[0] ?? '';
  const isLogged = run.exit === 0 && start.length > 5 && run.report?.logged.some((summary) => summary.includes(start));
  const line = `${run.output?.stderr}\n${run.output?.stdout}`.split('\n').find((each) => each.includes(start));
  if (!isLogged || !line || given.expect) return [];
  const absent = [
    line
      .slice(0, line.indexOf(start) + start.length)
      .replace(/^.*\d\d:\d\d:\d\d\S*/, '')
      .trim(),
  ];
  return [{ case: withEntries(given, { expect: { absent } }), rule }];
}

/** The error came too early for the log, or at another line. */
function moved(outcome: Outcome, rule: Rule, root: Outcome, clues: Clues): Step[] {
  const { distance, explained } = outcome;
  const isTheError = distance.type + distance.message === 0;
  const isEarly = explained.missing.length > 0 || distance.reach >= 0.5 || distance.frames > 0;
  if (!isTheError || !isEarly || !isGuess(rule) || isOfConnection(rule)) return [];
  const { request, after = 0, ...answer } = rule;
  const healthy = { ...root, case: without(outcome.case, [rule]) };
  const met = requestsOf(root)[requestsOf(outcome).findIndex((each) => ruleFor(outcome, each) === rule)];
  const positions = rule.set || rule.unset ? [] : positionsIn(root, clues);
  const later = positions.slice(positions.findIndex(({ request: each }) => each.route === met?.route) + 1);
  const position = later.find(({ request: each }) => each.route !== met?.route);
  return [
    ...(position ? [place(healthy, position, { rule: answer, weight: 0, isPermanent: true })] : []),
    ...(distance.frames === 0 ? [altering(outcome, rule, { after: after + 1 })] : []),
  ];
}

/** The client has read our body, and chooses its error's class by a status that no input gives. */
function otherStatuses(outcome: Outcome, rule: Rule, clues: Clues): Step[] {
  const { message = '', frames = [] } = outcome.trial.run.failure ?? {};
  const isRead = /sample-(message|error)/.test(message) || (frames.length > 1 && outcome.distance.frames === 0);
  if (!isRead || outcome.distance.type === 0 || rule.status !== 400 || clues.symptoms.status || !isGuess(rule))
    return [];
  return [404, 401, 403, 409, 422, 500].map((status) => altering(outcome, rule, { status }));
}

/** A client that reads an error may need a field in it that ours lacks. */
function withFieldAskedFor(outcome: Outcome, rule: Rule): Step[] {
  const { failure } = outcome.trial.run;
  const key = failure?.exception_type === 'KeyError' ? /^'(\w+)'$/.exec(failure.message)?.[1] : undefined;
  if (!key || outcome.distance.type === 0 || !isGuess(rule) || !isRecord(rule.json) || key in rule.json) return [];
  const field = { [key]: `sample-${key.toLowerCase().replaceAll('_', '-')}` };
  const inner = isRecord(rule.json.error) && { error: { ...rule.json.error, ...field } };
  return [altering(outcome, rule, { json: { ...rule.json, ...field, ...inner } as Rule['json'] })];
}

/** The customer's values in the place of those of our samples that the message shows. */
function echoing(outcome: Outcome, rule: Rule | undefined, clues: Clues): Step[] {
  if (outcome.distance.message === 0 || (outcome.distance.message > 0.999 && outcome.distance.type > 0)) return [];
  const ours = messageOf(outcome.trial.run, clues).trim();
  const values = [...echoedValues(ours, clues.message)];
  const substituted = values.reduce((changed, [sample, value]) => withValue(changed, sample, value), outcome.case);
  const own = rule && substituted.server?.[outcome.case.server?.indexOf(rule) ?? -1];
  const isChanged = JSON.stringify(substituted) !== JSON.stringify(withValue(outcome.case, '\0', ''));
  if (isChanged)
    return [{ case: substituted, rule: own, says: "its values are those that the customer's error shows" }];
  return [
    ...inHealthyAnswer(outcome, values),
    ...(rule && isGuess(rule) ? withReason(outcome, rule, ours, clues) : []),
  ];
}

/** An address of ours is also the host of the rules for it. */
function withValue(given: Case, sample: string, value: string): Case {
  const isAddress = URL.canParse(sample) && URL.canParse(value);
  const server = given.server?.map((rule): Rule => {
    if (!isAddress || !isGuess(rule) || addressOf(rule).origin !== new URL(sample).origin) return rule;
    const { origin, pathname } = new URL(value);
    const path =
      new URL(sample).pathname === '/' ? pathname.replace(/\/$/, '') + (addressOf(rule).path ?? '') : pathname;
    return {
      ...rule,
      request: isOfConnection(rule) ? `* ${origin}` : `${rule.request.split(' ')[0]} ${origin}${path}`,
    };
  });
  const substituted = substituting({ ...given, server }, sample, value);
  // A value in a path is masked, or else escaped.
  const escaped = substituted.server?.map((rule) => ({ ...rule, request: rule.request.replace(/(?<= .*) /g, '%20') }));
  return {
    ...substituted,
    server: substituted.server?.map((rule, at) =>
      rule.request === escaped?.[at]?.request ? rule : (escaped?.[at] as Rule),
    ),
  };
}

/** The value came in the last answer that has it, which need not be the one on which the code failed. */
function inHealthyAnswer(outcome: Outcome, values: [string, string][]): Step[] {
  for (const at of [...requestsOf(outcome).keys()].reverse().slice(0, MOST_ANSWERS_BACK)) {
    const position = positionAt(outcome, at);
    const fields = fieldsOf(jsonOf(position?.healthy));
    const set = values.flatMap(([sample, value]) =>
      fields.filter(([, held]) => held === sample).map(([path]) => [path, value]),
    );
    if (position && set.length > 0)
      return [place(outcome, position, { rule: { set: Object.fromEntries(set) }, weight: 0 })];
  }
  return [];
}

/** Servers have words of their own for a status, and clients quote them. */
function withReason(outcome: Outcome, rule: Rule, ours: string, { message }: Clues): Step[] {
  const phrase = rule.reason ?? STATUS_CODES[rule.status ?? 0];
  const [reason] = phrase ? echoedValues(ours, message, new RegExp(escapeRegex(phrase), 'g')).values() : [];
  return reason !== undefined && /^[ -~]{0,200}$/.test(reason) ? [altering(outcome, rule, { reason })] : [];
}

function altering(outcome: Outcome, rule: Rule, changes: Partial<Rule>): Step {
  const altered = { ...rule, ...changes };
  return { rule: altered, case: replacing(outcome.case, rule, altered) };
}
