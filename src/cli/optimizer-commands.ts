import { type Command, Option } from 'commander';
import { FRAMEWORKS, FULL_BUDGET, HOLM_SCOPES, MAX_BUDGET, PHASES } from '../optimize/grid.ts';
import { METHODS } from '../optimize/methods/index.ts';
import { GATES } from '../options/gates.ts';
import { OPTIONS, type OptionName } from '../options/schema.ts';
import { addOptionFlags, createDatasetFlag, readFlags } from './flags.ts';

/** The ordinary options that mean nothing to a job. */
// biome-ignore format: a list of names reads best on few lines
const UNUSED: OptionName[] = [
  'split', 'repeats', 'outDir', 'out', 'fresh', 'resume', 'redact', 'sampleSize', 'by',
  'baseRef', 'earlyStop', ...GATES,
];
const LOG_LEVELS = ['DEBUG', 'INFO', 'WARNING', 'ERROR', 'CRITICAL'];

const MORE_HELP = `
--model also takes qwen and llama. --topology takes one key, to which _r8 or _communications_<format> may be added.
--seed is the optimizer's. The reflection model is set by REFLECTION_MODEL_BASE_URL and REFLECTION_MODEL_ID.`;

function choice(flags: string, help: string, values: readonly string[]): Option {
  return new Option(flags, help).choices(values);
}

export function declareOptimizerCommands(program: Command): void {
  const optimize = program
    .command('optimize')
    .description('search for better prompts, deploy them if validation agrees, and test them')
    .argument('[eval file]', 'optimize its task, with its topology or agent, in place of a built-in task')
    .addOption(choice('--method <name>', 'The search', Object.keys(METHODS)).makeOptionMandatory())
    .requiredOption('--out <folder>', "The job's folder; the same command resumes it")
    .addOption(createDatasetFlag())
    .addOption(choice('--framework <name>', 'Whose message flow the topology follows', FRAMEWORKS))
    .option('--budget <n>', `Rollouts for the search, from 1 to ${MAX_BUDGET} (default: ${FULL_BUDGET})`)
    .option('--margin <rate>', 'Deploy only if validation gains more than this: 0 to 1, or 4% (default: 0)')
    .addOption(choice('--phase <name>', 'The phase to run', PHASES).default('all'))
    .option('--task-endpoints <urls>', 'vLLM servers, separated by commas; also TASK_ENDPOINTS')
    .option(
      '--evaluation-cache <folder>',
      'Validation and test scores, to share between jobs (default: <out>/evaluations)',
    )
    .option('--exclude <ids>', 'Leave out these questions, separated by commas')
    // Any job may run, so this has no effect. Scripts still pass it.
    .addOption(new Option('--allow-any-cell').hideHelp())
    .addOption(choice('--log-level <level>', 'From WARNING up, the same as --quiet', LOG_LEVELS))
    .addHelpText('after', MORE_HELP);
  const ordinary = OPTIONS.map(({ name }) => name).filter((name) => !UNUSED.includes(name));
  addOptionFlags(optimize, ordinary).action(async (file, own) => {
    if (file && optimize.getOptionValueSource('dataset') === 'cli')
      optimize.error('An eval file has its own task, so leave out --dataset.');
    process.exitCode = await (await import('./optimize.ts')).optimize(
      { ...own, file },
      readFlags(optimize),
      UNUSED,
    );
  });

  program
    .command('aggregate')
    .description('pool the seeds of optimizer jobs: mean gain, bootstrap interval, McNemar with Holm')
    .argument('<roots...>', 'folders that hold jobs, at any depth')
    .option('--out <file>', 'Also write the figures as JSON')
    .option('--bootstrap <n>', 'Replicates for the interval, at least 100', '10000')
    .addOption(
      choice('--family <name>', "The tests that Holm's correction covers together", HOLM_SCOPES).default(
        'task',
      ),
    )
    .option('--include-nonconformant', "Also pool jobs that leave the reference's protocol")
    .action(async (roots, flags) => {
      process.exitCode = await (await import('./aggregate.ts')).aggregate(roots, flags);
    });
}
