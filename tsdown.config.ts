import { defineConfig } from 'tsdown';

export default defineConfig({
  entry: {
    index: 'src/index.ts',
    plugin: 'src/plugin.ts',
    proctor: 'src/cli/main.ts',
    'batch.eval': 'src/cli/batch.eval.ts',
  },
  fixedExtension: false,
  clean: false,
  dts: { entry: ['src/index.ts', 'src/plugin.ts'] },
  logLevel: 'warn',
  checks: { pluginTimings: false },
  // mathjs takes over a second to import whole, and its parser alone a few hundredths.
  // It stays a dependency, so that its licence and notices are installed beside our copy.
  deps: { alwaysBundle: [/^mathjs/], onlyBundle: false },
});
