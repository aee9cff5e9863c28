// Part of the recorder. While the event loop turns, tells the watchdog what the program is waiting for.
const Module = require('node:module');
const { performance } = require('node:perf_hooks');
const requests = require('./requests.cjs');

const PULSE_MS = 100;

/** Returns a function that sends one more. Timers cost something to watch, so they are watched only on request. */
exports.start = (send, watchesTimers) => {
  requests.start();
  setInterval(beat, PULSE_MS).unref();
  const look = watchesTimers ? require('./timers.cjs').start() : () => ({ timers: [] });
  let sentAt;

  function beat(isLoading = false) {
    const { timers, working } = look();
    const { user, system } = process.cpuUsage();
    timers.push(...requests.timeouts().map((dueIn) => ({ dueIn })));
    send({
      pulse: { timers, working: working || isLoading, cpu: (user + system) / 1000, request: requests.awaited() },
    });
    sentAt = performance.now();
  }

  // Loading a large package blocks the loop for seconds. This is called for each module, and is on no error's stack.
  const { _nodeModulePaths } = Module;
  Module._nodeModulePaths = function observed(folder) {
    if (performance.now() - sentAt > PULSE_MS) beat(true);
    return _nodeModulePaths.call(this, folder);
  };
  beat(true);
  return beat;
};
