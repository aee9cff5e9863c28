import type { ExecutionOptions } from '../core/options.ts';

export interface VerifyOptions extends ExecutionOptions {
  /** A file with another patch to try. The bundle is left as it is. */
  patch?: string;
  /** A file with a golden signature, which every failure before the patch must match too. */
  against?: string;
  /** Require the scenario to execute lines that the patch adds. */
  coverage?: boolean;
  /** Do not accept a classic `server_contract` bundle, which proves no fix. */
  requireFix?: boolean;
  /** False leaves `fix/verification.json` as it is. */
  write?: boolean;
}
