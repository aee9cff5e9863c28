import type { FetchOptions } from '../authoring.ts';
import { VERSION } from './requirements.ts';
import { releasedAfter } from './upload-times.ts';
import type { Wheel } from './wheel.ts';

const VALID = new RegExp(`^${VERSION}$`);

/** What came out after a date. pip cannot be given one, so it is given these versions to avoid. */
export class Cutoff {
  #time: string;
  /** Undefined where the index gives no times. */
  #late = new Map<string, string[] | undefined>();

  constructor(time: string) {
    this.#time = time;
  }

  async learn(wheels: Wheel[], options: FetchOptions): Promise<void> {
    const names = wheels.map(({ name }) => name).filter((name) => !this.#late.has(name));
    const late = await releasedAfter(this.#time, names, options);
    for (const name of names) this.#late.set(name, late.get(name));
  }

  isLate({ name, version }: Wheel): boolean {
    return this.#late.get(name)?.includes(version) ?? false;
  }

  isInTime(wheel: Wheel): boolean {
    return this.#late.get(wheel.name) !== undefined && !this.isLate(wheel);
  }

  constraintFor(name: string): string {
    const late = (this.#late.get(name) ?? []).filter((version) => VALID.test(version));
    return name + late.map((version) => `!=${version}`).join(',');
  }
}
