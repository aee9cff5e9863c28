import type { Fact } from '../../../bundle/evidence.ts';
import { PATHS } from '../../../bundle/layout.ts';
import type { Place } from '../place.ts';

/** Numbers the facts that a bundle rests on, and keeps apart what it only assumes. */
export class Ledger {
  readonly facts: Fact[] = [];
  readonly inferred: string[] = [];
  #ids = new Map<Place, string>();

  observe(kind: string, summary: string, place: Place & { id?: string }): void {
    const { id = this.#nextId } = place;
    this.facts.push({ id, kind, summary, file: PATHS.input + place.file, line: place.line });
    this.#ids.set(place, id);
  }

  conflict(summary: string, preferred: Place, other: Place): void {
    const [here, against] = [preferred, other].map(({ file, line }) => ({ file: PATHS.input + file, line }));
    this.facts.push({ id: this.#nextId, kind: 'conflict', summary, ...(here as Place), against });
  }

  /** A bundle leaves facts out, so its numbers have gaps. */
  get #nextId(): string {
    return `E${Number(this.facts.at(-1)?.id.slice(1) ?? 0) + 1}`;
  }

  infer(assumption: string): void {
    this.inferred.push(assumption);
  }

  /** One that can be added to by itself, with these entries. */
  copy({ facts, inferred }: Pick<Ledger, 'facts' | 'inferred'> = this): Ledger {
    const copy = new Ledger();
    for (const fact of facts) copy.facts.push(fact);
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
