import { isInfrastructure } from '../core/errors.ts';
import { connectEngine } from './docker/engine.ts';
import { findIsolation } from './local/sandbox.ts';

export interface RunnerHealth {
  name: 'docker' | 'sandbox' | 'host';
  works: boolean;
  detail: string;
  /** How to mend it. */
  hint?: string;
}

export function diagnoseRunners(signal?: AbortSignal): Promise<RunnerHealth[]> {
  const node = `Node ${process.versions.node.split('.')[0]}`;
  return Promise.all([
    check('docker', async () => {
      const engine = await connectEngine(signal);
      engine.close();
      return `${engine.description}, ${engine.platform}`;
    }),
    check('sandbox', async () => `with ${(await findIsolation(signal)).name}, for ${node} bundles`),
    check('host', async () => `no isolation, for ${node} bundles; used only when named`),
  ]);
}

async function check(name: RunnerHealth['name'], probe: () => Promise<string>): Promise<RunnerHealth> {
  try {
    return { name, works: true, detail: await probe() };
  } catch (error) {
    if (!isInfrastructure(error)) throw error;
    return { name, works: false, detail: error.message, hint: error.hint };
  }
}
