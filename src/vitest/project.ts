import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import type { Plugin, TestProjectInlineConfiguration } from 'vitest/config';
import {
  type BaseSequencer,
  type Reporter,
  startVitest,
  type TestProject,
  type TestSpecification,
  type Vitest,
  type VitestPluginContext,
} from 'vitest/node';
import { getTerminalColumns } from '../../reporters/progress.ts';
import { processVariables } from '../options/environment.ts';
import type { OptionLayer } from '../options/resolve.ts';
import { findLatest } from '../results/store/layout.ts';
import { hashJson } from '../util/hash.ts';
import { shippedPath } from '../util/paths.ts';
import { defineEvalProject } from './define-project.ts';
import { PROJECT, projectRoot, type Scope } from './find-evals.ts';
import { isBlobReporter, watchBlobReporter, withoutEvals } from './host-reporters.ts';
import { findPackage, type Host, readImportSettings } from './import-settings.ts';
import { addPackageProjects } from './package-projects.ts';
import { createEvalReporter } from './reporter.ts';
import { CONTEXT_KEY, type Context, EVAL_SUFFIX } from './worker-protocol.ts';

type Layers = Pick<Context, 'flags' | 'pluginOptions'>;

/** Cases wait their turn at the model's own queue, so Vitest's must never be the narrower of the two. */
const CASES_AT_ONCE = 1024;

/** Vitest shards by file. Every shard keeps the eval files, and `describeEval` takes its share of the questions. */
function shardByQuestion({ config }: Vitest): void {
  config.passWithNoTests = true;
  const Sequencer = config.sequence.sequencer as typeof BaseSequencer;
  config.sequence.sequencer = class extends Sequencer {
    override async shard(files: TestSpecification[]): Promise<TestSpecification[]> {
      const isEval = ({ moduleId }: TestSpecification): boolean => EVAL_SUFFIX.test(moduleId);
      return [...(await super.shard(files.filter((file) => !isEval(file)))), ...files.filter(isEval)];
    }
  };
}

/** Set this late because flags such as --bail and --pool override a project's own config. */
function fixRunSettings({ config }: TestProject, shard: Context['shard']): void {
  // With one file at a time, across all the projects, `concurrency` holds over the whole run. A thread cannot go on
  // paying after its process is killed.
  Object.assign(config, {
    bail: 0,
    pool: 'threads',
    isolate: true,
    maxWorkers: 1,
    maxConcurrency: CASES_AT_ONCE,
  });
  config.sequence = { ...config.sequence, groupOrder: 0 };
  if (!shard) return;
  // There may be more shards than questions.
  config.passWithNoTests = true;
  // Shards of one file would share task ids, and Vitest's own merged totals would count one of them twice.
  config.name = `${config.name} ${shard.index}/${shard.count}`;
}

/** Takes over the search for files, since a script gives its filters only then. Without any, it finds no eval. */
function findFilesLater(
  vitest: Vitest,
  projects: TestProject[],
  findFiles: NonNullable<Scope['findFiles']>,
  findProject: (file: string) => TestProject,
): void {
  // Vitest hands the same list to every project, and one search serves them all.
  const searches = new WeakMap<string[], string[]>();
  for (const project of projects) {
    project.globTestFiles = async (filters = []) => {
      const files = searches.get(filters) ?? findFiles(filters, vitest.config);
      searches.set(filters, files);
      return { testFiles: files.filter((file) => findProject(file) === project), typecheckTestFiles: [] };
    };
  }
}

