// Watches over a running program, and ends it: when it has hung, will not stop asking, or has had its deliveries.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { deliver, NEVER_LISTENED } from './deliveries.mjs';
import { POLL_MS } from './watchdog.mjs';

const STACK_MS = 2000;

/** Resolves once the program has exited. Where it had to be stopped, `run.stopped` is the failure. */
export async function supervise(child, run, { mock, watchdog, deliveries }) {
  const exited = once(child, 'exit').then((ending) => {
    [run.code, run.signal] = ending;
  });
  const stop = (failure) => {
    run.stopped = run.stopped ?? failure;
    child.kill('SIGKILL');
  };
  mock.gaveUp.then((message) => stop({ type: 'faultcase.CheckFailed', message }));

  let delivered;
  while (run.code === undefined && !watchdog.hasHung()) {
    if (deliveries.length > 0 && run.listening && !delivered) {
      // The recorder exits at this word, and so still reports what ran.
      delivered = deliver(deliveries, run, watchdog).then(() => child.stdio[3].write('stop'));
    }
    await Promise.race([exited, sleep(POLL_MS)]);
  }
  if (run.code !== undefined) return;

  const hang = watchdog.hang(deliveries[run.answers.length] === run.delivering ? run.delivering : undefined);
  if (watchdog.isBlocked) {
    // Under --trace-sigint, Node prints the stack that this interrupts.
    run.stopped = run.stopped ?? hang;
    child.kill('SIGINT');
    await Promise.race([exited, sleep(STACK_MS)]);
  }
  const isIdle = deliveries.length > 0 && !run.listening && !hang.stack;
  stop(isIdle ? { type: 'faultcase.CheckFailed', message: NEVER_LISTENED } : hang);
  await exited;
}
