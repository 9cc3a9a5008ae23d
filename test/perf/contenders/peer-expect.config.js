import { defineConfig } from 'vitest/config';

// With no judge and no reporter, so that nothing is printed for a wrong answer.
export default defineConfig({
  test: { include: ['peer-expect.js'], maxConcurrency: 32, pool: 'threads', reporters: [{}] },
});
