// Part of the recorder. In a variation, a pause between requests ends at once, and the program's clocks jump over it.
const { createHook } = require('node:async_hooks');
const { Server } = require('node:net');
const { performance } = require('node:perf_hooks');
const { advance } = require('./clock.cjs');
const requests = require('./requests.cjs');

const LOOK_MS = 5;
const IDLE_LOOKS = 3;

exports.start = (send, getsDeliveries) => {
  const realNow = performance.now.bind(performance);
  const due = new Map();
  const deadlines = new WeakSet();
  let [skipped, idleLooks, latest] = [0, 0];
  // Its first request comes in its own time, and a server may stop once it has been idle for a while.
  let awaitsDelivery = false;
  const { emit } = Server.prototype;
  if (getsDeliveries)
    Server.prototype.emit = function observed(event, ...args) {
      if (event === 'listening' || event === 'connection') awaitsDelivery = event === 'listening';
      return emit.call(this, event, ...args);
    };
  performance.now = () => realNow() + skipped;
  setInterval(look, LOOK_MS).unref();
  createHook({
    init(_id, type, _trigger, timer) {
      if (type !== 'Timeout' || timer._repeat) return;
      due.set(timer, performance.now() + timer._idleTimeout);
      latest = timer;
    },
  }).enable();
  // Its timer does not keep the program alive, and must not be jumped over all the same.
  const { timeout } = globalThis.AbortSignal ?? {};
  if (timeout) {
    AbortSignal.timeout = (milliseconds) => {
      const signal = timeout.call(AbortSignal, milliseconds);
      deadlines.add(latest);
      return signal;
    };
  }

  function look() {
    for (const timer of due.keys()) if (timer._destroyed) due.delete(timer);
    // A timer that runs beside a request, or beside start-up, is a timeout and not a pause.
    const isBusy =
      awaitsDelivery || !requests.haveBegun() || requests.awaited() || process._getActiveRequests().length > 0;
    idleLooks = isBusy ? 0 : idleLooks + 1;
    const pending = [...due].filter(([timer]) => timer.hasRef() || deadlines.has(timer));
    if (idleLooks < IDLE_LOOKS || !pending.some(([timer]) => timer.hasRef())) return;
    const [[timer, time]] = pending.sort(([, a], [, b]) => a - b);
    const pause = Math.max(0, time - performance.now());
    skipped += pause;
    send({ skipped: [advance(pause), pause] });
    due.delete(timer);
    idleLooks = 0;
    timer._idleTimeout = 1;
    timer.refresh();
  }
};
