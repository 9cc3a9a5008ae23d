import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { defineConfig, type Rolldown, type TsdownPlugin, type UserConfig } from 'tsdown';
import { parseSync, Visitor } from 'vite';

/** The licence files of a package and of the code that it vendors. seedrandom has its licence only in its README. */
function readLicences(folder: string): string[] {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8').trim();
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => /^(licen[cs]e|notice)/i.test(basename(file)) && !file.includes('node_modules'))
    .sort();
  return files.length > 0 ? files.map(read) : [...(read('README.md').match(/^LICENSE\b.+/ms) ?? [])];
}

/** Writes the licence and notices of every package that ends up in the bundle. */
function collectLicences(): TsdownPlugin {
  return {
    name: 'licences',
    generateBundle(_, bundle) {
      const modules = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
      const folders = modules.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
      const sections = [...new Set(folders)].sort().map((folder) => {
        const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
        const texts = readLicences(folder);
        if (texts.length === 0) this.error(`${name} is bundled, but has no licence.`);
        return `## ${name} ${version} (${license})\n\n${texts.join('\n\n')}\n`;
      });
      if (sections.length > 0)
        this.emitFile({ type: 'asset', fileName: 'THIRD_PARTY_LICENSES.md', source: sections.join('\n') });
    },
  };
}

/**
 * Starts each `{ ...first, more }` with the prototype that it has anyway. Node 20 otherwise clones `first`, and then
 * makes new hidden classes for every such object, which takes ten times as long.
 */
function avoidClones(): TsdownPlugin {
  return {
    name: 'avoid-clones',
    renderChunk(code, { fileName }) {
      if (!fileName.endsWith('.js')) return;
      const cuts = [0];
      new Visitor({
        ObjectExpression({ start, properties: [first, second] }) {
          if (first?.type === 'SpreadElement' && second) cuts.push(start + 1);
        },
      }).visit(parseSync(fileName, code).program);
      return cuts.map((cut, index) => code.slice(cut, cuts[index + 1])).join(' __proto__: Object.prototype,');
    },
  };
}

/** The modules that commands and workers load on their way to the first case, by the ends of their paths. */
const STAGES = ['cli/main.ts', 'src/plugin.ts', 'vitest/project.ts', 'vitest/end-command.ts', 'src/index.ts'];

/**
 * Names a module's chunk after the stages that import it. Node pays for each file, and the default is a chunk for
 * every combination of lazy imports. A module that no stage imports is left to that default.
 */
function nameChunk(id: string, graph: Rolldown.ChunkingContext): string | undefined {
  const importers = new Set([id]);
  for (const each of importers)
    for (const importer of graph.getModuleInfo(each)?.importers ?? []) importers.add(importer);
  const others = [...importers].slice(1).map((path) => path.replaceAll('\\', '/'));
  const stages = STAGES.filter((stage) => others.some((path) => path.endsWith(stage)));
  return stages.map((stage) => basename(stage, '.ts')).join('-') || undefined;
}

// `dependencies` are imported, so users' security updates reach them. `devDependencies` are bundled: what every eval
// loads as it starts, and the parser of mathjs. The report's page must hold all of its own code.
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
    plugins: [collectLicences(), avoidClones()],
    // Its index adds six other generators.
    alias: { seedrandom: 'seedrandom/seedrandom.js' },
    inputOptions: { preserveEntrySignatures: 'allow-extension' },
    outputOptions: {
      comments: { jsdoc: false },
      codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: nameChunk }] },
    },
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
