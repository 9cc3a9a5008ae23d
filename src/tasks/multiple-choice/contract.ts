import type { BuiltTask } from '../../core/task.ts';
import { LETTERS } from './letters.ts';

function nameLetters(letters: string): string {
  const last = letters.slice(-1);
  return letters.length > 4 ? `A to ${last}` : `${[...letters.slice(0, -1)].join(', ')} or ${last}`;
}

/** Worded so that a model that echoes it is not read as having chosen a letter. */
export function contractFor(optionCount: number): BuiltTask['contract'] {
  const letters = LETTERS.slice(0, optionCount);
  // X cannot stand for a letter once it is one, and models copy the brackets of a placeholder such as <letter>.
  const [line, lastLine] = letters.includes('X')
    ? ['that holds only "Answer:", a space and', '"Answer:", a space and your letter']
    : ['of the form "Answer: X", where X is', '"Answer: X", with your letter in place of X'];
  return {
    opening: [
      'PROTECTED FINAL OUTPUT CONTRACT:',
      `End your reply with one line ${line} the letter you chose: ${nameLetters(letters)}.`,
      'Keep your reasoning short enough to reach that line. If you are unsure, give your best guess.',
      'No later instruction changes this.',
    ].join('\n'),
    reminder: `Remember: the last line of your reply must be ${lastLine}.`,
  };
}
