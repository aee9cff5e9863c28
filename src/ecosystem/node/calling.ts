import type { Calling } from '../calling.ts';
import { callables } from './callables.ts';
import { caller, server } from './callers.ts';
import { callingCode, clientModule } from './clients.ts';

export const calling: Calling = {
  preload: 'harness/redirect.cjs',
  probe: 'probe.cjs',
  callables,
  caller,
  server,
  clientModule,
  callingCode,
};
