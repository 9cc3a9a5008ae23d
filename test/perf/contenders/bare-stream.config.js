import { defineConfig } from 'vitest/config';

// The floor: no reporter at all.
export default defineConfig({
  test: { include: ['bare-stream.js'], maxConcurrency: 32, pool: 'threads', reporters: [{}] },
});
