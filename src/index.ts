export type { Refusal } from './bundle/refusal.ts';
export type { Verdict } from './bundle/verdict.ts';
export { FaultcaseError } from './core/errors.ts';
export { type RunOptions, type RunResult, runPipeline } from './pipeline/run.ts';
export type { VerifyOptions } from './verify/options.ts';
export { verifyBundle } from './verify/verify.ts';
