import { existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { escapePath } from 'tinyglobby';
import type { Plugin, TestProjectInlineConfiguration, ViteUserConfig } from 'vitest/config';
import {
  type BaseSequencer,
  type Reporter,
  startVitest,
  type TestProject,
  type TestSpecification,
  type Vitest,
} from 'vitest/node';
import { isBlobReporter, watchBlobReporter, withoutEvals } from '../../reporters/host-reporters.ts';
import { getTerminalColumns } from '../../reporters/progress.ts';
import { createEvalReporter } from '../../reporters/vitest-reporter.ts';
import { processVariables } from '../options/environment.ts';
import type { OptionLayer } from '../options/resolve.ts';
import { findLatest } from '../results/store/layout.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { shippedPath } from '../util/paths.ts';
import { PROJECT, projectRoot, type Scope } from './find-evals.ts';
import { CONTEXT_KEY, type Context, EVAL_SUFFIX } from './worker-protocol.ts';

type Layers = Pick<Context, 'flags' | 'pluginOptions'>;

/** Cases wait their turn at the model's own queue, so Vitest's must never be the narrower of the two. */
const CASES_AT_ONCE = 1024;

function escapeRegExp(path: string): string {
  return path.replaceAll('\\', '/').replace(/[^\w/]/g, '\\$&');
}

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

export function configureEvalProject(
  vitest: Vitest,
  project: TestProject,
  scope: Scope,
  layers: Layers,
): void {
  const { shard, watch, ui, reporters, env = {} } = vitest.config;
  const root = projectRoot(vitest.config.root, vitest.vite.config.configFile);
  if ([layers.pluginOptions?.topology].flat().some((topology) => typeof topology === 'object')) {
    throw new SetupError(
      'Pass your own topology to describeEval: the plugin cannot hand its code to a worker.',
    );
  }
  // Set here because flags such as --bail and --pool override a project's own config. With one file at a time,
  // `concurrency` holds over the whole run, and a thread cannot go on paying after its process is killed.
  Object.assign(project.config, {
    bail: 0,
    pool: 'threads',
    isolate: true,
    maxWorkers: 1,
    maxConcurrency: CASES_AT_ONCE,
  });
  project.config.sequence = { ...project.config.sequence, groupOrder: 0 };
  if (shard) {
    shardByQuestion(vitest);
    // There may be more shards than questions.
    project.config.passWithNoTests = true;
    // Shards of one file would share task ids, and Vitest's own merged totals would count one of them twice.
    project.config.name = `${PROJECT} ${shard.index}/${shard.count}`;
  }

  const pattern = String(vitest.config.testNamePattern ?? '');
  const blobEntry = reporters.find(isBlobReporter);
  const blob = blobEntry && watchBlobReporter(blobEntry);
  const hasReporter = (name: RegExp): boolean =>
    reporters.some((entry) => Array.isArray(entry) && name.test(entry[0]));
  const context: Context = {
    ...layers,
    root,
    shard,
    pattern,
    files: [],
    variables: processVariables(Object.keys(env)),
    latest: findLatest(root),
    watching: watch,
    blob: Boolean(blob),
    showsConversations: watch || ui || Boolean(blob) || hasReporter(/html|@vitest\/ui/),
    reportsResults: Boolean(blob) || hasReporter(/^json$/),
    columns: getTerminalColumns(),
  };
  // A script gives its filters only later, and an unfiltered search must find no eval.
  const { findFiles } = scope;
  if (findFiles) {
    project.globTestFiles = async (filters = []) => ({
      testFiles: findFiles(filters, vitest.config),
      typecheckTestFiles: [],
    });
  }
  const contextProvider: Reporter = {
    onTestRunStart(specifications) {
      const queued = specifications
        .filter((item) => item.project === project)
        .map(({ moduleId }) => moduleId);
      context.files = findFiles ? queued : scope.files;
      // An edited file may declare other evals, which makes it another command.
      context.key = hashJson([
        context.files.map((file) => [relative(root, file), existsSync(file) && readFileSync(file, 'utf8')]),
        pattern,
        shard ?? null,
      ]).slice(0, 16);
      project.provide(CONTEXT_KEY as never, context as never);
    },
  };
  // Vitest lists tests without starting a run.
  project.provide(CONTEXT_KEY as never, context as never);
  const hasEvals = (): boolean => !findFiles || context.files.length > 0;
  vitest.config.reporters = [
    contextProvider,
    createEvalReporter(vitest, context, { hasEvals, blobWritten: blob?.written }),
    ...reporters.map((entry) =>
      blob && entry === blobEntry ? blob.reporter : withoutEvals(entry, vitest, hasEvals),
    ),
  ];
}

/** The project that runs eval files. It shares the host's aliases, and none of its set-up files or mocks. */
export function defineEvalProjects(
  scope: Scope,
  layers: Layers,
  host: ViteUserConfig = {},
): TestProjectInlineConfiguration[] {
  const plugin: Plugin = {
    name: 'vitest-proctor:evals',
    configureVitest: ({ vitest, project }) => configureEvalProject(vitest, project, scope, layers),
  };
  const evals: TestProjectInlineConfiguration = {
    extends: false as never,
    plugins: [plugin],
    resolve: { alias: host.resolve?.alias },
    test: {
      name: PROJECT,
      include: scope.files.map(escapePath),
      exclude: [],
      setupFiles: [shippedPath('dist', 'worker-setup.js')],
      alias: host.test?.alias,
      // Built code needs no transform, even when it is linked rather than installed.
      server: { deps: { external: [new RegExp(`^${escapeRegExp(shippedPath('dist', 'index.js'))}$`)] } },
    },
  };
  const merged = scope.shardProjects.map((name) => ({
    extends: false as never,
    test: { name, include: [] },
  }));
  return [evals, ...merged];
}

/** Runs the shipped eval file in Vitest's UI, whatever config the project has or lacks. Returns the exit code. */
export async function startEvalsInUi(root: string, flags: OptionLayer): Promise<number> {
  const scope = { files: [shippedPath('dist', 'batch.eval.js')], shardProjects: [] };
  const projects = defineEvalProjects(scope, { flags });
  await startVitest('test', [], { root, config: false, ui: true, watch: true }, { test: { projects } });
  return Number(process.exitCode ?? 0);
}
