import { readChat } from '../core/conversation.ts';
import { SIMULATED_USER } from '../core/side-roles.ts';
import type { Question } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import { SetupError } from '../util/errors.ts';
import { type ModelSettings, toRunServer } from './model.ts';

export function hasSimulatedUser(questions: Question[]): boolean {
  return questions.some(({ user }) => user?.goal);
}

function findFault({ agent, topology, converses, maxTurns }: Variant, question: Question): string | false {
  const { id, given, user } = question;
  const isChat = Boolean(readChat(given?.input));
  const scripted = 1 + (user?.followUps.length ?? 0);
  if (!converses && (user || isChat))
    return `${id} is a conversation, which ${topology.name} cannot hold. Use the topology single, or give an agent.`;
  if (!agent && !isChat && given?.input instanceof Object)
    return `The input of ${id} is not text, which a topology needs. Make it text in map, or give an agent. single also takes a list of { role, content } that ends with the user's message.`;
  return (
    scripted + Number(Boolean(user?.goal)) > maxTurns &&
    `${id} scripts ${scripted} of the user's messages${user?.goal ? ' before its userGoal' : ''}, and maxTurns is ${maxTurns}. Raise maxTurns.`
  );
}

/** Refuses an input or a conversation that a variant could not go through with. */
export function checkConversations(variant: Variant, settings: ModelSettings, questions: Question[]): void {
  for (const question of questions) {
    const fault = findFault(variant, question);
    if (fault) throw new SetupError(fault, 'INVALID_DATA');
  }
  if (!variant.agent || !hasSimulatedUser(questions) || settings.roles.has(SIMULATED_USER)) return;
  const { unset } = toRunServer(settings);
  if (unset) throw new SetupError(`The simulated user asks the run's model, and the run has none. ${unset}`);
}
