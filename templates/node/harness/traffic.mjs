// When the mock last moved bytes, and whether it is about to. Times are those of `performance.now()`.
import { performance } from 'node:perf_hooks';

export class Traffic {
  constructor() {
    this.movedAt = 0;
    this.waits = new Set();
  }

  moved() {
    this.movedAt = performance.now();
  }

  async waiting(milliseconds, ended) {
    const wait = { due: performance.now() + milliseconds };
    this.waits.add(wait);
    const result = await ended;
    this.waits.delete(wait);
    return result;
  }

  resumesBefore(time) {
    return [...this.waits].some(({ due }) => due < time);
  }
}
