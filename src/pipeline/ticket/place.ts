/** Where an input says something. `file` is from `input/`. */
export interface Place {
  file: string;
  line: number;
}

export interface Stated extends Place {
  version: string;
}
