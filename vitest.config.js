import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    globalSetup: 'test/support/global-setup.js',
    reporters: ['default', './test/support/skip-reporter.js'],
    // Most tests start real processes and containers. The limit only catches a hang.
    testTimeout: 600_000,
    hookTimeout: 600_000,
    // One more than a small machine's cores, because much of a test is waiting.
    maxWorkers: 3,
    maxConcurrency: 2,
  },
});
