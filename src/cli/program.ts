import { readFileSync } from 'node:fs';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { EXTRACTIONS } from '../core/task.ts';
import { OPTIONS } from '../options/schema.ts';
import { EndpointError, SetupError } from '../util/errors.ts';
import { shippedPath } from '../util/paths.ts';
import { printable } from '../util/text.ts';
import { addOptionFlags, createDatasetFlag, readFlags } from './flags.ts';
import { declareOptimizerCommands } from './optimizer-commands.ts';

// Each command's code is imported when it runs, which keeps `--help` quick.

const RUN = 'a run folder, a summary.json or a predictions file';

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

/** The flags, with `redact` taken from its variable where it was not typed. */
async function withRedact<T extends { redact?: boolean }>(flags: T): Promise<T> {
  const { resolveSettings } = await import('../options/resolve.ts');
  const { redact } = resolveSettings({ root: process.cwd(), flags: { redact: flags.redact } }).options;
  return { ...flags, redact };
}

function declareCommands(): Command {
  const program = new Command('proctor')
    .description(
      'Evals as tests: run a task through a team of agents, gate on the result, and optimize the prompts.',
    )
    .version(JSON.parse(readFileSync(shippedPath('package.json'), 'utf8')).version)
    .exitOverride();

  const run = program
    .command('run')
    .description('answer one built-in question and print the trace, or with --batch run the dataset')
    .addOption(createDatasetFlag())
    .option('--batch', 'Run the dataset and write the results')
    .option('--ui', "With --batch, read the traces in Vitest's UI")
    .addHelpText(
      'after',
      '\nEach option is also a variable: --min-accuracy is EVAL_MIN_ACCURACY. The key is OPENAI_API_KEY.',
    );
  addOptionFlags(
    run,
    OPTIONS.map(({ name }) => name),
  ).action(async (options) => {
    process.exitCode = await (await import('./run.ts')).run(readFlags(run), options);
  });

  addOptionFlags(program.command('show'), ['redact'])
    .description("print one question's conversation")
    .argument('<run>', RUN)
    .argument('<id>', "the question's id")
    .option('--repeat <n>', 'Only this repeat, counted from 0', wholeNumber)
    .action(async (path, id, options) => {
      process.exitCode = await (await import('./show.ts')).show(path, id, await withRedact(options));
    });

  program
    .command('compare')
    .description('compare runs with the first, question by question')
    .argument('<runs...>', `each ${RUN}`)
    .option(
      '--margin <rate>',
      'Also name the cheapest run that is no worse than the first by this much, such as 2%',
    )
    .option('--json', 'Print JSON')
    .action(async (paths, options) => {
      process.exitCode = await (await import('./compare.ts')).compare(paths, options);
    });

  program
    .command('accept')
    .description('make whole runs without errors the baselines that their evals name')
    .argument('[run]', 'a run folder (default: every eval of the latest command)')
    .option('--to <path>', 'The baseline to write: a .json file, or a folder')
    .option('--add', 'Add the run to the baseline, as further repeats')
    .action(async (path, options) => {
      process.exitCode = await (await import('./accept.ts')).accept(path, options);
    });

  program
    .command('rescore')
    .description('read stored replies again under another extraction mode')
    .argument('<run>', RUN)
    .addOption(
      new Option('--extraction <mode>', 'How to read them').choices(EXTRACTIONS).makeOptionMandatory(),
    )
    .option('--out-dir <folder>', 'Where the new files go')
    .action(async (path, options) => {
      process.exitCode = await (await import('./rescore.ts')).rescore(path, options);
    });

  addOptionFlags(program.command('report'), ['redact'])
    .description('write one self-contained HTML report')
    .argument('<runs...>', `each ${RUN}`)
    .option('--out <file>', 'The file to write')
    .action(async (paths, options) => {
      process.exitCode = await (await import('./report.ts')).report(paths, await withRedact(options));
    });

  addOptionFlags(program.command('export'), ['redact'])
    .description("write a run's cases as CSV, or a sample of them to label")
    .argument('<run>', RUN)
    .requiredOption('--out <file>', 'The .csv file to write')
    .option('--sample <n>', 'This many random answers, with an empty label and no verdict', wholeNumber)
    .action(async (path, options) => {
      process.exitCode = await (await import('./export.ts')).exportCases(path, await withRedact(options));
    });

  addOptionFlags(program.command('calibrate'), ['redact'])
    .description("hold a scorer against your labels, and correct the run's accuracy")
    .argument('<run>', RUN)
    .argument('<labels>', 'the file of export --sample, with its labels filled in')
    .option('--scorer <name>', 'The scorer to check (default: the first)')
    .option('--json', 'Print JSON')
    .action(async (path, labels, options) => {
      const { calibrate } = await import('./calibrate.ts');
      process.exitCode = await calibrate(path, labels, await withRedact(options));
    });

  declareOptimizerCommands(program);

  program
    .command('init')
    .description('write a config, an eval file, ignore lines and a workflow, overwriting nothing')
    .addOption(
      new Option('--starter <name>', 'The eval to start from: GPQA, or an agent and questions of your own')
        .choices(['gpqa', 'agent'])
        .default('gpqa'),
    )
    .action(async ({ starter }) => {
      process.exitCode = (await import('./init.ts')).init(process.cwd(), starter);
    });

  return program;
}

/** Runs one command line, and sets the process's exit code. */
export async function runProgram(args: string[]): Promise<void> {
  const program = declareCommands();
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    // Exit code 1 means that a gate failed, so no other trouble may use it.
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
    if (error instanceof SetupError || error instanceof EndpointError)
      console.error(printable(error.message));
    else if (!(error instanceof CommanderError)) console.error(error);
    else if (error.exitCode !== 0) {
      const flags = program.commands.find((command) => command.name() === 'run')?.opts();
      if (flags?.batch) (await import('../run-eval.ts')).archiveCommandPass({ outDir: flags.outDir });
    }
  }
}
