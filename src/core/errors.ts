export type ErrorKind = 'infrastructure' | 'usage' | 'internal';

const MOST_PROBLEMS = 50;

/** Nothing was decided. A bundle or patch that is at fault gets a verdict, never one of these. */
export class FaultcaseError extends Error {
  override name = 'FaultcaseError';
  readonly kind: ErrorKind;
  /** What to do next. */
  readonly hint: string | undefined;

  constructor(kind: ErrorKind, message: string, hint?: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
    this.hint = hint;
  }
}

/** A bundle or patch is at fault. Each problem names its file. */
export class ContentError extends Error {
  override name = 'ContentError';
  readonly problems: string[];

  constructor(...problems: string[]) {
    super(problems.join('\n'));
    this.problems = problems;
  }

  static throwIfAny(problems: string[]): void {
    if (problems.length > 0) throw new ContentError(...problems.slice(0, MOST_PROBLEMS));
  }
}

export function usageError(message: string, hint?: string): FaultcaseError {
  return new FaultcaseError('usage', message, hint);
}

export function infrastructureError(message: string, hint?: string, cause?: unknown): FaultcaseError {
  return new FaultcaseError('infrastructure', message, hint, { cause });
}

export function isInfrastructure(error: unknown): error is FaultcaseError {
  return error instanceof FaultcaseError && error.kind === 'infrastructure';
}

/** For `catch`, where what the machine cannot give is simply done without. */
export function unlessInfrastructure(error: unknown): undefined {
  if (!isInfrastructure(error)) throw error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** Sorts whatever was thrown: a failed system call is the machine's fault, anything else is ours. */
export function classify(error: unknown): FaultcaseError {
  if (error instanceof FaultcaseError) return error;
  // Only a raised --max-input lets such a file in.
  if (
    codeOf(error) === 'ERR_STRING_TOO_LONG' ||
    (error instanceof RangeError && error.message === 'Invalid string length')
  )
    return usageError(
      'An input that must be read whole is over 512 MB, the longest text that Node can hold.',
      'Cut it down.',
    );
  if (error instanceof Error && 'syscall' in error) {
    return infrastructureError(error.message, 'Check permissions and free space, then try again.', error);
  }
  return new FaultcaseError('internal', messageOf(error), 'This is a bug in faultcase. Please report it.', {
    cause: error,
  });
}
