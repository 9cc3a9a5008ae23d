import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['{src,reporters,test}/**/*.test.ts'], testTimeout: 60_000 },
});
