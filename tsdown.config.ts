import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig, type TsdownPlugin, type UserConfig } from 'tsdown';

/** Writes the licence and notices of every package that ends up in the bundle. */
function collectLicences(): TsdownPlugin {
  return {
    name: 'licences',
    generateBundle(_, bundle) {
      const modules = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
      const folders = modules.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
      const sections = [...new Set(folders)].sort().map((folder) => {
        const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
        const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
        if (files.length === 0) this.error(`${name} is bundled, but has no licence file.`);
        const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
        return `## ${name} ${version} (${license})\n\n${texts.join('\n\n')}\n`;
      });
      if (sections.length > 0)
        this.emitFile({ type: 'asset', fileName: 'THIRD_PARTY_LICENSES.md', source: sections.join('\n') });
    },
  };
}

// `dependencies` are imported, so users' security updates reach them. `devDependencies` are bundled, and only where
// we use a small part of a large package: the parser of mathjs. The report's page must hold all of its own code.
// eventsource-parser exports TypeScript under the condition `source`, which Node cannot load where a project sets that.
const shared: UserConfig = {
  fixedExtension: false,
  // A rebuild must not take chunks from under a run in progress. Packing cleans.
  clean: false,
  logLevel: 'warn',
  checks: { pluginTimings: false },
  deps: { onlyBundle: false },
  plugins: [collectLicences()],
};

export default defineConfig([
  {
    ...shared,
    entry: {
      index: 'src/index.ts',
      plugin: 'src/plugin.ts',
      proctor: 'src/cli/main.ts',
      'worker-setup': 'src/vitest/worker-setup.ts',
      'load-eval': 'src/vitest/load-eval.ts',
      'batch.eval': 'src/cli/batch-eval.ts',
    },
    dts: { entry: ['src/index.ts', 'src/plugin.ts'] },
  },
  {
    ...shared,
    entry: 'reporters/html/browser/main.ts',
    outDir: 'dist/report',
    platform: 'browser',
    minify: true,
    dts: false,
    // Reports are passed around, so each carries the notices of the code in it.
    outputOptions: { comments: { legal: true } },
    copy: ['reporters/html/body.html', 'reporters/html/style.css'],
  },
]);
