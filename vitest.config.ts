import { availableParallelism } from 'node:os';
import { configDefaults, defineConfig } from 'vitest/config';
import { proctor } from './src/plugin.ts';

/** These start many processes, or need a browser, a registry or a model, so each has a script of its own: `--mode <name>`. */
const SEPARATE = ['e2e', 'browser', 'package', 'live'];

export default defineConfig(({ mode }) => ({
  plugins: [proctor()],
  test: {
    ...(SEPARATE.includes(mode)
      ? { include: [`test/${mode}/*.test.ts`], testTimeout: 600_000, fileParallelism: mode === 'e2e' }
      : {
          include: ['{src,reporters,test}/**/*.test.ts'],
          exclude: [
            ...configDefaults.exclude,
            'dist/**',
            'examples/**',
            ...SEPARATE.map((name) => `test/${name}/**`),
          ],
          testTimeout: 120_000,
          // Starting a process and loading the source for each file would take a third of the time.
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
        }),
    // Many tests spend their time waiting on a server, so two cores still want several at once.
    maxWorkers: Math.max(3, availableParallelism() - 1),
  },
}));
