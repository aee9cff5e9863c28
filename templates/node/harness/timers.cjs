// Part of the recorder. Finds what a silent program may rightly be waiting for: its timers, files and child processes.
const { createHook } = require('node:async_hooks');
const { performance } = require('node:perf_hooks');

// A backoff grows by more than this from one sleep to the next; a heartbeat's jitter does not.
const GROWTH = 1.4;
const now = performance.now.bind(performance);

/** Starts watching. The function returned gives `{ timers, working }`, as the watchdog reads them. */
exports.start = () => {
  const armed = new Map();
  // By the stack that armed it, the timer that fired last.
  const fired = new Map();
  const children = new Set();
  let readsFiles = false;

  createHook({
    init(id, type, _trigger, resource) {
      if (type === 'Timeout') armed.set(id, { timer: resource, site: String(new Error().stack), since: now() });
      else if (type === 'PROCESSWRAP') children.add(resource);
      else if (type === 'FSREQPROMISE') readsFiles = true;
    },
    before(id) {
      const firing = armed.get(id);
      if (!firing) return;
      firing.since = now();
      fired.set(firing.site, { at: firing.since, delay: firing.timer._idleTimeout });
    },
  }).enable();

  return () => {
    const soonest = new Map();
    for (const [id, { timer, site, since }] of armed) {
      if (timer._destroyed) armed.delete(id);
      // An interval that does not keep the program alive is housekeeping.
      if (timer._destroyed || (timer._repeat && !timer.hasRef())) continue;
      const last = fired.get(site);
      const repeats = last && timer._idleTimeout <= last.delay * GROWTH ? last : undefined;
      soonest.set(repeats, Math.min(soonest.get(repeats) ?? Infinity, since + timer._idleTimeout - now()));
    }
    for (const child of children) if (!child.hasRef()) children.delete(child);
    const working = readsFiles || children.size > 0;
    readsFiles = false;
    return { timers: [...soonest].map(([last, dueIn]) => ({ dueIn, firedAgo: last && now() - last.at })), working };
  };
};
