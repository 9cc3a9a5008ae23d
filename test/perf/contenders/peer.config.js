import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['peer.js'], maxConcurrency: 32, pool: 'threads', reporters: ['vitest-evals/reporter'] },
});
