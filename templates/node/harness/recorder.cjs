// Preloaded into the program. Reports what it throws, logs and executes on file descriptor 3, one
// JSON event a line. It only observes: the judging is done in the parent process.
const { readSync, writeSync } = require('node:fs');
const net = require('node:net');
const { isMainThread } = require('node:worker_threads');
const { isNativeError } = require('node:util').types;

const MESSAGE_KEPT = 64 * 1024;
const { stringify } = JSON;
const settings = process.env.FAULTCASE_RECORD;
// Starts every event. It arrives on the descriptor before the program starts, so the program cannot simply copy it.
const mark = Buffer.alloc(32);

// Workers and forks inherit this preload, but not the descriptor.
if (settings && isMainThread) {
  delete process.env.FAULTCASE_RECORD;
  readSync(3, mark);
  record(JSON.parse(settings));
}

function record({ appFolder, watchesTimers, getsDeliveries, skipsPauses, staysConnected }) {
  // The flag is ours, and a worker that was given it would refuse to start.
  process.execArgv = process.execArgv.filter((flag) => flag !== '--trace-sigint');
  Object.defineProperty(globalThis, 'faultcase', { value: require('./fragment.cjs') });
  if (getsDeliveries) reportListening();
  const beginIdle = !staysConnected && require('./idle.cjs').start(send);
  const sendPulse = require('./pulse.cjs').start(send, watchesTimers);
  if (skipsPauses) require('./skip.cjs').start(send, getsDeliveries);
  obey(staysConnected ? require('./protocols/pauses.cjs').start(send, sendPulse) : beginIdle(sendPulse));
  const takeCoverage = require('./coverage.cjs').start(appFolder);
  // Optimising the HTTP parser of `fetch` would take longer than most scenarios do.
  require('node:v8').setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  // The customer's ten frames must be among ours, whatever their caller was.
  Error.stackTraceLimit = 50;
  process.on('uncaughtExceptionMonitor', (error) => send({ thrown: describe(error) }));

  // False where it ran out of work with no exit code set, so that any code is Node's own.
  let choseCode = true;
  wrap(process, 'emit', (event, reason) => {
    // With a listener of the program's own, a rejection never reaches the monitor.
    if (event === 'unhandledRejection' && process.listenerCount(event) > 0) send({ thrown: describe(reason) });
    if (event === 'beforeExit') choseCode = process.exitCode !== undefined;
    if (event !== 'exit') return;
    send({ finished: takeCoverage(), choseCode });
    sendPulse();
  });
  wrap(process, 'exit', () => send({ exit: new Error().stack }));
  for (const method of ['log', 'info', 'warn', 'error', 'debug', 'dir']) {
    wrap(console, method, (...args) => {
      for (const error of args.flatMap(errorsIn)) send({ logged: describe(error) });
    });
  }
}

function reportListening() {
  wrap(net.Server.prototype, 'emit', function onEvent(event) {
    if (event === 'listening' && this.address().port) send({ listening: this.address() });
  });
}

/** Does what the harness writes. An order that came too late would break the descriptor that has the events. */
function obey(skip) {
  const { exit } = process;
  const orders = new net.Socket({ fd: 4, writable: false }).unref();
  orders.on('data', (order) => (order.includes('stop') ? exit.call(process) : skip(String(order))));
}

function wrap(owner, name, observe) {
  const original = owner[name];
  owner[name] = function observed(...args) {
    try {
      observe.apply(this, args);
    } catch {
      // A value that cannot be described must not change what the program does.
    }
    return original.apply(this, args);
  };
}

function isError(value) {
  return value instanceof Error || isNativeError(value);
}

/** The value itself, or the `err` of `console.error({ err })` or of a list of results. Getters are not run. */
function errorsIn(value) {
  if (isError(value)) return [value];
  if (Array.isArray(value)) return value.slice(0, 100).flat().filter(isError);
  if (value?.constructor !== Object) return [];
  return Object.values(Object.getOwnPropertyDescriptors(value))
    .map((property) => property.value)
    .filter(isError);
}

function describe(error, depth = 0) {
  if (!isError(error)) return { name: 'faultcase.Exit', message: `threw ${require('node:util').inspect(error)}` };
  // As Node prints an error: a getter is not run, since some log a deprecation.
  const own = (key) => Object.getOwnPropertyDescriptor(error, key)?.value;
  return {
    name: String(error.name),
    className: error.constructor?.name,
    message: String(error.message).slice(0, MESSAGE_KEPT),
    stack: String(error.stack).slice(0, 2 * MESSAGE_KEPT),
    code: typeof own('code') === 'string' ? own('code') : undefined,
    status: [own('status'), own('statusCode')].find(Number.isInteger),
    cause: isError(own('cause')) && depth < 10 ? describe(own('cause'), depth + 1) : undefined,
  };
}

function send(event) {
  let bytes = Buffer.from(`\n${mark}${stringify(event)}\n`);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(writeSync(3, bytes));
    } catch (error) {
      if (error.code !== 'EAGAIN') return;
    }
  }
}
