import { defineConfig } from 'tsdown';

export default defineConfig({
  entry: {
    index: 'src/index.ts',
    plugin: 'src/plugin.ts',
    proctor: 'src/cli/main.ts',
    'batch.eval': 'src/cli/batch-eval.ts',
  },
  fixedExtension: false,
  // A rebuild must not take chunks from under a run in progress. Packing cleans.
  clean: false,
  dts: { entry: ['src/index.ts', 'src/plugin.ts'] },
  logLevel: 'warn',
  checks: { pluginTimings: false },
  // Each of these is hundreds of files, and loading them one by one was most of our start-up: for mathjs, over a
  // second. They stay dependencies, so that their types, licences and notices are installed beside our copy.
  deps: {
    alwaysBundle: [/^(mathjs|openai|zod|seedrandom|random-js|p-limit|picocolors)(\/|$)/],
    onlyBundle: false,
  },
});
