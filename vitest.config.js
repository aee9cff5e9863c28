import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    globalSetup: 'test/support/global-setup.js',
    reporters: ['default', './test/support/skip-reporter.js'],
    // Most tests start real processes and containers. The limit only catches a hang.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    maxWorkers: 2,
    maxConcurrency: 2,
  },
});
