import type { Scenario } from '../../../bundle/scenario.ts';
import { usageError } from '../../../core/errors.ts';
import { stem } from '../../../core/text.ts';
import type { Callable, Written } from '../../../ecosystem/calling.ts';
import { ANONYMOUS, type Frame } from '../../../signature/failure.ts';
import { HANG } from '../../../signature/trace.ts';
import { codeOf } from '../../ticket/draft/app.ts';
import { argumentsOf } from '../../ticket/draft/arguments.ts';
import type { Draft } from '../../ticket/draft/draft.ts';
import { type AppFile, asSent } from '../../ticket/draft/supplied.ts';
import { progressIn } from '../../ticket/gate/hang.ts';
import type { Hints } from '../../ticket/hints.ts';
import { quotedArguments, sampleArguments } from './arguments.ts';
import { isServer, type Sender, sendersFor } from './sender.ts';

const MOST_CALLERS = 3;
const STALL_SECONDS = 2;

/** One way to set the customer's code going. */
export interface Setup {
  scenario: Scenario;
  /** A caller of ours, which no patch may change. */
  caller?: Written;
  /** The mock as the program's client. */
  sender?: Sender;
  assumption?: string;
}

/** As it was sent; then as a server that gets a request; then through a caller for each likely function. */
export function setupsFor(draft: Draft, { entry, args }: Hints): Setup[] {
  const { app, evidence } = draft;
  const code = codeOf(app);
  const scenario = plainScenario(draft);
  const callers = targetsIn(draft, entry).map(({ file, callable }): Setup => {
    const told =
      args ?? quotedArguments(callable.name, evidence.output.map(({ text }) => text.slice(0, 64_000)).join('\n'));
    const values = told ?? sampleArguments(callable.parameters, callable.text);
    const ownerArgs = sampleArguments(callable.owner?.parameters ?? [], file.source.text);
    const caller = evidence.authoring.calling.caller({
      file: asSent(file),
      callable,
      args: values,
      ownerArgs,
      failure: evidence.failure,
    });
    const origin = args
      ? 'the arguments of --args'
      : told
        ? 'the arguments that the ticket quotes'
        : 'sample arguments';
    const assumption = `No input calls ${callable.name}, so app/${caller.path} is ours${values.length > 0 ? `, with ${origin}` : ''}.`;
    return { scenario: { ...scenario, entry: `app/${caller.path}`, args: [] }, caller, assumption };
  });
  if (entry !== undefined || args !== undefined) {
    if (callers.length === 0) throw usageError('--args needs a function to call, and the code defines none.');
    return callers.slice(0, 1);
  }
  if (!isServer(code)) return [{ scenario }, ...callers];
  const served = sendersFor(draft).map(
    (sender): Setup => ({ scenario: { ...scenario, clock: sender.clock }, sender, assumption: sender.assumption }),
  );
  // A server that nobody calls would run until it is stopped.
  const alone = app.entry.source.supplied ? [] : [{ scenario: { ...scenario, stallSeconds: STALL_SECONDS } }];
  return [...served.filter(() => !callsItself(code)), ...alone];
}

/** The code as it was sent. */
export function plainScenario({ app, evidence, signature, env }: Draft): Scenario {
  return {
    entry: `app/${app.entry.path}`,
    args: argumentsOf(app.entry.path, evidence.commands),
    env,
    plainErrors: evidence.failure.frames.length === 0 && signature.exception_type !== HANG,
    mustRun: codeThatFailed(signature.top_frames),
    mustRequest: false,
    tolerate: [],
    ...(/Math\.random\(|\brandom\.\w+\(/.test(codeOf(app)) && { seed: 1 }),
    ...(signature.exception_type === HANG && {
      stallSeconds: STALL_SECONDS,
      heartbeats: progressIn(evidence)?.heartbeats.map(({ text }) => text),
    }),
  };
}

function callsItself(code: string): boolean {
  return /\.close\(|\.shutdown\(/.test(code) && /localhost|127\.0\.0\.1|\.address\(\)/.test(code);
}

/** The outermost function of the trace comes first, since it reaches the others. */
function targetsIn({ app, evidence }: Draft, entry: string | undefined): { file: AppFile; callable: Callable }[] {
  const all = app.files
    .filter(({ source }) => !source.supplied)
    .flatMap((file) =>
      evidence.authoring.calling.callables(file.source.text, file.program).map((callable) => ({ file, callable })),
    );
  const fullName = ({ name, owner }: Callable): string => (owner ? `${owner.name}.${name}` : name);
  if (entry !== undefined) {
    const [, path, name] = /^(?:(.*):)?([^:]*)$/.exec(entry) as string[];
    const isIn = ({ path: own, source }: AppFile): boolean =>
      !path || [own, source.file].some((each) => `/${stem(each)}`.endsWith(`/${stem(path)}`));
    const chosen = all.filter(
      ({ file, callable }) => isIn(file) && [callable.name, fullName(callable), callable.exportedAs].includes(name),
    );
    if (chosen.length > 0) return chosen;
    const known = all.map(({ file, callable }) => `${file.path}:${fullName(callable)}`).slice(0, 20);
    throw usageError(
      `--entry ${entry} names no function of the code.`,
      known.length > 0 ? `It has ${known.join(', ')}.` : 'It defines none.',
    );
  }
  const traced = app.frames.filter(([module]) => module.startsWith('app/')).map(([, name]) => name);
  const rank = ({ callable }: (typeof all)[0]): number => {
    const at = traced.indexOf(callable.name);
    const isCalled = all.some(
      (other) => other.callable !== callable && other.callable.text.includes(`${callable.name}(`),
    );
    return at >= 0 ? at : traced.length + (isCalled ? 2 : 0) + (callable.exportedAs === undefined ? 1 : 0);
  };
  return all.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_CALLERS);
}

/** The innermost function of the customer's that has a name, and the module of the package that they called. */
function codeThatFailed(frames: Frame[]): Frame[] {
  const isApp = ([module]: Frame): boolean => module.startsWith('app/');
  const innermost = frames.findLastIndex(isApp);
  const own =
    frames.findLast((frame) => isApp(frame) && !frame[1].startsWith('<')) ??
    (frames[innermost] && [frames[innermost][0], ANONYMOUS]);
  const called = frames[innermost + 1];
  return [...(own ? [own as Frame] : []), ...(called ? [[called[0], '*'] as Frame] : [])];
}
