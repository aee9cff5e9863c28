// Decides whether a run passed: it ended cleanly, no failure was recorded, and the oracle holds.
import { unmetDeliveries } from './deliveries.mjs';
import { errorsInOutput, framesOfHang, toFailure } from './failure.mjs';
import { isAnswered } from './journal.mjs';
import { matches, modulesThatRan, unmetMustRun, unmetReference } from './oracles.mjs';

/** Resolves to `{ oracle, failure, unmet, ran, logged, stated }`. There is no failure when the run passed. */
export async function judge(expected, run, journal) {
  const { reference, expect, absent, throws, check, mustRun = [], tolerate = [], deliveries } = expected;
  const oracle = check ? 'asserted' : reference ? 'reference' : 'no_failure';
  const ran = modulesThatRan(mustRun, run);
  const stated = {
    unmet_expect: expect && unmetReference(expect, run, journal),
    still_printed: absent?.filter((text) => run.stdout.includes(text) || run.stderr.includes(text)),
  };
  const unmet = [
    ...(run.coverage ? [] : ['the program was cut short before it could finish']),
    ...(stated.still_printed ?? []).map((text) => wrongOutput(text, expect)),
    ...unmetDeliveries(deliveries, run),
    ...(reference ? unmetReference(reference, run, journal) : []),
    ...unmetMustRun(expected, ran, run, journal),
    ...(stated.unmet_expect ?? []),
    ...(check ? await unmetCheck(check, run, journal) : []),
  ];
  const logged = loggedErrors(run, expected.plainErrors);
  const unexpected = logged.filter((error) => !tolerate.includes(summarise(error)));
  const mayLog = oracle !== 'no_failure' || recovered(journal);
  let failure = failureOf(run, unexpected[unexpected.length - 1], unmet, mayLog, stated.still_printed?.length);
  if (throws !== undefined) {
    const headline = failure && `${failure.exception_type}: ${firstLine(failure.message)}`;
    const isStated = throws ? failure && matches(`{*}${throws}{*}`, headline) : !failure;
    const missing = isStated ? [] : [throws ? `it did not throw ${JSON.stringify(throws)}` : 'it did not end cleanly'];
    unmet.push(...missing);
    stated.unmet_expect = [...(stated.unmet_expect ?? []), ...missing];
    if (isStated || !failure) failure = unmet.length > 0 ? ours('faultcase.CheckFailed', unmet[0]) : undefined;
  }
  return { oracle, failure, unmet, ran, logged: [...new Set(logged.map(summarise))], stated };
}

function wrongOutput(text, { prints = [] } = {}) {
  const [wrong, right] = [text, prints[0]].map((line) => JSON.stringify(line));
  return prints.length === 1 ? `It prints ${wrong} for ${right}` : `it still prints ${wrong}`;
}

function ours(exception_type, message) {
  return { exception_type, message, frames: [] };
}

function failureOf(run, logged, unmet, mayLog, stillPrints) {
  if (run.thrown.length > 0) return toFailure(run.thrown[0], run);
  if (run.stopped) return { ...ours(run.stopped.type, run.stopped.message), frames: framesOfHang(run) };
  if (run.code !== 0 && /JavaScript heap out of memory/.test(run.stderr)) {
    return ours('faultcase.OutOfMemory', 'JavaScript heap out of memory');
  }
  // A right fix may log the error while it retries, so a logged error alone fails only where nothing shows success.
  if (logged && (run.code !== 0 || unmet.length > 0 || !mayLog)) return logged;
  // A program may log its error's message and then exit, and the message says more.
  if (run.code !== 0 && (run.signal || !stillPrints))
    return ours('faultcase.Exit', run.signal ? `killed by ${run.signal}` : `exited with code ${run.code}`);
  return unmet.length > 0 ? ours('faultcase.CheckFailed', unmet[0]) : undefined;
}

/** Errors that were caught and logged, the best described last. */
function loggedErrors(run, plainErrors) {
  const { stdout, stderr } = run.judged;
  const objects = run.logged.map((error) => toFailure(error, run));
  const firstLines = new Set(
    objects.flatMap((error) => [error, ...(error.causes ?? [])]).map(({ message }) => firstLine(message)),
  );
  const printed = errorsInOutput(`${stdout}\n${stderr}`).filter(({ message }) => !firstLines.has(firstLine(message)));
  const [withStack, without] = [true, false].map((wanted) => printed.filter(({ hasStack }) => hasStack === wanted));
  // Without a stack it may be anything, such as the server's data, unless the customer's error was logged so.
  return [...(plainErrors ? without : []), ...withStack].map((error) => toFailure(error, run)).concat(objects);
}

/** Whether there was a fault, and every request that met one was later sent again and answered. */
function recovered(journal) {
  const waiting = new Set();
  for (const request of journal) {
    const { host, pathname, search } = new URL(request.url);
    // Any answer from its host makes up for a connection that failed.
    const target = request.method === 'CONNECT' ? host : `${request.method} ${pathname}${search}`;
    if (isAnswered(request)) for (const each of [target, host]) waiting.delete(each);
    else if (request.fault) waiting.add(target);
  }
  return waiting.size === 0 && journal.some((request) => request.fault && !isAnswered(request));
}

async function unmetCheck(check, { stdout, stderr, files }, requests) {
  try {
    return (await check({ stdout, stderr, files, requests })) === false ? ['the check returned false'] : [];
  } catch (error) {
    return [String(error?.message ?? error)];
  }
}

function summarise({ exception_type, message }) {
  return `${exception_type}: ${firstLine(message).replace(/\d+/g, '0')}`;
}

function firstLine(message) {
  return message
    .trim()
    .split(/[\r\n]/)[0]
    .trim();
}
