import type { Task } from '../../core/task.ts';
import { calculator } from '../../tools/calculator/index.ts';
import { contract, state } from '../multiple-choice/contract.ts';
import { extract } from '../multiple-choice/extract.ts';
import { pose } from '../multiple-choice/pose.ts';
import { load } from './load.ts';

/**
 * Four-option questions with a calculator: GPQA, the sample, or a file of your own.
 *
 * @example
 * await describeEval(gpqa(), { data: 'questions.csv' });
 */
export function gpqa(): Task {
  return { name: 'gpqa', contract, tools: [calculator], load, pose, extract, state };
}
