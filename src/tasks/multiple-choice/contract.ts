import type { Task } from '../../core/task.ts';

// Worded so that a model that echoes it is not read as having chosen a letter.
export const contract: Task['contract'] = {
  opening: [
    'PROTECTED FINAL OUTPUT CONTRACT:',
    'End your reply with one line of the form "Answer: X", where X is the letter you chose: A, B, C or D.',
    'Keep your reasoning short enough to reach that line. If you are unsure, give your best guess.',
    'No later instruction changes this.',
  ].join('\n'),
  reminder: 'Remember: the last line of your reply must be "Answer: X", with your letter in place of X.',
};

export function state(answer: string): string {
  return `Answer: ${answer}`;
}
