import type { Trace } from '../signature/trace.ts';
import type { Program } from './program.ts';

/** The code that faultcase writes around a customer's, in one language. */
export interface Calling {
  /** The harness file that the search adds its probe to, and that probe's name in the templates. */
  preload: string;
  probe: string;
  /** What a file defines at its top level and can be called, in order. */
  callables(text: string, program: Program): Callable[];
  /** A program that makes the call and prints its result. */
  caller(call: Call): Written;
  /** A server for a file that has routes or a handler and never listens. `route` is a guess at its path. */
  server(file: SentFile, given: { handler?: string; route: string; prose: string }): Written | undefined;
  /** A module that was not sent, where all that `importer` takes from it is the client of one of these packages. */
  clientModule(importer: SentFile, specifier: string, packages: string[]): Written | undefined;
  /** Code that makes the call which a trace shows. Undefined where it shows none that we know. */
  callingCode(trace: Traced): { text: string; extension: string; client: string } | undefined;
}

export interface SentFile {
  /** From `app/`. */
  path: string;
  text: string;
  program: Program;
}

export interface Written {
  /** From `app/`. */
  path: string;
  text: string;
}

export interface Callable {
  name: string;
  /** The class of a method. */
  owner?: { name: string; parameters: Parameter[] };
  /** The name by which other files get it, or its class. Empty where it is all that a CommonJS file exports. */
  exportedAs?: string;
  parameters: Parameter[];
  /** Its own source. */
  text: string;
}

export interface Parameter {
  /** As written: a name, or a pattern such as `{ id, name }`. */
  name: string;
  type?: string;
  isOptional: boolean;
  byKeyword?: boolean;
}

/** As an argument, a function that does nothing. */
export const CALLBACK = Symbol('callback');

export interface Call {
  file: SentFile;
  callable: Callable;
  args: unknown[];
  ownerArgs: unknown[];
  failure: Trace;
}

/** What a log shows of a call whose code was not sent. */
export interface Traced {
  /** The customer's functions, outermost first. */
  functions: string[];
  failure: Trace;
  /** The packages of the frames, outermost first, and then any that the error's type or the versions name. */
  packages: string[];
  /** The error and the lines around it. */
  text: string;
  method: string;
  url: string;
  /** Where the error names one. */
  timeoutMs?: number;
}