/** Takes the `evals` project, adds those of the packages, and gives them all one reporter. */
export async function configureEvalProjects(
  plugin: VitestPluginContext,
  scope: Scope,
  layers: Layers,
  host: Host,
): Promise<void> {
  const { vitest, project: main } = plugin;
  const packages = await addPackageProjects(plugin, scope.files, host);
  const projects = [main, ...packages.values()];
  const { shard, watch, ui, reporters, env = {} } = vitest.config;
  const root = projectRoot(vitest.config.root, vitest.vite.config.configFile);
  for (const project of projects) fixRunSettings(project, shard);
  if (shard) shardByQuestion(vitest);

  const pattern = String(vitest.config.testNamePattern ?? '');
  const blobEntry = reporters.find(isBlobReporter);
  const blob = blobEntry && watchBlobReporter(blobEntry);
  const hasReporter = (name: RegExp): boolean =>
    reporters.some((entry) => Array.isArray(entry) && name.test(entry[0]));
  const hasHtml = hasReporter(/html|@vitest\/ui/);
  const reportsResults = Boolean(blob) || hasReporter(/^json$/);
  // What is changed for the UI would reach every other report too, and programs read those.
  const adaptsToUi = (ui && watch) || ((ui || hasHtml) && !reportsResults && !hasReporter(/^(junit|tap)/));
  const context: Context = {
    ...layers,
    root,
    shard,
    pattern,
    files: [],
    variables: processVariables(Object.keys(env)),
    latest: findLatest(root),
    watching: watch,
    lastFailed: Boolean(Object(Reflect.get(vitest.config, 'cliOptions')).lastFailed),
    blob: Boolean(blob),
    showsConversations: watch || ui || Boolean(blob) || hasHtml,
    showsVerdicts: adaptsToUi && !blob,
    reportsResults,
    columns: getTerminalColumns(),
  };
  const { findFiles } = scope;
  if (findFiles)
    findFilesLater(vitest, projects, findFiles, (file) => packages.get(findPackage(file, host)) ?? main);
  function provideContext(): void {
    for (const project of projects) project.provide(CONTEXT_KEY as never, context as never);
  }
  const contextProvider: Reporter = {
    onTestRunStart(specifications) {
      const queued = specifications
        .filter((item) => projects.includes(item.project))
        .map(({ moduleId }) => moduleId);
      context.files = findFiles ? queued : scope.files;
      // An edited file may declare other evals, which makes it another command.
      context.key = hashJson([
        context.files.map((file) => [relative(root, file), existsSync(file) && readFileSync(file, 'utf8')]),
        pattern,
        shard ?? null,
      ]).slice(0, 16);
      context.execution = randomUUID();
      provideContext();
    },
  };
  // Vitest lists tests without starting a run.
  provideContext();
  const hasEvals = (): boolean => !findFiles || context.files.length > 0;
  // Loaded only for the UI, since it would slow the start of every other command.
  const forUi = adaptsToUi && (await import('./ui-verdicts.ts'));
  vitest.config.reporters = [
    contextProvider,
    createEvalReporter(vitest, context, { hasEvals, blobWritten: blob?.written }),
    ...(forUi ? [forUi.createUiReporter(vitest, context)] : []),
    ...reporters.map((entry) =>
      blob && entry === blobEntry ? blob.reporter : withoutEvals(entry, vitest, hasEvals),
    ),
  ];
}

/** The `evals` project, which runs the files that belong to the root's config, and those that a merge needs. */
export async function defineEvalProjects(
  scope: Scope,
  layers: Layers,
  host: Host,
): Promise<TestProjectInlineConfiguration[]> {
  const plugin: Plugin = {
    name: 'vitest-proctor:evals',
    configureVitest: (context) => configureEvalProjects(context, scope, layers, host),
  };
  const files = scope.files.filter((file) => findPackage(file, host) === host.root);
  const settings = await readImportSettings(
    host.root,
    // With no eval to run, the root's plugins are not started a second time.
    files.length > 0 ? host : { ...host, config: { ...host.config, plugins: [] } },
  );
  const evals = defineEvalProject(PROJECT, files, { ...settings, plugins: [settings.plugins, plugin] });
  const merged = scope.shardProjects.map((name) => ({
    extends: false as never,
    test: { name, include: [] },
  }));
  return [evals, ...merged];
}

/** Runs the shipped eval file in Vitest's UI, whatever config the project has or lacks. Returns the exit code. */
export async function startEvalsInUi(root: string, flags: OptionLayer): Promise<number> {
  const scope = { files: [shippedPath('dist', 'batch.eval.js')], shardProjects: [] };
  // The shipped file may lie under a config of this package's own, which is not the user's.
  const host: Host = { root: shippedPath('dist'), config: {}, env: { command: 'serve', mode: 'test' } };
  const projects = await defineEvalProjects(scope, { flags }, host);
  await startVitest('test', [], { root, config: false, ui: true, watch: true }, { test: { projects } });
  return Number(process.exitCode ?? 0);
}
