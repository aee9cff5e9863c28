import { CHECK_FAILED } from './trace.ts';

const TYPE = /Assertion|ComparisonFailure$|ExpectationFailedException$|ExpectationNotMetError$/;
/** Rust's assertions are panics like any other. */
const PANIC = /^assertion .{0,40}failed/;

/** A failed assertion says little but its values, so those and the test that made it are what tell it from another. */
export function isAssertion(type: string, message: string): boolean {
  return type === CHECK_FAILED || TYPE.test(type) || PANIC.test(message);
}
