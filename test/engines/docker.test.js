import { afterAll, beforeAll, describe, vi } from 'vitest';
import { canStartEngine, startOwnEngine } from '../support/own-engine.js';
import { needing } from '../support/runners.js';
import { imageTests } from './images.js';
import { steadinessTest } from './support.js';

needing('docker', 'the engine', steadinessTest);

describe.skipIf(!canStartEngine)('[own engine] images', () => {
  let engine;
  beforeAll(async () => {
    engine = await startOwnEngine({ empty: true, megabytes: 1000 });
    vi.stubEnv('DOCKER_HOST', engine.endpoint.url);
  });
  afterAll(() => {
    vi.unstubAllEnvs();
    return engine.close();
  });
  imageTests(() => engine.beside);
});
