import type { Call, Effect } from './call.ts';
import { type Rerun, rerunOf } from './shell/rerun.ts';
import { type Step, stepsOf, unwrapped } from './shell/steps.ts';
import { shownBy } from './shell/views.ts';

/** What a call did to files, before and after the moment at which it ran the project's code. */
export interface Events {
  before: Effect[];
  rerun?: Rerun;
  after: Effect[];
}

export function eventsOf(call: Call): Events {
  const { command, cwd, status, output, effects = [] } = call;
  if (command === undefined) return { before: status === 'unanswered' ? [] : effects, after: [] };
  if (status === 'denied' || status === 'tool_error' || status === 'unanswered') return { before: [], after: [] };
  const { steps } = stepsOf(command, cwd);
  const isAstray = status === 'failed' && /^[^\n]*\bcd:[^\n]*no such file[^\n]*\s*$/i.test(output.slice(0, 2000));
  const rerun = isAstray ? undefined : rerunOf(steps, unwrapped(command));
  const shown = status === 'ok' || status === 'unknown' ? shownBy(steps, output) : new Map<Step, Effect>();
  const all = steps.map((step, i) => [
    ...effectsOf(step, steps.slice(0, i), steps.slice(i + 1), call),
    ...[shown.get(step) ?? []].flat(),
  ]);
  const at = rerun?.at ?? steps.length;
  return { before: all.slice(0, at).flat(), rerun, after: all.slice(at).flat() };
}

/** A line has one exit code, so which of its steps ran has to be worked out. */
function effectsOf(step: Step, earlier: Step[], later: Step[], { status, output }: Call): Effect[] {
  const { effects, pipeline, invocations, role } = step;
  const { name = '', by = '' } = invocations.at(-1) ?? {};
  if (effects.length === 0) return [];
  const complains = (program: string): boolean =>
    output.startsWith(`${program}: `) ||
    output.includes(`\n${program}: `) ||
    (program === 'cd' && /\bcd:.*no such file/i.test(output));
  const start = earlier.findLastIndex((each) => each.pipeline.after !== '&&');
  const chain = pipeline.after === '&&' ? earlier.slice(Math.max(0, start)) : [];
  const isLast = later.every(
    (each) => each.pipeline.after === '&&' && each.role !== 'program' && each.role !== 'other',
  );
  const isRefused =
    /^apply_?patch$/.test(name) &&
    status !== 'unrecorded' &&
    /verification failed|Failed to (?:find|read)|Invalid patch/.test(output);
  const hasStopped = chain.some((each) => each.role !== 'program' && complains(each.invocations[0]?.name ?? ''));
  if (isRefused || (status === 'failed' && hasStopped)) return [];
  const hasFailed =
    role === 'edit' &&
    (complains(name) || (status === 'failed' && isLast && earlier.every((each) => each.role === 'silent')));
  // These change nothing when they fail on their one file.
  if (
    hasFailed &&
    effects.length === 1 &&
    /^(?:sed|patch|git|rm|cp|npm|cat|echo|printf)$/.test(name) &&
    (name !== 'cat' || effects[0]?.is !== 'copy')
  )
    return [];
  const isSure = status === 'ok' && later.every((each) => each.pipeline.after === '&&');
  const dependsOnOther =
    !isSure &&
    status !== 'unrecorded' &&
    chain.some((each) => each.role === 'program' || (each.role === 'other' && each.prints === undefined));
  const hasCrashed = name.startsWith('python') && /^Traceback.*\n {2}File "<(?:stdin|string)>"/m.test(output);
  const isDoubtful =
    hasFailed ||
    hasCrashed ||
    dependsOnOther ||
    pipeline.isNested ||
    pipeline.after === '||' ||
    (status === 'interrupted' && !later.some((each) => each.role === 'program'));
  if (!isDoubtful) return effects;
  return effects.map((effect) =>
    effect.is === 'opaque' && effect.how !== 'rewrites'
      ? effect
      : { path: effect.path, isPattern: effect.isPattern, is: 'opaque', by, how: 'may' },
  );
}
