import { formatConversation } from '../../reporters/conversation.ts';
import { formatOutcome } from '../../reporters/outcome.ts';
import { createStatusLine, getTerminalColumns } from '../../reporters/progress.ts';
import { BUILT_IN_TASKS, type BuiltInName } from '../benchmarks/built-in.ts';
import type { StatusLine } from '../core/chat.ts';
import { rollout } from '../core/rollout.ts';
import type { Question, Task } from '../core/task.ts';
import { connect, openLedger } from '../engine/connect.ts';
import { chooseModels, formatDemoNotice, type ModelSettings } from '../engine/model.ts';
import { loadDataset } from '../engine/questions.ts';
import { configureTask, planVariants } from '../engine/variants.ts';
import type { Ledger } from '../models/metering.ts';
import { findGate, GATES } from '../options/gates.ts';
import { type OptionLayer, resolveSettings, type Settings } from '../options/resolve.ts';
import { OPTIONS, type OptionName } from '../options/schema.ts';
import { toExitCode } from '../results/gate.ts';
import { runWholeEval } from '../run-eval.ts';
import { EndpointError, SetupError } from '../util/errors.ts';
import { oneLine, printable } from '../util/text.ts';
import { INTERRUPTED } from '../vitest/abrupt-end.ts';
import { printConversation } from './show.ts';

/** These are refused without `--batch`, where they would do nothing, and a gate would exit 0 unjudged. */
const BATCH_ONLY: OptionName[] = [
  'data',
  'split',
  'only',
  'sampleSize',
  'by',
  'offset',
  'limit',
  'repeats',
  'outDir',
  'out',
  'resume',
  'earlyStop',
  ...GATES,
];

/** Model-written. The period goes as the square root of the length. */
const QUESTION: Question = {
  id: 'pendulum',
  domain: 'Physics',
  text: 'A simple pendulum has a period of 2.0 s for small swings. What is its period if its length is made four times as great?',
  choices: ['4.0 s', '8.0 s', '1.0 s', '2.0 s'],
  answer: 'A',
};

/** A check of the endpoint and the wiring: one question, its whole trace, and no files. */
async function answerOne(
  unconfigured: Task,
  settings: ModelSettings,
  status: StatusLine,
  ledger: Ledger,
): Promise<void> {
  const task = configureTask(unconfigured, settings.options);
  const fixed: ModelSettings = {
    ...settings,
    options: { ...settings.options, shuffle: 'none', data: 'sample' },
  };
  const variants = planVariants(task, fixed, status.notify);
  const question =
    task.name === 'gpqa'
      ? QUESTION
      : ((await loadDataset(task, fixed, status.notify)).questions[0] as Question);
  if (settings.fallback) status.notify(formatDemoNotice('one built-in question', task.name));

  const model = await connect(settings, { status, ledger });
  try {
    for (const variant of variants) {
      const { result, trace } = await rollout(variant, model, question);
      if (result.error) throw new EndpointError(result.error);
      printConversation(formatOutcome(result, trace), formatConversation(trace));
      console.log(
        printable(
          `${trace.topology}: extracted ${result.choices.length > 0 ? 'letter' : 'answer'} ${result.answer ?? 'none'} (expected ${result.expected})\n`,
        ),
      );
    }
  } finally {
    await model.close();
  }
  if (settings.fallback) status.notify(formatDemoNotice('one built-in question', task.name));
}

async function answerOneEach(task: Task, given: Settings): Promise<number> {
  const status = createStatusLine({ columns: getTerminalColumns(), quiet: given.options.quiet });
  const models = chooseModels(given, status.notify);
  const ledger = await openLedger(models);
  for (const model of models) {
    if (models.length > 1) console.log(oneLine(`=== ${model.name} ===`));
    await answerOne(task, model, status, ledger);
  }
  return 0;
}

async function runBatch(task: Task, flags: OptionLayer): Promise<number> {
  function onInterrupt(): void {
    console.error(`\n${INTERRUPTED}`);
    process.exit(130);
  }
  process.once('SIGINT', onInterrupt);
  const result = await runWholeEval(task, { own: {}, flags }, () => false).finally(() =>
    process.off('SIGINT', onInterrupt),
  );
  return toExitCode(result);
}

export async function run(
  flags: OptionLayer,
  { dataset, batch, ui }: { dataset: BuiltInName; batch?: boolean; ui?: boolean },
): Promise<number> {
  const task = BUILT_IN_TASKS[dataset]();
  if (batch && !ui) return runBatch(task, flags);
  const settings = resolveSettings({ root: process.cwd(), flags });
  if (batch)
    return (await import('../vitest/project.ts')).startEvalsInUi(settings.root, { ...flags, dataset });

  const flag = OPTIONS.find(({ name }) => BATCH_ONLY.includes(name) && name in flags)?.flag;
  const misplaced = ui
    ? '--ui'
    : (flag ?? findGate(settings.variables, {}) ?? (settings.options.dryRun && settings.setBy.dryRun));
  if (!misplaced) return answerOneEach(task, settings);
  throw new SetupError(`${misplaced} needs --batch. Without it, proctor run answers one built-in question.`);
}
