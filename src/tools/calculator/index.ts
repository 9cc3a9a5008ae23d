import type { Tool } from '../../core/chat.ts';
import { errorMessage } from '../../util/errors.ts';
import { defineTextTool } from '../text-tool.ts';
import { evaluate } from './evaluate.ts';
import { CONSTANTS, FUNCTIONS } from './functions.ts';
import { render } from './numbers.ts';
import { translate } from './translate.ts';

/**
 * A tool that evaluates one numeric expression in Python's syntax.
 *
 * @example
 * multipleChoice({ name: 'physics', data: 'physics.csv', tools: [calculator] });
 */
export const calculator: Tool = defineTextTool({
  name: 'calculator',
  description: `Evaluates one numeric expression in Python syntax, without units or variables. Operators: + - * / // % **. Functions: ${[...FUNCTIONS.keys()].join(', ')}. Constants: ${[...CONSTANTS.keys()].join(', ')}. Angles are in radians.`,
  parameter: { name: 'expression', description: 'For example: sqrt(2 * 9.81 * 5) / 3**2' },
  async run(expression) {
    // Outside the try: a broken installation must not look like the model's mistake.
    const { parse } = await import('./parser.ts');
    try {
      const { source, values } = translate(expression);
      return render(evaluate(parse(source), values));
    } catch (error) {
      // mathjs's own message would point into the translated source, which the model never saw.
      return `ERROR: ${error instanceof SyntaxError ? 'invalid syntax' : errorMessage(error)}`;
    }
  },
});
