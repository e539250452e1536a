import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    globalSetup: 'test/server.ts',
    // The test files share one server, and each test begins by emptying its store.
    fileParallelism: false,
    // Nothing takes this long unless it is failing, or the machine is very busy.
    testTimeout: 60_000,
    hookTimeout: 60_000
  }
});
