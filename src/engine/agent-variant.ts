import { runAgent } from '../agents/run-agent.ts';
import type { EvalAgent } from '../agents/types.ts';
import type { Notify } from '../core/chat.ts';
import { countJudges } from '../core/score.ts';
import type { BuiltTask } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import type { OptionName } from '../options/schema.ts';
import { SetupError } from '../util/errors.ts';
import { type ModelSettings, toRunServer } from './model.ts';

/** These shape only the requests that we write. */
// biome-ignore format: a list of names reads best on few lines
const UNUSED: OptionName[] = [
  'topology', 'teamSize', 'rounds', 'communication', 'tools', 'temperature', 'topP', 'maxTokens', 'extraBody', 'api',
];

/** What a variant has of a user's agent. */
export function planAgent(
  given: EvalAgent,
  task: BuiltTask,
  settings: ModelSettings,
  notify: Notify,
): Pick<Variant, 'topology' | 'solve' | 'agent' | 'converses' | 'maxCases'> {
  const { options, setBy } = settings;
  const server = toRunServer(settings);
  if (countJudges(task) > 0 && server.unset && !options.roleModels?.judge)
    throw new SetupError(
      `The judge of ${task.name} asks the run's model, and the run has none. ${server.unset}`,
    );
  const unused = UNUSED.flatMap((name) => setBy[name] ?? []);
  if (unused.length > 0) notify(`An agent writes its own requests, so it does not use ${unused.join(', ')}.`);

  const agent = typeof given === 'function' ? { name: 'agent', run: given } : given;
  const { name, prompts = {}, version } = agent;
  return {
    topology: { name, roles: prompts },
    solve: (context) => runAgent((input, given) => agent.run(input, given), context),
    agent: { version: version?.toString() },
    converses: true,
    // An agent's own time-outs run while its requests are queued, so few cases are open at a time.
    maxCases: options.concurrency,
  };
}
