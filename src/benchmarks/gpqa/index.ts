import { openTask, sealTask, type Task } from '../../core/task.ts';
import { multipleChoice } from '../../tasks/define-task.ts';
import { contractFor } from '../../tasks/multiple-choice/contract.ts';
import { calculator } from '../../tools/calculator/index.ts';
import { shippedPath } from '../../util/paths.ts';
import { load } from './load.ts';
import { team } from './team.ts';

/**
 * Multiple choice with a calculator and prompts for science: GPQA, the sample, or a file of your own.
 *
 * @example
 * await describeEval(gpqa(), { data: 'questions.csv' });
 */
export function gpqa(): Task {
  return sealTask({
    ...openTask(multipleChoice({ name: 'gpqa', data: 'gpqa_diamond', tools: [calculator] })),
    hasSample: true,
    load,
    team,
    prompts: shippedPath('prompts'),
    // Each question brings the contract for its options. This one is what the set-up record hashes.
    contract: contractFor(4),
    unrecorded: true,
  });
}
