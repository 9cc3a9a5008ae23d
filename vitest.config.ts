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
      },
}));
