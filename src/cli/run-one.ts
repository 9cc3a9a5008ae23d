import { formatConversation } from '../../reporters/conversation.ts';
import { createStatusLine, getTerminalColumns } from '../../reporters/status-line.ts';
import { rollout } from '../core/rollout.ts';
import type { Question } from '../core/task.ts';
import { chooseModel, connect, demoNotice } from '../engine/model.ts';
import { planVariants } from '../engine/variants.ts';
import type { Settings } from '../options/resolve.ts';
import { gpqa } from '../tasks/gpqa/index.ts';
import { EndpointError } from '../util/errors.ts';
import { printable } from '../util/text.ts';

/** Model-written. The period goes as the square root of the length. */
const QUESTION: Question = {
  id: 'pendulum',
  domain: 'Physics',
  text: 'A simple pendulum has a period of 2.0 s for small swings. What is its period if its length is made four times as great?',
  choices: ['4.0 s', '8.0 s', '1.0 s', '2.0 s'],
  answer: 'A',
};

/** A check of the endpoint and the wiring: one question, its whole trace, and no files. */
export async function runOne(given: Settings): Promise<number> {
  const status = createStatusLine({ columns: getTerminalColumns(), quiet: given.options.quiet });
  const settings = chooseModel(given, status.notify);
  const plans = planVariants(gpqa(), { ...settings.options, shuffle: 'none' }, status.notify);
  if (settings.fallback) status.notify(demoNotice('one built-in question'));

  const model = await connect(settings, status);
  try {
    for (const plan of plans) {
      const { prediction, trace } = await rollout(
        { ...plan, model },
        QUESTION,
        0,
        new AbortController().signal,
      );
      if (prediction.error) throw new EndpointError(prediction.error);
      for (const { label, text } of formatConversation(trace))
        console.log(printable(`--- ${label} ---\n${text}\n`));
      const letter = prediction.predicted_letter ?? 'none';
      console.log(
        `${plan.topology.name}: extracted letter ${letter} (expected ${prediction.correct_letter})\n`,
      );
    }
  } finally {
    await model.close();
  }
  if (settings.fallback) status.notify(demoNotice('one built-in question'));
  return 0;
}
