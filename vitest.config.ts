import { availableParallelism } from 'node:os';
import { configDefaults, defineConfig } from 'vitest/config';
import { proctor } from './src/plugin.ts';

/** These need a browser, a registry or a model, so each has a script of its own: `--mode <name>`. */
const SEPARATE = ['browser', 'package', 'live'];

export default defineConfig(({ mode }) => ({
  plugins: [proctor()],
  test: SEPARATE.includes(mode)
    ? { include: [`test/${mode}/*.test.ts`], testTimeout: 600_000, fileParallelism: false }
    : {
        include: ['{src,reporters,test}/**/*.test.ts'],
        exclude: [...configDefaults.exclude, 'dist/**', ...SEPARATE.map((name) => `test/${name}/**`)],
        testTimeout: 120_000,
        // The end-to-end tests spend much of their time waiting, so two cores still want several at once.
        maxWorkers: Math.max(3, availableParallelism() - 1),
      },
}));
