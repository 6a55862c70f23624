import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js', 'core/*/test/**/*.test.js', 'plugins/*/test/**/*.test.js'],
    // These only catch hangs. Speed is the benchmark's business.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    maxWorkers: 2,
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
  },
});
