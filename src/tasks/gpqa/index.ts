import type { Task } from '../../core/task.ts';
import { calculator } from '../../tools/calculator/index.ts';
import { shippedPath } from '../../util/paths.ts';
import { contract, contractFor, state } from '../multiple-choice/contract.ts';
import { extract } from '../multiple-choice/extract.ts';
import { pose } from '../multiple-choice/pose.ts';
import { load } from './load.ts';
import { team } from './team.ts';

/**
 * Multiple choice with a calculator and prompts for science: GPQA, the sample, or a file of your own.
 *
 * @example
 * await describeEval(gpqa(), { data: 'questions.csv' });
 */
export function gpqa(): Task {
  return {
    name: 'gpqa',
    dataName: 'gpqa_diamond',
    hasSample: true,
    contract,
    tools: [calculator],
    team,
    prompts: shippedPath('prompts'),
    load,
    pose(question, order) {
      const { length } = question.choices;
      return { ...pose(question, order), ...(length !== 4 && { contract: contractFor(length) }) };
    },
    extract,
    state,
  };
}
