/** A stack frame as the customer's machine printed it. */
export interface TraceFrame {
  /** With forward slashes. Empty for a built-in function. */
  path: string;
  /** The bare name, with no class or `async`. */
  name: string;
  line: number;
}

/** Finds one language's failures in a log that is fed line by line, in bounded memory. */
export interface TraceReader {
  push(line: string): void;
  end(): Trace[];
}

/** Whose code a frame is in. A library's `module` starts with its package and has no extension. */
export type FrameOwner = { kind: 'runtime' } | { kind: 'app' } | { kind: 'library'; name: string; module: string };

/** A failure as a log printed it. */
export interface Trace {
  type: string;
  message: string;
  /** Outermost first. */
  frames: TraceFrame[];
  code?: string;
  status?: number;
  causes: { exception_type: string; message: string }[];
  /** The runtime printed it on its way down, as opposed to the program logging it. */
  crashed: boolean;
  /** The line of the log on which it starts, from 1. */
  line: number;
}
