import type { Fact } from '../../../bundle/evidence.ts';
import { PATHS } from '../../../bundle/layout.ts';
import type { Place } from '../place.ts';

/** Numbers the facts that a bundle rests on, and keeps apart what it only assumes. */
export class Ledger {
  readonly facts: Fact[] = [];
  readonly inferred: string[] = [];
  #ids = new Map<Place, string>();

  observe(kind: string, summary: string, place: Place): void {
    const id = `E${this.facts.length + 1}`;
    this.facts.push({ id, kind, summary, file: PATHS.input + place.file, line: place.line });
    this.#ids.set(place, id);
  }

  conflict(summary: string, preferred: Place, other: Place): void {
    const [here, against] = [preferred, other].map(({ file, line }) => ({ file: PATHS.input + file, line }));
    this.facts.push({ id: `E${this.facts.length + 1}`, kind: 'conflict', summary, ...(here as Place), against });
  }

  infer(assumption: string): void {
    this.inferred.push(assumption);
  }

  /** One that can be added to by itself, with these entries. */
  copy({ facts, inferred }: Pick<Ledger, 'facts' | 'inferred'> = this): Ledger {
    const copy = new Ledger();
    copy.facts.push(...facts);
    copy.inferred.push(...inferred);
    copy.#ids = new Map(this.#ids);
    return copy;
  }

  idOf(place: Place): string {
    const id = this.#ids.get(place);
    if (!id) throw new Error(`no fact was recorded for ${place.file}:${place.line}`);
    return id;
  }
}
